"""Writing a report: all its sections on one page, each in its place among the figures."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import TypeAdapter, ValidationError

from pharos.common.errors import UsageError
from pharos.common.wording import counted
from pharos.console.context import Writer
from pharos.console.forms import FormText, saved
from pharos.console.pages import page, url
from pharos.console.pagination import PageNumber, Paging
from pharos.console.routes.reports import shown
from pharos.documents import store, writing
from pharos.documents.sections import sections
from pharos.documents.writing import SectionChanges, SectionEntry
from pharos.records.draft import AnswerKind

router = APIRouter()


async def _entries(request: Request) -> dict[str, SectionEntry]:
    """Each section has the field `text.KEY`, and most have `answer.KEY`.

    One with boxes lists them all in `seen_boxes.KEY`, since a browser sends only the ticked ones, as `tick.KEY`.
    """
    form, typed = await request.form(), {}
    for key in (name.removeprefix("text.") for name in form if name.startswith("text.")):
        boxes = filter(None, str(form.get(f"seen_boxes.{key}", "")).split("|"))
        ticks = dict.fromkeys(boxes, False) | dict.fromkeys(map(str, form.getlist(f"tick.{key}")), True)
        typed[key] = {"text": form[f"text.{key}"], "answer": form.get(f"answer.{key}", "text"), "ticks": ticks}
    try:
        return TypeAdapter(dict[str, SectionEntry]).validate_python(typed)
    except ValidationError:
        raise UsageError("A section is either text, unknown or not applicable.") from None


@router.get("/reports/{report_id}/write")
def writing_page(desk: Writer, report_id: str, number: PageNumber = 1) -> Response:
    """Always of the latest version. A report of many forms is written one form at a time."""
    report = desk.reports.read(desk.reports.get(report_id).series, "html")
    document = store.document_of(report)
    found, places = sections(document, report.edits), defaultdict(list)
    for section in found:
        places[section.place[:2]].append(section)
    parts = sorted({part for part, _ in places})
    paging = Paging(len(parts), number, size=1)
    fields = {"sections": found, "places": dict(places), "paging": paging, "parts": paging.of(parts)}
    return page(desk.request, "write", **shown(desk, report), document=document, **fields)


@router.post("/reports/{report_id}/write")
def write_sections(
    desk: Writer,
    report_id: str,
    entries: Annotated[dict[str, SectionEntry], Depends(_entries)],
    confirm: Annotated[list[str], Form(default_factory=list)],
    seen: Annotated[int | None, Form(ge=0)] = None,
    seen_version: FormText = "",
    rest_answer: Annotated[AnswerKind, Form()] = "not applicable",
    rest_reason: FormText = "",
    confirm_rest: Annotated[bool, Form()] = False,
    then: Annotated[int, Form()] = 1,
) -> Response:
    read = desk.reports.get(seen_version or report_id)
    before = store.sections_of(read, store.latest(desk.home, read.series).edits[:seen])
    rest = SectionEntry(rest_reason, rest_answer) if rest_reason.strip() else None
    report = desk.reports.save(
        read.id, SectionChanges(writing.altered(entries, before), confirm, rest, confirm_rest), seen
    )
    if left := report.gaps + report.moved:
        address = url(f"/reports/{report.id}/write", page=then if then > 1 else None)
        return saved(desk.request, f"Saved. Still to do: {counted(left, 'section')}.", address)
    return saved(desk.request, "Saved. No gap is left.", f"/reports/{report.id}")
