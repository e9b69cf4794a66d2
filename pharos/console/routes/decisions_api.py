"""Decisions, owners and comments in the JSON API."""

from typing import Annotated

from fastapi import APIRouter, Body

from pharos.accounts.rights import Right
from pharos.common.wording import product_key
from pharos.console.context import Reviewer
from pharos.console.review_schemas import Assigned, DecidedMany, DecidedOne
from pharos.console.schemas import SignalRow, SignalWhole
from pharos.operations.sweep import selected
from pharos.review import decisions

api = APIRouter(prefix="/api/v1", tags=["v1"])


@api.post("/signals/{signal_id}/decision")
def decide_signal(desk: Reviewer, signal_id: str, decided: DecidedOne) -> SignalWhole:
    seen = {desk.signal(signal_id).id: decided.seen}
    return SignalWhole.shown(desk, decisions.decide_all(desk.home, seen, decided.ruling, desk.who.name)[0].id)


@api.post("/decisions", response_model=list[SignalRow])
def decide_signals(desk: Reviewer, decided: DecidedMany) -> object:
    """If any of the named signals cannot take the decision, none does."""
    if decided.all_of:
        desk.who.require(Right.DECIDE, product_key(decided.all_of))
    chosen = selected(desk.home, [desk.signal(id).id for id in decided.ids], decided.all_of, decided.ruling)
    return SignalRow.each(desk, decisions.decide_all(desk.home, chosen, decided.ruling, desk.who.name))


@api.post("/signals/{signal_id}/owner")
def assign_signal(desk: Reviewer, signal_id: str, assigned: Assigned) -> SignalWhole:
    signal = decisions.assign(desk.home, desk.signal(signal_id).id, actor=desk.who.name, **dict(assigned))
    return SignalWhole.shown(desk, signal.id)


@api.post("/signals/{signal_id}/comments")
def comment_on_signal(desk: Reviewer, signal_id: str, text: Annotated[str, Body(embed=True)]) -> SignalWhole:
    return SignalWhole.shown(desk, decisions.comment(desk.home, desk.signal(signal_id).id, text, desk.who.name).id)
