"""Reports: drafting, finding, reading, signing and downloading them."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from pharos.accounts.users import printed_name
from pharos.common.errors import NotFound
from pharos.console import drafting
from pharos.console.charts import Picture
from pharos.console.context import Approver, Viewer, Writer
from pharos.console.drafting import Wanted
from pharos.console.forms import saved
from pharos.console.pages import download, page, redirect
from pharos.console.pagination import PageNumber, Paging
from pharos.console.passwords import confirm_password
from pharos.documents import approval, store
from pharos.documents.filling import filled
from pharos.documents.outdated import outdated
from pharos.documents.render import MEDIA_TYPES, Format, render
from pharos.documents.sections import sections
from pharos.documents.waiting import waiting_among
from pharos.operations.reports import Reports
from pharos.records.draft import CaseForm, DraftState, Meaning

router = APIRouter()
Text = Annotated[str, Form()]
Day = Annotated[date | None, Form()]
View = Literal["all", "yours", "waiting", "approved", "superseded"]


@router.get("/reports")
def report_list(
    desk: Viewer, view: View = "all", q: Annotated[str, Query(max_length=200)] = "", number: PageNumber = 1
) -> Response:
    reports = store.matching(desk.reports(), q)
    tasks = {each.report.id: each for each in waiting_among(reports, desk.who, desk.home.settings.documents)}
    views = {
        "all": [report for report in reports if report.state != DraftState.SUPERSEDED],
        "yours": [each.report for each in tasks.values()],
        "waiting": [report for report in reports if report.state.waiting],
        "approved": [report for report in reports if report.state == DraftState.APPROVED],
        "superseded": [report for report in reports if report.state == DraftState.SUPERSEDED],
    }
    # A PSUR is usually of the company's own cases.
    sources = [source.id for source in sorted(desk.home.sources(), key=lambda source: not source.own)]
    found = {"views": views, "view": view, "q": q, "tasks": tasks, "paging": Paging(len(views[view]), number)}
    return page(desk.request, "reports", products=desk.products, sources=sources, **found)


@router.post("/reports/psur")
def draft_psur(desk: Writer, product: Text, source: Text = "", since: Day = None, until: Day = None) -> Response:
    wanted = Wanted(form="psur", product=product, source=source or None, since=since, until=until)
    return redirect(f"/reports/{drafting.draft(desk, wanted).id}")


@router.post("/signals/{signal_id}/drafts")
def draft_for_signal(
    desk: Writer, signal_id: str, form: Annotated[Literal["summary", "assessment", "medwatch", "cioms"], Form()]
) -> Response:
    return redirect(f"/reports/{drafting.draft(desk, Wanted(form=form, signal=signal_id)).id}")


@router.post("/case/drafts")
def draft_for_case(
    desk: Writer, source: Text, id: Text, form: Annotated[CaseForm, Form()], signal: Text = ""
) -> Response:
    wanted = Wanted(form=form, case=id, source=source, signal=signal or None)
    return redirect(f"/reports/{drafting.draft(desk, wanted).id}")


@router.get("/reports/{report_id}")
def report_page(desk: Viewer, report_id: str) -> Response:
    report = desk.report(report_id)
    drafted, versions = store.document_of(report), desk.reports(series=report.series)
    drafting.log_reading(desk, report, drafted, "html")
    report.state = next(each.state for each in versions if each.id == report.id)
    found = sections(drafted, report.edits)
    return page(
        desk.request,
        "report",
        report=report,
        document=filled(drafted, found),
        figures=drafting.figures(drafted),
        versions=versions,
        sections=found,
        obstacles=approval.obstacles(desk.home, report, found, desk.who.name),
        outdated=outdated(desk.home, report),
    )


@router.get("/reports/{report_id}/figures/{number}.svg")
def figure(desk: Viewer, report_id: str, number: int, narrow: bool = False) -> Response:
    report = desk.report(report_id)
    figures = dict(enumerate(drafting.figures(store.document_of(report))))
    if number not in figures:
        raise NotFound(f"Report {report.id} has no such figure.")
    return Picture(f"{report.content_hash} {number}", figures[number].chart).response(narrow)


@router.get("/reports/{report_id}/file")
def report_file(desk: Viewer, report_id: str, format: Format = "pdf") -> Response:
    """The report as PDF or Word, with its standing and signatures."""
    report = desk.report(report_id)
    return download(render(desk.home, report, format, desk.who.name), f"{report.id}.{format}", MEDIA_TYPES[format])


@router.post("/reports/{report_id}/redraft")
def redraft(desk: Writer, report_id: str) -> Response:
    report = Reports(desk.home, desk.who.name).redraft(desk.report(report_id).id)
    news = "Nothing has changed since it was drafted." if report.id == report_id else "This is the latest version."
    return saved(desk.request, news, f"/reports/{report.id}")


@router.post("/reports/{report_id}/submit")
def submit_report(desk: Writer, report_id: str) -> Response:
    approval.submit(desk.home, desk.report(report_id).id, desk.who.name)
    return saved(desk.request, "The draft now waits for approval.", f"/reports/{report_id}")


@router.post("/reports/{report_id}/return")
def return_report(desk: Approver, report_id: str, reason: Text = "") -> Response:
    approval.send_back(desk.home, desk.report(report_id).id, desk.who.name, reason)
    return saved(desk.request, "The draft has been sent back.", f"/reports/{report_id}")


@router.post("/reports/{report_id}/sign")
def sign(
    desk: Approver, report_id: str, content_hash: Text, meaning: Annotated[Meaning, Form()], password: Text = ""
) -> Response:
    report = desk.report(report_id)
    account = confirm_password(desk.request, desk.who.name, password)
    approval.approve(desk.home, report.id, account.id, content_hash, meaning, printed_name(account))
    return saved(desk.request, "Your signature is recorded.", f"/reports/{report.id}")
