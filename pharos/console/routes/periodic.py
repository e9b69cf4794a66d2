"""The periodic review, as pages and in the JSON API. Its comments may quote a case, so a viewer has none of them."""

from datetime import date, datetime
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Body, Depends, Form, Response

from pharos.accounts.rights import Right
from pharos.common.errors import UsageError
from pharos.common.wording import product_key
from pharos.console.context import LISTED, CaseReader, Desk, Needs, Reviewer
from pharos.console.downloads import TableFormat, download_table
from pharos.console.forms import FormText, Posted, saved
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.console.schemas import Paged, Schema, paged
from pharos.operations import periodic_answers
from pharos.operations.periodic_answers import PairReply
from pharos.records.periodic_review import Disposition, Extent, PairAnswer, PeriodicReview, SignOff
from pharos.review.periodic import reading
from pharos.review.periodic.reading import Line

router = APIRouter(prefix="/periodic")
api = APIRouter(prefix="/api/v1/periodic", tags=["v1"])
SignsOff = Annotated[Desk, Depends(Needs(Right.SIGN_OFF))]
PairView = Literal["waiting", "answered", "all"]
_PAIRS_A_PAGE = 50


class ReviewRow(Schema):
    id: str
    drug: str
    number: int
    due: date
    opened_at: datetime
    opened_by: str
    counted_at: datetime
    since: date | None
    extents: list[Extent]
    pairs: int
    answered: int
    sign_off: SignOff | None


class StandingRow(Schema):
    drug: str
    due: date | None
    open: ReviewRow | None
    last_signed: ReviewRow | None


class PairRow(Schema):
    source: str
    reaction: str
    new: dict[str, int]
    total: dict[str, int]
    follow_ups: int
    flags: list[str]
    listing: str
    prr: float | None
    tier: str
    last_disposition: Disposition | None
    last_comment: str
    proposal: Disposition | None
    answer: PairAnswer | None
    signal: str | None

    @classmethod
    def of(cls, line: Line) -> Self:
        now = {"proposal": line.proposal, "answer": line.answer, "signal": line.link and line.link.id}
        return cls.model_validate(vars(line.pair) | now)


@router.get("")
def products_page(desk: CaseReader, drug: str = "") -> Response:
    found = [each for each in desk.periodic.standings() if product_key(drug) in ("", each.drug)]
    reviews = (
        desk.home.records.scan(PeriodicReview, ["answers", "signals"], drug=[each.drug for each in found])
        if drug
        else ()
    )
    every = {product.key: product.review_every for product in desk.home.settings.products}
    return page(desk.request, "periodic/products", standings=found, every=every, reviews=list(reviews), drug=drug)


@router.post("")
def start(
    desk: Reviewer, drug: FormText, since: Annotated[date | None, Form()] = None, recount: FormText = ""
) -> Response:
    review = desk.periodic.start(drug, since, recount=recount)
    return saved(desk.request, "The cases are counted.", f"/periodic/{review.id}")


@router.get("/{review_id}")
def review_page(
    desk: CaseReader, review_id: str, view: PairView | None = None, q: str = "", number: PageNumber = 1
) -> Response:
    review = desk.periodic.get(review_id)
    lines = reading.lines(desk.home, review)
    matching = [line for line in lines if q.strip().upper() in line.pair.reaction]
    views = {
        "waiting": [line for line in matching if line.waiting],
        "answered": [line for line in matching if line.answer],
        "all": matching,
    }
    view = view or ("waiting" if review.answered < review.pairs else "answered")
    paging = Paging(len(views[view]), number, _PAIRS_A_PAGE)
    return page(
        desk.request,
        "periodic/review",
        review=review,
        views=views,
        view=view,
        q=q,
        paging=paging,
        routine=sum(line.routine for line in lines),
        caveats=reading.caveats(desk.home, review),
        dispositions=list(Disposition),
        progress=periodic_answers.progress_stamp(review),
    )


@router.get("/{review_id}/cases")
def new_cases_page(desk: CaseReader, review_id: str, source: str, reaction: str, number: PageNumber = 1) -> Response:
    review, dataset = desk.periodic.get(review_id), desk.dataset(source)
    ids = reading.new_cases(desk.home.records, review, dataset.source.id, reaction)
    paging = Paging(len(ids), number)
    cases = dataset.cases(paging.of(ids), LISTED).to_pylist()
    desk.log_reading(dataset, "cases listed", review.id, len(cases))
    return page(
        desk.request, "periodic/cases", review=review, source=source, reaction=reaction, paging=paging, cases=cases
    )


