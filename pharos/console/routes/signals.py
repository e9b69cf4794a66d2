"""The queue, a signal, and its review."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, get_args

from fastapi import APIRouter, Form, Query, Response

from pharos.accounts.rights import Right
from pharos.accounts.users import reviewers
from pharos.common.errors import PharosError
from pharos.console import queue
from pharos.console.charts import SignalChart, signal_picture
from pharos.console.context import Desk, Reviewer, Viewer
from pharos.console.pages import page, submit
from pharos.console.pagination import Paging
from pharos.evidence import literature
from pharos.evidence.similar import similar_signals
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.review import decisions

router = APIRouter()
Text = Annotated[str, Form()]


@router.get("/")
def queue_page(desk: Viewer, filters: Annotated[queue.Filters, Query()]) -> Response:
    found = queue.read_queue(desk, filters)
    paging = Paging(len(found.ranked), filters.page)
    return page(
        desk.request,
        "queue",
        queue=found,
        filters=filters,
        paging=paging,
        signals=queue.rows(desk.home, paging.of(found.ranked)),
        sources=desk.home.sources(),
        problems=desk.problems(),
        tiers=reversed(Tier),
        states=State,
    )


@router.get("/signals/{signal_id}")
def signal_page(desk: Viewer, signal_id: str) -> Response:
    return _show(desk, signal_id)


@router.get("/signals/{signal_id}/charts/{name}.svg")
def signal_chart(desk: Viewer, signal_id: str, name: SignalChart, narrow: bool = False) -> Response:
    return signal_picture(desk.signal(signal_id), name).response(narrow)


@router.get("/signals/{signal_id}/similar")
def similar(desk: Viewer, signal_id: str) -> Response:
    signal = desk.signal(signal_id)
    found = similar_signals(desk.home, [signal], sees=desk.who.sees)
    return page(desk.request, "similar", signal=signal, similar=found[signal.id])


@router.post("/signals/{signal_id}/decision")
def decide(
    desk: Reviewer, signal_id: str, state: Annotated[State, Form()], seen: Annotated[int, Form()], reason: Text = ""
) -> Response:
    def action() -> None:
        decisions.decide(desk.home, signal_id, state, desk.who.name, reason, seen=seen)

    return _act(desk, signal_id, "decided", action, state=state, reason=reason)


@router.post("/signals/{signal_id}/owner")
def assign(desk: Reviewer, signal_id: str, owner: Text = "", due: Annotated[date | None, Form()] = None) -> Response:
    return _act(
        desk, signal_id, "assigned", lambda: decisions.assign(desk.home, signal_id, owner, desk.who.name, due=due)
    )


@router.post("/signals/{signal_id}/comments")
def comment(desk: Reviewer, signal_id: str, text: Text = "") -> Response:
    return _act(
        desk, signal_id, "commented", lambda: decisions.comment(desk.home, signal_id, text, desk.who.name), text=text
    )


def _act(desk: Desk, signal_id: str, done: str, action: Callable[[], object], **typed: str) -> Response:
    """What was typed survives a refusal."""
    signal = desk.signal(signal_id)
    return submit(action, f"/signals/{signal.id}?done={done}", lambda error: _show(desk, signal.id, error, **typed))


def _show(desk: Desk, signal_id: str, error: PharosError | None = None, **typed: str) -> Response:
    signal = desk.signal(signal_id)
    return page(
        desk.request,
        "signal",
        error,
        signal=signal,
        typed=typed,
        pictures={name: signal_picture(signal, name) for name in get_args(SignalChart)},
        choices=decisions.choices(signal),
        reviewers=reviewers(desk.home, signal.drug) if desk.who.may(Right.DECIDE) else [],
        reports=desk.reports(signal_id=signal.id),
        search=literature.for_signal(desk.home, signal),
    )
