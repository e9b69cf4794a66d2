"""A signal's cases, and each case whole. Every reading is audited."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import ValidationError
from starlette.datastructures import QueryParams

from pharos.agents import scribe
from pharos.common.errors import UsageError
from pharos.console import exploring
from pharos.console.context import CaseReader, Desk, Reviewer
from pharos.console.downloads import TableFormat, basis, download_table
from pharos.console.forms import saved
from pharos.console.pages import page
from pharos.console.pagination import Paging
from pharos.console.routes.case_review import place_of
from pharos.console.routes.duplicates import same_patient
from pharos.console.routes.notices import noticed_panel
from pharos.documents.medicines import medicines
from pharos.evidence import narratives
from pharos.records.narrative import FindingVerdict

router = APIRouter()
LongText = Annotated[str, Form(max_length=20_000)]


@router.get("/signals/{signal_id}/cases.{format}")
def line_listing(desk: CaseReader, signal_id: str, format: TableFormat) -> Response:
    signal = desk.current(signal_id)
    table, source = scribe.line_listing(desk.home, signal, desk.who.name), desk.dataset(signal.source).source
    about = basis(source, f"signal={signal.name}", desk.caveats(signal))
    return download_table(table, f"{signal.id}-cases", format, about)


# A case's id is whatever its sender chose, so it is a parameter and no part of the path.
@router.get("/case")
def case_page(desk: CaseReader, id: str, source: str = "", signal: str = "", search: str = "") -> Response:
    """`search` is the query of the list in Explore from which the case was opened."""
    dataset = desk.dataset_with(id, source)
    case = desk.case(dataset, id)
    own = desk.current(signal, brief=True) if signal else None
    return page(
        desk.request,
        "case",
        case=case,
        source=dataset.source.id,
        signal=own,
        place=place_of(desk, own, dataset.source.id, id),
        noticed=noticed_panel(desk, dataset.source.id, id),
        medicines=medicines(case),
        same_patient=same_patient(desk, (dataset.source.id, id)),
        reading=narratives.read(desk.home, dataset, case),
        **_in_search(desk, search, id),
    )


def _in_search(desk: Desk, search: str, case_id: str) -> dict[str, object]:
    asked = QueryParams(search)
    # A list that can no longer be made must not keep the case from being read.
    with suppress(ValidationError, UsageError):
        if search:
            question = exploring.CaseQuestion.model_validate({**asked, "drug": asked.getlist("drug")})
            step = exploring.place_in_list(desk, question, case_id)
            number = (step.number - 1) // Paging.size + 1 if step else 1
            return {"step": step, "words": question.text, "back": f"/explore/cases?{asked}&page={number}"}
    return {"step": None, "words": "", "back": None}


@router.post("/case/findings")
def settle_finding(
    desk: Reviewer,
    source: LongText,
    id: LongText,
    finding: LongText,
    verdict: Annotated[FindingVerdict, Form()],
    reason: LongText = "",
    seen: LongText = "",
) -> Response:
    dataset = desk.dataset(source)
    desk.case(dataset, id)
    narratives.decide(desk.home, desk.who, dataset.source.id, id, finding, verdict, reason, seen=seen)
    return saved(desk.request, f"The finding is {verdict}.")
