"""A signal's cases, and each case whole. Every reading is audited."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from pharos.agents import scribe
from pharos.common.errors import PharosError
from pharos.console.context import CaseReader, Desk, Reviewer
from pharos.console.pages import TableFormat, download_table, page, redirect, submit, url
from pharos.console.pagination import PageNumber, Paging
from pharos.documents.drafts import CaseForm
from pharos.documents.medicines import medicines
from pharos.evidence import narratives
from pharos.records.narrative import Verdict

router = APIRouter()
Text = Annotated[str, Form(max_length=20_000)]


@router.get("/signals/{signal_id}/cases")
def signal_cases(desk: CaseReader, signal_id: str, number: PageNumber = 1) -> Response:
    signal = desk.signal(signal_id)
    paging = Paging(len(signal.case_ids), number)
    return page(desk.request, "cases", signal=signal, paging=paging, cases=desk.cases_of(signal, paging))


@router.get("/signals/{signal_id}/cases.{format}")
def line_listing(desk: CaseReader, signal_id: str, format: TableFormat) -> Response:
    signal = desk.signal(signal_id)
    return download_table(scribe.line_listing(desk.home, signal, desk.who.name), f"{signal.id}-cases", format)


# A case's id is whatever its sender chose, so it is a parameter and no part of the path.
@router.get("/case")
def case_page(desk: CaseReader, id: str, source: str = "", signal: str = "") -> Response:
    return _show(desk, source, id, signal)


@router.post("/case/findings")
def settle_finding(
    desk: Reviewer,
    source: Text,
    id: Text,
    finding: Text,
    verdict: Annotated[Verdict, Form()],
    reason: Text = "",
    signal: Text = "",
) -> Response:
    dataset = desk.dataset(source)
    desk.case(dataset, id)
    return submit(
        lambda: narratives.decide(desk.home, desk.who, dataset.source.id, id, finding, verdict, reason),
        url("/case", source=source, id=id, signal=signal, done="saved"),
        lambda error: _show(desk, source, id, signal, error),
    )


@router.post("/case/drafts")
def draft_for_case(desk: Reviewer, source: Text, id: Text, form: Annotated[CaseForm, Form()]) -> Response:
    dataset = desk.dataset(source)
    product = next(iter(desk.own_suspects(dataset, desk.case(dataset, id))), None)
    return redirect(f"/reports/{scribe.case_form(desk.home, form, id, desk.who.name, source, product).id}")


def _show(desk: Desk, source: str, case_id: str, signal_id: str, error: PharosError | None = None) -> Response:
    dataset, signal = desk.dataset(source), desk.signal(signal_id) if signal_id else None
    case = desk.case(dataset, case_id)
    return page(
        desk.request,
        "case",
        error,
        case=case,
        source=dataset.source.id,
        signal=signal,
        medicines=medicines(case),
        reading=narratives.read(desk.home, dataset, case),
    )
