"""What a printout says about its own standing. It is added when rendering, so signing changes no content."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pharos.records.draft import Draft, DraftState

_STANDING = {
    DraftState.DRAFT: "DRAFT: not approved",
    DraftState.SUBMITTED: "DRAFT: waiting for approval",
    DraftState.STALLED: "DRAFT: approval has stalled",
    DraftState.SUPERSEDED: "DRAFT: superseded by a later version",
    DraftState.APPROVED: "APPROVED",
}


@dataclass(frozen=True)
class Stamp:
    title: str
    approved: bool
    # At the head of every page.
    standing: str
    # Under the first title.
    lines: list[str]
    footer: list[str]
    at: datetime


def stamp(report: Draft) -> Stamp:
    signed = [f"Signed by {s.name} on {_moment(s.at)}. Meaning: {s.meaning}." for s in report.signatures]
    cut = f"Source {report.source}, data to {report.cutoff or 'an unknown date'}, cut {report.data_cut}"
    if not report.data_cut:
        cut = "No data has been weighed for it"
    privacy = " · Holds patient-level data" if report.patient_level else ""
    return Stamp(
        title=report.caption,
        approved=report.state == DraftState.APPROVED,
        standing=_STANDING[report.state],
        lines=[
            f"{report.id}, drafted for {report.created_by} on {_moment(report.created_at)}.",
            *signed,
            f"Content SHA-256 {report.content_hash}",
        ],
        footer=[f"{cut}{privacy}", " · ".join([report.id, f"content {report.content_hash[:16]}", *signed[-1:]])],
        at=max([report.created_at, *(each.at for each in report.signatures), *(each.at for each in report.edits)]),
    )


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
