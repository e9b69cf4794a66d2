"""The reports that wait for one person."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pharos.accounts.rights import Principal, Right
from pharos.common.wording import counted
from pharos.documents.store import reports
from pharos.home import Home
from pharos.records.draft import Draft, DraftState
from pharos.settings.documents import DocumentSettings

Task = Literal["approve", "revise", "confirm", "complete", "submit"]


@dataclass(frozen=True)
class Waiting:
    report: Draft
    task: Task
    # It may quote an approver, and so is patient-level.
    note: str
    since: datetime


def waiting_for(home: Home, who: Principal) -> list[Waiting]:
    return waiting_among(reports(home), who, home.settings.documents)


def waiting_among(listed: Iterable[Draft], who: Principal, settings: DocumentSettings) -> list[Waiting]:
    """The longest wait first: what this person could approve, and the drafts that they wrote in or submitted."""
    if not who.may(Right.READ_CASES):
        return []
    name, found = who.name.lower(), []
    for report in listed:
        if not who.sees(report.drug or ""):
            continue
        if report.state.waiting and who.may(Right.SIGN):
            if settings.writer_may_approve or name not in report.writers:
                since = report.submitted_at or report.created_at
                found.append(Waiting(report, "approve", f"Submitted by {report.submitted_by}.", since))
        elif report.state == DraftState.DRAFT and name in report.authors:
            found.append(Waiting(report, *_writers_task(report), report.returned_at or report.created_at))
    return sorted(found, key=lambda each: each.since)


def _writers_task(report: Draft) -> tuple[Task, str]:
    if report.returned:
        return "revise", f"Sent back by {report.returned_by or 'an approver'}: {report.returned}"
    if report.moved:
        return "confirm", f"The figures have moved under {counted(report.moved, 'section')}."
    if report.gaps:
        return "complete", f"It has {counted(report.gaps, 'gap')}."
    return "submit", "It has no gap, and is not yet submitted."
