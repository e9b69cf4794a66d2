"""The periodic review in the JSON API."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Body

from pharos.accounts.rights import Right
from pharos.console.context import CaseReader, Reviewer
from pharos.console.pagination import PageNumber, Paging
from pharos.console.review_schemas import PairRow, ReviewRow, StandingRow
from pharos.console.routes import periodic
from pharos.console.routes.periodic import SignsOff, own_review
from pharos.console.schemas import Paged, paged
from pharos.operations import periodic_answers
from pharos.operations.periodic_answers import Reply
from pharos.operations.periodic_review import start_review
from pharos.review.periodic import reading
from pharos.review.periodic.schedule import standings

api = APIRouter(prefix="/api/v1/periodic", tags=["v1"])


@api.get("", response_model=list[StandingRow])
def list_periodic_reviews(desk: CaseReader) -> object:
    """Each product's open and last signed review, the soonest due first."""
    return [standing for standing in standings(desk.home) if desk.who.sees(standing.drug)]


@api.post("", response_model=ReviewRow)
def start_periodic_review(
    desk: Reviewer,
    drug: Annotated[str, Body()],
    since: Annotated[
        date | None, Body(description="For a first review: earlier cases were reviewed elsewhere.")
    ] = None,
) -> object:
    """If one is open, its cases are counted again."""
    desk.who.require(Right.DECIDE, drug)
    return start_review(desk.home, drug, desk.who.name, since=since)


@api.get("/{review_id}/pairs", response_model=Paged[PairRow])
def list_pairs(desk: CaseReader, review_id: str, number: PageNumber = 1) -> object:
    """Those with new cases first, and of them the gravest."""
    review = own_review(desk, review_id)
    lines = reading.lines(desk.home, review)
    paging = Paging(len(lines), number, 200)
    return paged(paging, list(map(PairRow.of, paging.of(lines))), notes=reading.caveats(desk.home, review))


api.get("/{review_id}/pairs.{format}")(periodic.export)


@api.post("/{review_id}/answers", response_model=ReviewRow)
def answer_pairs(desk: Reviewer, review_id: str, answers: Annotated[list[Reply], Body(embed=True)]) -> object:
    """All of them are recorded, or none."""
    return periodic_answers.answer(desk.home, own_review(desk, review_id), answers, desk.who.name)


@api.post("/{review_id}/routine", response_model=ReviewRow)
def accept_routine_pairs(desk: Reviewer, review_id: str) -> object:
    """Give its proposal to each waiting pair that is listed or not serious, and needs no look."""
    return periodic_answers.accept_routine(desk.home, own_review(desk, review_id), desk.who.name)


@api.post("/{review_id}/sign-off", response_model=ReviewRow)
def sign_off_review(desk: SignsOff, review_id: str, note: Annotated[str, Body(embed=True)] = "") -> object:
    return periodic_answers.sign_off(desk.home, own_review(desk, review_id), desk.who.name, note)
