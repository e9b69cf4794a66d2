"""A stored report as a file. Nothing but the report is read, so it can be rendered again at any time."""

from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from pharos.common.resources import resource
from pharos.documents.description import Document
from pharos.documents.filling import filled
from pharos.documents.sections import sections
from pharos.documents.stamp import Stamp, stamp
from pharos.documents.store import document_of
from pharos.home import Home
from pharos.records.draft import Draft

Format = Literal["pdf", "docx"]
MEDIA_TYPES: dict[Format, str] = {
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def render(home: Home, report: Draft, format: Format, actor: str) -> bytes:
    """`report` is whole, as from `home.records.require(Draft, id)`. The cases in it are audited as read."""
    drafted = document_of(report)
    document = filled(drafted, sections(drafted, report.edits))
    file = to_file(home, document, stamp(report), format)
    facts: JsonValue = {"format": format, "state": report.state, "cases": len(document.case_ids)}
    home.audit.append(home.audit.event(actor, "report read", report.id, new=facts, cutoff=report.cutoff))
    return file


def to_file(home: Home, document: Document, stamp: Stamp, format: Format) -> bytes:
    """In the home's own layout or styles, where it has them."""
    if format == "pdf":
        from pharos.documents.pdf import to_pdf

        layout = _own(home, "page.typ") or resource("templates", "documents", "page.typ")
        return to_pdf(document, stamp, layout, home.settings.documents.fonts)
    from pharos.documents.docx import to_word

    return to_word(document, stamp, _own(home, "styles.docx"))


def _own(home: Home, name: str) -> Path | None:
    path = home.path / "templates" / "documents" / name
    return path if path.is_file() else None
