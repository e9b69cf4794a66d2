"""Raising a signal by hand."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from pharos.accounts.rights import Right
from pharos.console.context import Desk, Reviewer
from pharos.console.forms import saved
from pharos.console.pages import page
from pharos.console.review_schemas import Raised
from pharos.console.schemas import SignalWhole
from pharos.operations.current import published
from pharos.records.review import Origin
from pharos.records.signal import Signal
from pharos.review.raising import raise_signal, remarks

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])
Text = Annotated[str, Form()]


@router.get("/raise")
def raise_page(desk: Reviewer, product: str = "", reaction: str = "", case: str = "") -> Response:
    given = {"product": product, "reaction": reaction, "case_id": case}
    return page(desk.request, "raise", products=desk.products, origins=Origin.of_people(), **given)


@router.post("/raise")
def raise_by_form(
    desk: Reviewer,
    origin: Annotated[Origin, Form()],
    product: Text = "",
    reaction: Text = "",
    reason: Text = "",
    reference: Text = "",
    cases: Text = "",
) -> Response:
    asked = {"product": product, "reaction": reaction, "origin": origin, "reason": reason, "reference": reference}
    signal = _raise(desk, Raised.model_validate(asked | {"case_ids": cases.split(",")}))
    news = " ".join(["The signal is raised.", *remarks(desk.home, signal)])
    return saved(desk.request, news, f"/signals/{signal.id}")


@api.post("/signals")
def raise_a_signal(desk: Reviewer, asked: Raised) -> SignalWhole:
    """If the pair has a signal already, the reason is added to that one."""
    return SignalWhole.shown(desk, _raise(desk, asked).id)


def _raise(desk: Desk, asked: Raised) -> Signal:
    # Before the name is looked up, since a refusal names the products that are near it.
    desk.who.require(Right.DECIDE, asked.product)
    signal = raise_signal(desk.home, actor=desk.who.name, by=desk.who, **dict(asked))
    return published(desk.home, signal)
