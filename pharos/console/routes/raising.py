"""Raising a signal by hand."""

from fastapi import APIRouter, Response

from pharos.console.context import Reviewer
from pharos.console.forms import saved
from pharos.console.pages import page
from pharos.console.review_panels import Posted, from_form
from pharos.console.schemas import SignalWhole
from pharos.operations.current import published
from pharos.records.review import Origin
from pharos.review.raising import Raise, remarks

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])


@router.get("/raise")
def raise_page(desk: Reviewer, product: str = "", reaction: str = "", case: str = "") -> Response:
    given = {"product": product, "reaction": reaction, "case_id": case}
    return page(desk.request, "raise", products=desk.products, origins=Origin.of_people(), **given)


@router.post("/raise")
def raise_by_form(desk: Reviewer, form: Posted) -> Response:
    raised = from_form(Raise, form, case_ids=str(form.get("cases", "")).split(","))
    signal = published(desk.home, raised.record(desk.home, desk.who))
    news = " ".join([f"{signal.name} is raised.", *remarks(desk.home, signal)])
    return saved(desk.request, news, f"/signals/{signal.id}")


@api.post("/signals")
def raise_a_signal(desk: Reviewer, raised: Raise) -> SignalWhole:
    return SignalWhole.shown(desk, published(desk.home, raised.record(desk.home, desk.who)).id)