@router.get("/{review_id}/pairs.{format}")
@api.get("/{review_id}/pairs.{format}")
def export(desk: CaseReader, review_id: str, format: TableFormat) -> Response:
    review = desk.periodic.get(review_id)
    return download_table(reading.exported(desk.home, review, desk.who.name), review.id, format)


@router.post("/{review_id}/answers")
def answer(desk: Reviewer, review_id: str, form: Posted, rest: FormText = "") -> Response:
    desk.periodic.answer_each(review_id, _replies(form, rest)[0])
    return saved(desk.request, "Your answers are recorded.")


@router.post("/{review_id}/routine")
def accept_routine(desk: Reviewer, review_id: str, form: Posted, rest: FormText = "", seen: FormText = "") -> Response:
    before, (replies, skipped) = desk.periodic.get(review_id), _replies(form, rest)
    after = desk.periodic.accept(before.id, seen=seen, replies=replies, skipped=skipped)
    return saved(desk.request, periodic_answers.recorded(before, after))


@router.post("/{review_id}/sign-off")
def sign_off(desk: SignsOff, review_id: str, note: FormText = "", seen: FormText = "") -> Response:
    desk.periodic.sign_off(review_id, note, seen=seen)
    return saved(desk.request, "The review is signed off.")


@api.get("", response_model=list[StandingRow])
def list_periodic_reviews(desk: CaseReader) -> object:
    """Each product's open and last signed review, the soonest due first."""
    return desk.periodic.standings()


@api.post("", response_model=ReviewRow)
def start_periodic_review(
    desk: Reviewer,
    drug: Annotated[str, Body()],
    since: Annotated[
        date | None, Body(description="For a first review: earlier cases were reviewed elsewhere.")
    ] = None,
) -> object:
    """If one is open, its cases are counted again."""
    return desk.periodic.start(drug, since)


@api.get("/{review_id}/pairs", response_model=Paged[PairRow])
def list_pairs(desk: CaseReader, review_id: str, number: PageNumber = 1) -> object:
    """Those with new cases first, and of them the gravest."""
    review = desk.periodic.get(review_id)
    lines = reading.lines(desk.home, review)
    paging = Paging(len(lines), number, 200)
    return paged(paging, list(map(PairRow.of, paging.of(lines))), notes=reading.caveats(desk.home, review))


@api.post("/{review_id}/answers", response_model=ReviewRow)
def answer_pairs(desk: Reviewer, review_id: str, answers: Annotated[list[PairReply], Body(embed=True)]) -> object:
    """All of them are recorded, or none."""
    return desk.periodic.answer_each(review_id, answers)


@api.post("/{review_id}/routine", response_model=ReviewRow)
def accept_routine_pairs(desk: Reviewer, review_id: str) -> object:
    """Give its proposal to each waiting pair that is listed or not serious, and needs no look."""
    return desk.periodic.accept(review_id)


@api.post("/{review_id}/sign-off", response_model=ReviewRow)
def sign_off_review(desk: SignsOff, review_id: str, note: Annotated[str, Body(embed=True)] = "") -> object:
    return desk.periodic.sign_off(review_id, note)


def _replies(form: Posted, rest: str) -> tuple[list[PairReply], list[str]]:
    """The page's answers, and the keys of the pairs without one. `rest` is for those left empty.

    Each pair has the fields `disposition.KEY`, `comment.KEY` and `seen.KEY`.
    """
    replies, skipped = [], []
    for key in (name.removeprefix("disposition.") for name in form if name.startswith("disposition.")):
        source, _, reaction = key.partition("/")
        chosen, comment = str(form[f"disposition.{key}"]) or rest, str(form.get(f"comment.{key}", ""))
        if chosen in list(Disposition):
            replies.append(PairReply(reaction, Disposition(chosen), comment, source, str(form.get(f"seen.{key}", ""))))
        elif chosen or comment.strip():
            raise UsageError(f"Choose a disposition for {reaction}.")
        else:
            skipped.append(key)
    return replies, skipped
