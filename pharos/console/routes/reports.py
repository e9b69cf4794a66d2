"""Drafts: making, reading, signing and downloading them."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from pharos.accounts.rights import Right
from pharos.accounts.users import printed_name
from pharos.agents import scribe
from pharos.common.errors import NotFound, PharosError
from pharos.console.charts import Picture
from pharos.console.context import Approver, Desk, Reviewer, Viewer
from pharos.console.pages import download, page, redirect, submit
from pharos.console.pagination import PageNumber, Paging
from pharos.console.passwords import confirm_password
from pharos.documents import approval
from pharos.documents.description import Document, Figure
from pharos.documents.render import MEDIA_TYPES, Format, render
from pharos.documents.store import intact
from pharos.records.draft import Draft, Meaning

router = APIRouter()
Text = Annotated[str, Form(max_length=20_000)]


@router.get("/reports")
def report_list(desk: Viewer, view: Literal["all", "waiting", "approved"] = "all", number: PageNumber = 1) -> Response:
    reports = desk.reports()
    views = {
        "all": reports,
        "waiting": [report for report in reports if report.state.waiting],
        "approved": [report for report in reports if report.state == "approved"],
    }
    paging = Paging(len(views[view]), number)
    sources = [source.id for source in desk.home.sources()]
    return page(desk.request, "reports", views=views, view=view, paging=paging, products=desk.products, sources=sources)


@router.post("/reports/psur")
def draft_psur(desk: Reviewer, product: Text, source: Text = "") -> Response:
    desk.who.require(Right.DECIDE, product)
    return redirect(f"/reports/{scribe.psur(desk.home, product, desk.who.name, source or None).id}")


@router.post("/signals/{signal_id}/drafts")
def draft_for_signal(
    desk: Reviewer, signal_id: str, form: Annotated[Literal["summary", "assessment", "medwatch", "cioms"], Form()]
) -> Response:
    home, signal, actor = desk.home, desk.signal(signal_id), desk.who.name
    if form == "summary":
        report = scribe.summary(home, signal, actor)
    elif form == "assessment":
        report = scribe.assessment(home, signal, actor)
    else:
        report = scribe.signal_forms(home, form, signal, actor)
    return redirect(f"/reports/{report.id}")


@router.get("/reports/{report_id}")
def report_page(desk: Viewer, report_id: str) -> Response:
    return _show(desk, report_id)


@router.get("/reports/{report_id}/figures/{number}.svg")
def figure(desk: Viewer, report_id: str, number: int, narrow: bool = False) -> Response:
    report = desk.report(report_id)
    figures = dict(enumerate(_figures(_document(report))))
    if number not in figures:
        raise NotFound(f"Report {report.id} has no such figure.")
    return Picture(f"{report.content_hash} {number}", figures[number].chart).response(narrow)


@router.get("/reports/{report_id}/file")
def report_file(desk: Viewer, report_id: str, format: Format = "pdf") -> Response:
    """The report as PDF or Word, with its standing and signatures."""
    report = desk.report(report_id)
    return download(render(desk.home, report, format, desk.who.name), f"{report.id}.{format}", MEDIA_TYPES[format])


@router.post("/reports/{report_id}/submit")
def submit_report(desk: Reviewer, report_id: str) -> Response:
    return _act(desk, report_id, "submitted", lambda: approval.submit(desk.home, report_id, desk.who.name))


@router.post("/reports/{report_id}/return")
def return_report(desk: Approver, report_id: str, reason: Text = "") -> Response:
    return _act(desk, report_id, "returned", lambda: approval.send_back(desk.home, report_id, desk.who.name, reason))


@router.post("/reports/{report_id}/sign")
def sign(
    desk: Approver, report_id: str, content_hash: Text, meaning: Annotated[Meaning, Form()], password: Text = ""
) -> Response:
    def signed() -> None:
        account = confirm_password(desk.request, desk.who.name, password)
        approval.approve(desk.home, report_id, printed_name(account), content_hash, meaning)

    return _act(desk, report_id, "signed", signed)


def _act(desk: Desk, report_id: str, done: str, action: Callable[[], object]) -> Response:
    report = desk.report(report_id)
    return submit(action, f"/reports/{report.id}?done={done}", lambda error: _show(desk, report.id, error))


def _show(desk: Desk, report_id: str, error: PharosError | None = None) -> Response:
    report = desk.report(report_id)
    document = _document(report)
    if report.patient_level:
        desk.log("report read", report.id, format="html", state=report.state, cases=len(document.case_ids))
    versions = desk.reports(series=report.series)
    return page(
        desk.request, "report", error, report=report, document=document, figures=_figures(document), versions=versions
    )


def _document(report: Draft) -> Document:
    return Document.model_validate_json(intact(report).content)


def _figures(document: Document) -> list[Figure]:
    return [block for part in document.parts for block in part.blocks if isinstance(block, Figure)]
