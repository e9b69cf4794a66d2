"""The pages for drafting, finding, reading, signing and downloading reports."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from pharos.accounts.rights import Right
from pharos.accounts.users import printed_name
from pharos.common.errors import NotFound
from pharos.console.charts import Picture
from pharos.console.context import Approver, Desk, Viewer, Writer
from pharos.console.forms import FormText, saved
from pharos.console.pages import download, page, redirect
from pharos.console.pagination import PageNumber, Paging
from pharos.console.passwords import confirm_password
from pharos.documents import approval, store
from pharos.documents.outdated import outdated
from pharos.documents.render import MEDIA_TYPES, FileFormat
from pharos.documents.sections import describe_edit, filled, sections
from pharos.documents.series import MOST_CASES
from pharos.documents.waiting import waiting_for
from pharos.documents.wording import SourceNames
from pharos.records import draft
from pharos.records.draft import CaseForm, Draft, DraftState, SignatureMeaning
from pharos.review.case_states import own_suspects

router = APIRouter()
FormDate = Annotated[date | None, Form()]
ReportView = Literal["all", "yours", "waiting", "approved", "superseded"]


class DraftRequest(BaseModel):
    """A document, and what it is to be about. The fields are the options of `pharos report`."""

    model_config = ConfigDict(extra="forbid")

    form: draft.Form
    signal: str | None = None
    case: str | None = None
    product: str | None = None
    source: str | None = None
    since: date | None = None
    until: date | None = None
    limit: int = Field(MOST_CASES, ge=1, le=MOST_CASES)


def drafted(desk: Desk, wanted: DraftRequest) -> Draft:
    """Someone who is limited to some products gets a case's form only under one of those."""
    if wanted.case:
        signal = desk.signal(wanted.signal) if wanted.signal else None
        dataset = desk.dataset_with(wanted.case, wanted.source)
        own = own_suspects(desk.home, desk.who, dataset, desk.case(dataset, wanted.case))
        wanted.product = wanted.product or (signal.drug if signal else next(iter(own), None))
    return desk.reports.draft(**dict(wanted))


def shown(desk: Desk, report: Draft) -> dict[str, object]:
    """What the pages for reading and for writing both need."""
    return {"report": report, "outdated": outdated(desk.home, report), "account_of": describe_edit}


@router.get("/reports")
def report_list(
    desk: Viewer, view: ReportView = "all", q: Annotated[str, Query(max_length=200)] = "", number: PageNumber = 1
) -> Response:
    found = desk.reports.find(q)
    tasks = {each.report.id: each for each in waiting_for(desk.home, desk.who, found)}
    past = (DraftState.SUPERSEDED, DraftState.DISCARDED)
    views = {
        "all": [report for report in found if report.state not in past],
        "yours": [each.report for each in tasks.values()],
        "waiting": [report for report in found if report.state.waiting],
        "approved": [report for report in found if report.state == DraftState.APPROVED],
        "superseded": [report for report in found if report.state in past],
    }
    name = SourceNames(desk.home)
    sources = {source.id: name(source.id) for source in desk.home.sources()}
    lists = {"views": views, "view": view, "q": q, "tasks": tasks, "paging": Paging(len(views[view]), number)}
    return page(desk.request, "reports", products=desk.products, sources=sources, **lists)


@router.post("/reports/psur")
def draft_psur(
    desk: Writer, product: FormText, source: FormText = "", since: FormDate = None, until: FormDate = None
) -> Response:
    wanted = DraftRequest(form="psur", product=product, source=source or None, since=since, until=until)
    return redirect(f"/reports/{drafted(desk, wanted).id}")


@router.post("/signals/{signal_id}/drafts")
def draft_for_signal(
    desk: Writer, signal_id: str, form: Annotated[Literal["summary", "assessment", "medwatch", "cioms"], Form()]
) -> Response:
    return redirect(f"/reports/{drafted(desk, DraftRequest(form=form, signal=signal_id)).id}")


@router.post("/case/drafts")
def draft_for_case(
    desk: Writer, source: FormText, id: FormText, form: Annotated[CaseForm, Form()], signal: FormText = ""
) -> Response:
    return redirect(
        f"/reports/{drafted(desk, DraftRequest(form=form, case=id, source=source, signal=signal or None)).id}"
    )


@router.get("/reports/{report_id}")
def report_page(desk: Viewer, report_id: str) -> Response:
    report = desk.reports.read(report_id, "html")
    versions, document = store.reports(desk.home, series=report.series), store.document_of(report)
    report.state = next(each.state for each in versions if each.id == report.id)
    found = sections(document, report.edits)
    return page(
        desk.request,
        "report",
        **shown(desk, report),
        since=desk.reports.since(report.id),
        document=filled(document, found),
        versions=versions,
        current=store.current(versions) or versions[0],
        sections=found,
        obstacles=approval.obstacles(desk.home, report, found, desk.who.name),
    )


@router.get("/reports/{report_id}/figures/{number}.svg")
def figure(desk: Viewer, report_id: str, number: int, narrow: bool = False) -> Response:
    report = desk.reports.get(report_id)
    figures = dict(enumerate(store.document_of(report).figures))
    if number not in figures:
        raise NotFound(f"Report {report.id} has no such figure.")
    return Picture(f"{report.content_hash} {number}", figures[number].chart).response(narrow)


@router.get("/reports/{report_id}/file")
def report_file(desk: Viewer, report_id: str, format: FileFormat = "pdf") -> Response:
    """The report as PDF or Word, with its standing and signatures."""
    id = desk.reports.get(report_id).id
    return download(desk.reports.file(id, format), f"{id}.{format}", MEDIA_TYPES[format])


@router.post("/reports/{report_id}/redraft")
def redraft(desk: Writer, report_id: str) -> Response:
    report = desk.reports.redraft(report_id)
    news = "Nothing has changed since it was drafted." if report.id == report_id else "This is the latest version."
    return saved(desk.request, news, f"/reports/{report.id}")


@router.post("/reports/{report_id}/discard")
def discard(desk: Writer, report_id: str, reason: FormText = "") -> Response:
    report = desk.reports.discard(report_id, reason)
    return saved(desk.request, f"{report.id} is discarded.", f"/reports/{desk.reports.get(report.series).id}")


@router.post("/reports/{report_id}/submit")
def submit_report(desk: Writer, report_id: str) -> Response:
    report = desk.reports.submit(report_id)
    news = (
        "It is submitted, but cannot be approved yet."
        if report.gaps or report.moved
        else "The draft now waits for approval."
    )
    return saved(desk.request, news, f"/reports/{report.id}")


@router.post("/reports/{report_id}/return")
def return_report(desk: Approver, report_id: str, reason: FormText = "") -> Response:
    report = desk.reports.send_back(report_id, reason)
    return saved(desk.request, "The draft has been sent back.", f"/reports/{report.id}")


@router.post("/reports/{report_id}/sign")
def sign(
    desk: Approver,
    report_id: str,
    content_hash: FormText,
    meaning: Annotated[SignatureMeaning, Form()],
    password: FormText = "",
) -> Response:
    """Signing needs a password, and so only the console offers it."""
    report = desk.reports.get(report_id, Right.SIGN)
    account = confirm_password(desk.request, desk.who.name, password)
    approval.approve(desk.home, report.id, account.id, content_hash, meaning, printed_name(account))
    return saved(desk.request, "Your signature is recorded.", f"/reports/{report.id}")
