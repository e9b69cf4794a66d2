"""A document as a PDF or Word file. A stored report needs no cases for it, and so can be rendered at any time."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pharos.accounts.users import Staff
from pharos.common.files import check_ending
from pharos.common.resources import resource
from pharos.documents.description import Document, PrintStamp
from pharos.documents.sections import filled, sections
from pharos.documents.store import document_of
from pharos.documents.wording import day, listed
from pharos.home import Home
from pharos.records.draft import Draft, DraftState

FileFormat = Literal["pdf", "docx"]
MEDIA_TYPES: dict[FileFormat, str] = {
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
_STANDING = {
    DraftState.DRAFT: "DRAFT: not approved",
    DraftState.SUBMITTED: "DRAFT: waiting for approval",
    DraftState.STALLED: "DRAFT: approval has stalled",
    DraftState.SUPERSEDED: "DRAFT: superseded by a later version",
    DraftState.DISCARDED: "DRAFT: discarded",
    DraftState.APPROVED: "APPROVED",
}


def format_of(path: Path) -> FileFormat:
    return "pdf" if check_ending(path, (".pdf", ".docx")) == ".pdf" else "docx"


def to_file(home: Home, document: Document, stamp: PrintStamp, format: FileFormat) -> bytes:
    """Render any document, stored or not, with the home's own layout or styles if it has them."""
    # Each of the two libraries is slow to load, and most commands need neither.
    if format == "pdf":
        from pharos.documents.pdf import to_pdf

        layout = _own(home, "page.typ") or resource("templates", "documents", "page.typ")
        return to_pdf(document, stamp, layout, home.settings.documents.fonts)
    from pharos.documents.docx import to_word

    return to_word(document, stamp, _own(home, "styles.docx"))


def render(home: Home, report: Draft, format: FileFormat) -> bytes:
    """Render a stored report, which must have been read with its content. The caller audits the reading."""
    drafted = document_of(report)
    return to_file(home, filled(drafted, sections(drafted, report.edits)), _stamp(home, report), format)


def _stamp(home: Home, report: Draft) -> PrintStamp:
    signed = [f"Signed by {s.name} on {_moment(s.at)}. Meaning: {s.meaning}." for s in report.signatures]
    writers = listed(map(Staff(home).name, report.writers), ", ")
    data_to = min(filter(None, (report.data_to, report.cutoff)), default=None)
    written_at = max([report.created_at, *(each.at for each in report.edits)])
    data = f"Data up to {day(data_to)} (data set {report.data_cut})" if report.data_cut and data_to else ""
    return PrintStamp(
        title=report.caption,
        at=max([written_at, *(each.at for each in report.signatures)]),
        standing=_STANDING[report.state],
        approved=report.state == DraftState.APPROVED,
        lines=[
            f"Document {report.id}, of {day(written_at)}." + f" Written by {writers}." * bool(writers),
            *signed,
            f"Checksum of the content (SHA-256): {report.content_hash}",
        ],
        footer=[
            listed(
                [f"Document {report.id}", data, report.patient_level and "Confidential: may hold patient data"], " · "
            ),
            *signed[-1:],
        ],
    )


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _own(home: Home, name: str) -> Path | None:
    path = home.path / "templates" / "documents" / name
    return path if path.is_file() else None
