"""Writing a report: all its sections on one page, each in its place among the figures."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import TypeAdapter, ValidationError

from pharos.common.errors import UsageError
from pharos.common.wording import counted
from pharos.console import drafting
from pharos.console.context import Writer
from pharos.console.forms import saved
from pharos.console.pages import page, url
from pharos.console.pagination import PageNumber, Paging
from pharos.documents import store, writing
from pharos.documents.outdated import outdated
from pharos.documents.sections import sections
from pharos.documents.writing import Changes, Entry
from pharos.records.draft import Answer

router = APIRouter()
Text = Annotated[str, Form()]


async def _entries(request: Request) -> dict[str, Entry]:
    """Each section has the fields `text.KEY` and, unless it is a conclusion, `answer.KEY`."""
    form = await request.form()
    keys = [name.removeprefix("text.") for name in form if name.startswith("text.")]
    typed = {key: {"text": form[f"text.{key}"], "answer": form.get(f"answer.{key}", "text")} for key in keys}
    try:
        return TypeAdapter(dict[str, Entry]).validate_python(typed)
    except ValidationError:
        raise UsageError("A section is either text, unknown or not applicable.") from None


@router.get("/reports/{report_id}/write")
def writing_page(desk: Writer, report_id: str, number: PageNumber = 1) -> Response:
    """Always of the latest version. A report of many forms is written one form at a time."""
    report = store.latest(desk.home, desk.report(report_id).series)
    document = store.document_of(report)
    drafting.log_reading(desk, report, document, "html")
    found, places = sections(document, report.edits), defaultdict(list)
    for section in found:
        places[section.place[:2]].append(section)
    parts = sorted({part for part, _ in places})
    paging = Paging(len(parts), number, size=1)
    shown = {"sections": found, "places": dict(places), "paging": paging, "parts": paging.of(parts)}
    shown |= {"figures": drafting.figures(document), "outdated": outdated(desk.home, report)}
    return page(desk.request, "write", report=report, document=document, **shown)


@router.post("/reports/{report_id}/write")
def write_sections(
    desk: Writer,
    report_id: str,
    entries: Annotated[dict[str, Entry], Depends(_entries)],
    confirm: Annotated[list[str], Form(default_factory=list)],
    seen: Annotated[int | None, Form(ge=0)] = None,
    seen_version: Text = "",
    rest_answer: Annotated[Answer, Form()] = "not applicable",
    rest_reason: Text = "",
    confirm_rest: Annotated[bool, Form()] = False,
    then: Annotated[int, Form()] = 1,
) -> Response:
    read = desk.report(seen_version or report_id)
    shown = store.latest(desk.home, read.series).edits[:seen]
    rest = Entry(rest_reason, rest_answer) if rest_reason.strip() else None
    changes = Changes(writing.altered(entries, shown), confirm, rest, confirm_rest)
    report = writing.write(desk.home, read.id, changes, desk.who.name, seen)
    if left := sum(not section.written or section.moved for section in store.sections_of(report)):
        address = url(f"/reports/{report.id}/write", page=then if then > 1 else None)
        return saved(desk.request, f"Saved. Still to do: {counted(left, 'section')}.", address)
    return saved(desk.request, "Saved. No gap is left.", f"/reports/{report.id}")
