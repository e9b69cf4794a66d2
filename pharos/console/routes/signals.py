"""Decisions on one signal or many, its owner, and comments."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Response

from pharos.common.errors import Conflict, UsageError
from pharos.common.wording import counted
from pharos.console.context import Desk, Reviewer
from pharos.console.forms import saved
from pharos.console.review_panels import Posted, ruling_of
from pharos.operations.sweep import swept
from pharos.records.signal import Signal, bulk
from pharos.review import decisions

router = APIRouter()
Text = Annotated[str, Form()]
Day = Annotated[date | None, Form()]


@router.post("/signals/{signal_id}/decision")
def decide(
    desk: Reviewer, signal_id: str, seen: Annotated[int, Form()], state: Text = "", reason: Text = ""
) -> Response:
    decisions.decide_all(desk.home, {desk.signal(signal_id).id: seen}, ruling_of(state, reason), desk.who.name)
    return saved(desk.request, "Your decision is recorded.")


@router.post("/signals/{signal_id}/owner")
def assign(desk: Reviewer, signal_id: str, owner: Text = "", due: Day = None, seen: Text = "") -> Response:
    decisions.assign(desk.home, desk.signal(signal_id).id, owner, desk.who.name, due=due, clear_due=True, seen=seen)
    return saved(desk.request, "The owner and due date are saved.")


@router.post("/signals/{signal_id}/comments")
def comment(desk: Reviewer, signal_id: str, text: Text = "") -> Response:
    decisions.comment(desk.home, desk.signal(signal_id).id, text, desk.who.name)
    return saved(desk.request, "Your comment is saved.")


@router.post("/decisions")
def decide_many(
    desk: Reviewer, form: Posted, state: Text = "", reason: Text = "", everything: Text = "", seen: Text = ""
) -> Response:
    """Each ticked `signal` has its revision in `seen.ID`. `seen` has those that "select all" stood for."""
    ruling = ruling_of(state, reason)
    ticked = {desk.signal(str(id)).id: str(form.get(f"seen.{id}", "")) for id in form.getlist("signal")}
    chosen = {id: int(revision) if revision.isdecimal() else None for id, revision in ticked.items()}
    offered = _as_shown(desk, seen) if everything else []
    if not (chosen := swept(desk.home, offered, ruling) | chosen):
        raise UsageError(f"None of these can become {ruling.state}." if offered else "Tick a signal, or select all.")
    decisions.decide_all(desk.home, chosen, ruling, desk.who.name)
    left = sum(each.id not in chosen for each in offered)
    rest = f" It does not apply to {left:,} of those selected, which stay as they were." if left else ""
    return saved(desk.request, f"Your decision is recorded for {counted(len(chosen), 'signal')}.{rest}")


def _as_shown(desk: Desk, seen: str) -> list[Signal]:
    states = {id: state for id, _, state in (each.partition(":") for each in seen.split(","))}
    signals = [each for each in desk.home.records.scan(Signal, bulk(), id=list(states)) if desk.who.sees(each.drug)]
    if moved := next((each for each in signals if each.state != states[each.id]), None):
        raise Conflict(f"{moved.name} has changed since you opened the queue: {decisions.last_step(moved)}.")
    return signals
