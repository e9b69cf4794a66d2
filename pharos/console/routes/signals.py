"""Raising, changing and deciding on signals. Each is defined in `pharos.review`; here are its form and API routes."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Response
from starlette.datastructures import FormData

from pharos.common.errors import UsageError
from pharos.common.wording import counted
from pharos.console.context import Desk, Reviewer
from pharos.console.forms import Posted, from_form, saved
from pharos.console.forms.typed import typed_in
from pharos.console.pages import page
from pharos.console.schemas import SignalRow, SignalWhole
from pharos.operations.current import published
from pharos.operations.sweep import DecideMany, sweepable, swept
from pharos.records.review import Conclusion, Origin, State
from pharos.records.signal import Signal, bulk
from pharos.review.actions import AddAction, DeclareEmerging, FinishAction, ReassignAction
from pharos.review.changes import Change, record_together
from pharos.review.decisions import Assign, Comment, Ruling, allows, decide_all
from pharos.review.raising import Raise, remarks

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])
# The decision's list offers each outcome with its importance, so that closing needs no second field.
CLOSINGS: dict[str, tuple[Conclusion, bool | None]] = {
    "refuted on evaluation": (Conclusion.REFUTED, None),
    "potential risk, not important": (Conclusion.POTENTIAL_RISK, False),
    "important potential risk": (Conclusion.POTENTIAL_RISK, True),
    "identified risk, not important": (Conclusion.IDENTIFIED_RISK, False),
    "important identified risk": (Conclusion.IDENTIFIED_RISK, True),
}


def _action_number(number: int) -> dict[str, int]:
    return {"number": number}


def _nothing() -> dict[str, int]:
    return {}


def _add_routes(path: str, kind: Any, name: str, done: str | None = None) -> None:
    """For a kind of `Change`, the API's route and, with a message for when it is `done`, a form's."""
    path, in_path = f"/signals/{{signal_id}}/{path}", Depends(_action_number if "{number}" in path else _nothing)

    def by_form(desk: Reviewer, signal_id: str, form: Posted, more: dict[str, Any] = in_path) -> Response:
        from_form(kind, form, **more).record(desk.home, signal_id, desk.who)
        return saved(desk.request, done or "")

    def by_api(desk: Reviewer, signal_id: str, change: Any = None, more: dict[str, Any] = in_path) -> SignalWhole:
        # A change whose arguments are all optional needs no body.
        change = replace(change or kind.of(), **more)
        return SignalWhole.shown(desk, change.record(desk.home, signal_id, desk.who).id)

    by_api.__annotations__["change"] = Annotated[kind | None, Body()]
    api.post(path, name=name, description=kind.__doc__)(by_api)
    if done:
        router.post(path)(by_form)


_add_routes("decision", Ruling, "decide_signal")
_add_routes("owner", Assign, "assign_signal")
_add_routes("comments", Comment, "comment_on_signal", "Your comment is saved.")
_add_routes("actions", AddAction, "add_action", "The action is added.")
_add_routes("actions/{number}/owner", ReassignAction, "reassign_action", "The action is changed.")
_add_routes("actions/{number}/finish", FinishAction, "finish_action", "The action is closed.")
_add_routes("emerging", DeclareEmerging, "declare_emerging_issue", "It is declared an emerging safety issue.")


@router.post("/signals/{signal_id}/decision")
def decide_and_assign(desk: Reviewer, signal_id: str, form: Posted) -> Response:
    """The card's decision, owner and due date are saved together. Those left as they were shown change nothing."""
    typed, changes, news = typed_in(desk.request), list[Change](), []
    given = {name: form.get(name, "") for name in ("owner", "due") if typed and typed.changed(name)}
    if form.get("state") or form.get("reason") or not given:
        changes.append(ruling := _ruling_of(form))
        signal = desk.signal(signal_id)
        ruling.check(signal)
        _require_effect(ruling, [signal])
        news.append("Your decision is recorded.")
    if given:
        due = {"due": given.get("due") or None, "clear_due": "due" in given}
        changes.append(Assign.of(owner=given.get("owner"), seen=form.get("seen_owner"), **due))
        news.append("The owner and due date are saved.")
    record_together(desk.home, signal_id, desk.who, changes)
    return saved(desk.request, " ".join(news))


@router.post("/decisions")
def decide_ticked(desk: Reviewer, form: Posted) -> Response:
    """`seen` has the id and revision of each signal that was shown, and `seen_all` the ids that "select all" means."""
    ruling = _ruling_of(form, seen=None)
    ticked = _signals(desk, [str(id) for id in form.getlist("signal")], must_exist=True)
    if form.get("everything"):
        return _preview(desk, ruling, ticked, _signals(desk, str(form.get("seen_all", "")).split(",")))
    if not ticked:
        raise UsageError("Tick a signal, or select all.")
    shown = (each.partition(":") for each in str(form.get("seen", "")).split(","))
    revisions = {id: int(revision) for id, _, revision in shown if revision.isdecimal()}
    seen = {signal.id: revisions.get(signal.id, signal.revision) for signal in ticked}
    if all(seen[signal.id] == signal.revision for signal in ticked):
        _require_effect(ruling, ticked)
    changed = sum(signal.revision != seen[signal.id] for signal in decide_all(desk.home, seen, ruling, desk.who))
    rest = f" The other {len(seen) - changed:,} needed no acknowledgement." if changed < len(seen) else ""
    return saved(desk.request, f"Your decision is recorded for {counted(changed, 'signal')}.{rest}")


@api.post("/decisions", response_model=list[SignalRow])
def decide_signals(desk: Reviewer, decided: DecideMany) -> object:
    return SignalRow.each(desk, decided.record_all(desk.home, desk.who))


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


def _ruling_of(form: FormData, **more: object) -> Ruling:
    if not (choice := str(form.get("state", ""))):
        raise UsageError("Choose a decision.")
    if choice in CLOSINGS:
        more |= dict(zip(("state", "outcome", "important"), (State.CLOSED, *CLOSINGS[choice]), strict=True))
    return from_form(Ruling, form, **more)


def _preview(desk: Desk, ruling: Ruling, ticked: list[Signal], offered: list[Signal]) -> Response:
    """What "select all" would change. Nothing is saved until that is confirmed."""
    by_hand, taken = [signal for signal in ticked if not sweepable(signal)], swept(desk.home, offered, ruling)
    chosen = {signal.id: signal for signal in (*by_hand, *offered) if signal.id in taken or signal in by_hand}
    _require_effect(ruling, list(chosen.values()))
    for signal in chosen.values():
        ruling.apply(desk.home, signal.model_copy(deep=True), desk.who.name)
    left = [signal for signal in offered if signal.id not in chosen]
    return page(desk.request, "sweep", ruling=ruling, chosen=list(chosen.values()), left=left)


def _signals(desk: Desk, ids: list[str], *, must_exist: bool = False) -> list[Signal]:
    found = {each.id: each for each in desk.home.records.scan(Signal, bulk(), id=ids) if desk.who.sees(each.drug)}
    return [found.get(id) or desk.signal(id) for id in ids if must_exist or id in found]


def _require_effect(ruling: Ruling, signals: list[Signal]) -> None:
    if not signals:
        raise UsageError(f"None of these can be marked {ruling.state} by selecting all. Tick those that you mean.")
    if ruling.state == "acknowledged" and not any(allows(signal, ruling) for signal in signals):
        raise UsageError("Nothing was recorded: only a new signal or an unanswered page can be acknowledged.")
