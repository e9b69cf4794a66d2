"""A signal's actions, and declaring it an emerging safety issue."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Body, Form, Response

from pharos.console.context import Reviewer
from pharos.console.forms import saved
from pharos.console.review_schemas import NewAction
from pharos.console.schemas import SignalWhole
from pharos.records.review import ActionKind
from pharos.review import actions

router = APIRouter(prefix="/signals/{signal_id}")
api = APIRouter(prefix="/api/v1/signals/{signal_id}", tags=["v1"])
Text = Annotated[str, Form()]
Day = Annotated[date, Form()]


@router.post("/actions")
def add(
    desk: Reviewer,
    signal_id: str,
    due: Day,
    text: Text = "",
    owner: Text = "",
    kind: Annotated[ActionKind, Form()] = ActionKind.OTHER,
) -> Response:
    actions.add_action(desk.home, desk.signal(signal_id).id, text, desk.who.name, owner=owner, due=due, kind=kind)
    return saved(desk.request, "The action is added.")


@router.post("/actions/{number}/owner")
def reassign(desk: Reviewer, signal_id: str, number: int, due: Day, owner: Text = "", seen: Text = "") -> Response:
    actions.reassign_action(
        desk.home, desk.signal(signal_id).id, number, desk.who.name, owner=owner, due=due, seen=seen
    )
    return saved(desk.request, "The action is changed.")


@router.post("/actions/{number}/finish")
def finish(desk: Reviewer, signal_id: str, number: int, note: Text = "", cancel: Text = "") -> Response:
    actions.finish_action(desk.home, desk.signal(signal_id).id, number, desk.who.name, note, cancel=bool(cancel))
    return saved(desk.request, f"The action is {'cancelled' if cancel else 'finished'}.")


@router.post("/emerging")
def declare(desk: Reviewer, signal_id: str, reason: Text = "", owner: Text = "") -> Response:
    actions.declare_emerging(desk.home, desk.signal(signal_id).id, reason, desk.who.name, owner=owner)
    return saved(desk.request, "It is declared an emerging safety issue.")


@api.post("/actions")
def add_action(desk: Reviewer, signal_id: str, action: NewAction) -> SignalWhole:
    signal = actions.add_action(desk.home, desk.signal(signal_id).id, actor=desk.who.name, **dict(action))
    return SignalWhole.shown(desk, signal.id)


@api.post("/actions/{number}/owner")
def reassign_action(
    desk: Reviewer,
    signal_id: str,
    number: int,
    owner: Annotated[str | None, Body()] = None,
    due: Annotated[date | None, Body()] = None,
) -> SignalWhole:
    """Changes what is given."""
    signal = actions.reassign_action(desk.home, desk.signal(signal_id).id, number, desk.who.name, owner=owner, due=due)
    return SignalWhole.shown(desk, signal.id)


@api.post("/actions/{number}/finish")
def finish_action(
    desk: Reviewer,
    signal_id: str,
    number: int,
    note: Annotated[str, Body()] = "",
    cancel: Annotated[bool, Body(description="It will not be done; the note says why.")] = False,
) -> SignalWhole:
    signal = actions.finish_action(desk.home, desk.signal(signal_id).id, number, desk.who.name, note, cancel=cancel)
    return SignalWhole.shown(desk, signal.id)


@api.post("/emerging")
def declare_emerging_issue(
    desk: Reviewer, signal_id: str, reason: Annotated[str, Body()], owner: Annotated[str | None, Body()] = None
) -> SignalWhole:
    """Adds the action of notifying the authorities, due in three working days."""
    signal = actions.declare_emerging(desk.home, desk.signal(signal_id).id, reason, desk.who.name, owner=owner)
    return SignalWhole.shown(desk, signal.id)
