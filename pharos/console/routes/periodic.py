"""The periodic review's pages. Its comments may quote a case, so a viewer has none of them."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Response

from pharos.accounts.rights import Right
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import product_key
from pharos.console.context import LISTED, CaseReader, Desk, Needs, Reviewer
from pharos.console.downloads import TableFormat, download_table
from pharos.console.forms import saved
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.console.review_panels import Posted
from pharos.operations import periodic_answers
from pharos.operations.periodic_answers import Reply
from pharos.operations.periodic_review import start_review
from pharos.records.periodic_review import Disposition, PeriodicReview
from pharos.review.periodic import reading
from pharos.review.periodic.schedule import standings

router = APIRouter(prefix="/periodic")
SignsOff = Annotated[Desk, Depends(Needs(Right.SIGN_OFF))]
Text = Annotated[str, Form()]
View = Literal["waiting", "answered", "all"]
_PAIRS_A_PAGE = 50


def own_review(desk: Desk, review_id: str) -> PeriodicReview:
    review = desk.home.records.get(PeriodicReview, review_id.upper())
    if review is None or not desk.who.sees(review.drug):
        raise NotFound(f"There is no periodic review {review_id} among your products.")
    return review


@router.get("")
def products_page(desk: CaseReader, drug: str = "") -> Response:
    found = [each for each in standings(desk.home) if desk.who.sees(each.drug) and product_key(drug) in ("", each.drug)]
    reviews = (
        desk.home.records.scan(PeriodicReview, ["answers", "signals"], drug=[each.drug for each in found])
        if drug
        else ()
    )
    every = {product.key: product.review_every for product in desk.home.settings.products}
    return page(desk.request, "periodic/products", standings=found, every=every, reviews=list(reviews), drug=drug)


@router.post("")
def start(desk: Reviewer, drug: Text, since: Annotated[date | None, Form()] = None, recount: Text = "") -> Response:
    desk.who.require(Right.DECIDE, drug)
    review = start_review(desk.home, drug, desk.who.name, since=since, recount=recount)
    return saved(desk.request, "The cases are counted.", f"/periodic/{review.id}")


@router.get("/{review_id}")
def review_page(
    desk: CaseReader, review_id: str, view: View | None = None, q: str = "", number: PageNumber = 1
) -> Response:
    review = own_review(desk, review_id)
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
    review, dataset = own_review(desk, review_id), desk.dataset(source)
    ids = reading.new_cases(desk.home.records, review, dataset.source.id, reaction)
    paging = Paging(len(ids), number)
    cases = dataset.cases(paging.of(ids), LISTED).to_pylist()
    desk.log_reading(dataset, "cases listed", review.id, len(cases))
    return page(
        desk.request, "periodic/cases", review=review, source=source, reaction=reaction, paging=paging, cases=cases
    )


@router.get("/{review_id}/pairs.{format}")
def export(desk: CaseReader, review_id: str, format: TableFormat) -> Response:
    review = own_review(desk, review_id)
    return download_table(reading.exported(desk.home, review, desk.who.name), review.id, format)


@router.post("/{review_id}/answers")
def answer(desk: Reviewer, review_id: str, form: Posted, rest: Text = "") -> Response:
    periodic_answers.answer(desk.home, own_review(desk, review_id), _replies(form, rest)[0], desk.who.name)
    return saved(desk.request, "Your answers are recorded.")


@router.post("/{review_id}/routine")
def accept_routine(desk: Reviewer, review_id: str, form: Posted, rest: Text = "", seen: Text = "") -> Response:
    before, (replies, skipped) = own_review(desk, review_id), _replies(form, rest)
    after = periodic_answers.accept_routine(
        desk.home, before, desk.who.name, seen=seen, replies=replies, skipped=skipped
    )
    return saved(desk.request, periodic_answers.recorded(before, after))


@router.post("/{review_id}/sign-off")
def sign_off(desk: SignsOff, review_id: str, note: Text = "", seen: Text = "") -> Response:
    periodic_answers.sign_off(desk.home, own_review(desk, review_id), desk.who.name, note, seen=seen)
    return saved(desk.request, "The review is signed off.")


def _replies(form: Posted, rest: str) -> tuple[list[Reply], list[str]]:
    """The page's answers, and the keys of the pairs without one. `rest` is for those left empty.

    Each pair has the fields `disposition.KEY`, `comment.KEY` and `seen.KEY`.
    """
    replies, skipped = [], []
    for key in (name.removeprefix("disposition.") for name in form if name.startswith("disposition.")):
        source, _, reaction = key.partition("/")
        chosen, comment = str(form[f"disposition.{key}"]) or rest, str(form.get(f"comment.{key}", ""))
        if chosen in list(Disposition):
            replies.append(Reply(reaction, Disposition(chosen), comment, source, str(form.get(f"seen.{key}", ""))))
        elif chosen or comment.strip():
            raise UsageError(f"Choose a disposition for {reaction}.")
        else:
            skipped.append(key)
    return replies, skipped
