"""The review of a signal: decisions, its owner and due date, and comments. Each is one write with its audit event."""

from collections.abc import Callable
from datetime import date

from pydantic import JsonValue

from pharos.common.errors import Conflict, UsageError
from pharos.home import Home
from pharos.records.delivery import Delivery
from pharos.records.review import Comment, Decision, State
from pharos.records.signal import Signal

MAX_TEXT = 20_000

_OUTCOMES = (State.VALIDATED, State.NON_VALIDATED, State.CLOSED)
_NEXT: dict[State, tuple[State, ...]] = {
    State.NEW: (State.ACKNOWLEDGED, State.UNDER_REVIEW, *_OUTCOMES),
    State.ACKNOWLEDGED: (State.UNDER_REVIEW, *_OUTCOMES),
    State.UNDER_REVIEW: _OUTCOMES,
    # Only a validated signal is assessed, and so only it can be refuted.
    State.VALIDATED: (State.UNDER_REVIEW, State.REFUTED, State.CLOSED),
    State.NON_VALIDATED: (State.UNDER_REVIEW,),
    State.REFUTED: (State.UNDER_REVIEW,),
    State.CLOSED: (State.UNDER_REVIEW,),
}


def choices(signal: Signal) -> tuple[State, ...]:
    """What may be decided now. A new page can be acknowledged in any state."""
    steps = _NEXT[signal.state]
    return (State.ACKNOWLEDGED, *steps) if signal.unanswered_since and State.ACKNOWLEDGED not in steps else steps


def needs_reason(old: State, state: State) -> bool:
    """Taking a signal up needs none. Judging one does, and so does undoing a judgement."""
    if state is State.UNDER_REVIEW:
        return old.ended or old is State.VALIDATED
    return state is not State.ACKNOWLEDGED


def decide(home: Home, signal_id: str, state: State, actor: str, reason: str, *, seen: int | None = None) -> Signal:
    """Any decision answers the signal's pages. `seen` is the `Signal.revision` that the person was looking at."""
    state, reason = State(state), _checked(reason)

    def change(signal: Signal) -> None:
        if seen is not None and seen != signal.revision:
            raise Conflict(f"{signal.id} has changed since you opened it: {last_step(signal)}. Look at it again.")
        if state is State.ACKNOWLEDGED and state not in choices(signal):
            return
        old = signal.state
        _check_step(signal, state, reason)
        if state is not State.ACKNOWLEDGED or old is State.NEW:
            signal.state = state
        signal.history.append(Decision(at=home.clock(), actor=actor, old=old, state=signal.state, reason=reason))
        signal.owner = signal.owner or actor
        signal.unanswered_since = signal.escalate_at = None
        if state in _OUTCOMES or state.ended:
            signal.due = None
        if state.ended:
            signal.last_heard = signal.standing
        _tell(home, signal, f"{state.capitalize()} by {actor}.")
        _log(home, signal, actor, "signal decided", {"state": old}, {"state": signal.state, "reason": reason})

    return _apply(home, signal_id, change)


def assign(home: Home, signal_id: str, owner: str | None, actor: str, *, due: date | None = None) -> Signal:
    """An owner of None leaves the signal with nobody; a `due` of None leaves the date as it is."""

    def change(signal: Signal) -> None:
        old = signal.model_dump(mode="json", include={"owner", "due"})
        signal.owner, signal.due = _checked(owner or "") or None, due or signal.due
        if (new := signal.model_dump(mode="json", include={"owner", "due"})) != old:
            _log(home, signal, actor, "signal assigned", old, new)

    return _apply(home, signal_id, change)


def comment(home: Home, signal_id: str, text: str, actor: str) -> Signal:
    if not (text := _checked(text)):
        raise UsageError("The comment is empty.")

    def change(signal: Signal) -> None:
        signal.comments.append(Comment(at=home.clock(), actor=actor, text=text))
        _log(home, signal, actor, "signal commented", None, {"comment": text})

    return _apply(home, signal_id, change)


def last_step(signal: Signal) -> str:
    if signal.unanswered_since and signal.pages:
        return f"it was paged on {signal.pages[-1].at:%Y-%m-%d at %H:%M} UTC"
    if signal.history:
        last = signal.history[-1]
        return f"it is {signal.state}, by {last.actor} on {last.at:%Y-%m-%d at %H:%M} UTC"
    return f"it is {signal.state}"


def _check_step(signal: Signal, state: State, reason: str) -> None:
    if state not in choices(signal):
        steps = ", ".join(choices(signal))
        raise UsageError(f"{signal.id} cannot become {state}: {last_step(signal)}. It can become: {steps}.")
    if needs_reason(signal.state, state) and not reason:
        raise UsageError(f"A reason is required to mark a signal {state}.")


def _checked(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise UsageError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT:,}.")
    return text.strip()


def _tell(home: Home, signal: Signal, news: str) -> None:
    """Stop what the answer makes needless, and note it in the threads. The reason stays here: it may name a case."""
    for delivery in signal.deliveries:
        if delivery.owed and (delivery.purpose == "escalation" or (delivery.purpose == "page" and signal.state.ended)):
            delivery.cancel(news)
    for channel, recipient in dict.fromkeys(each.address for each in signal.deliveries if each.thread):
        update = Delivery(purpose="update", channel=channel, recipient=recipient, note=news, planned_at=home.clock())
        signal.deliveries.append(update)


def _log(home: Home, signal: Signal, actor: str, action: str, old: JsonValue, new: dict[str, JsonValue]) -> None:
    new = new | {"data_cut": signal.data_cut}
    signal.pending_audit.append(home.audit.event(actor, action, signal.id, old=old, new=new, cutoff=signal.cutoff))


def _apply(home: Home, signal_id: str, change: Callable[[Signal], None]) -> Signal:
    signal = home.records.update(Signal, signal_id.strip().upper(), change)
    home.audit.settle([signal])
    return signal
