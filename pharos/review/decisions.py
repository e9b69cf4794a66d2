"""Decisions on signals, their owners and due dates, and comments. Each is one write with its audit event."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

from pharos.common.errors import Conflict, UsageError
from pharos.common.staleness import check_unchanged
from pharos.home import Home
from pharos.records.delivery import Delivery
from pharos.records.review import Assignment, Comment, Conclusion, Decision, State
from pharos.records.signal import Signal
from pharos.review.changes import change_signal, checked, checked_due, checked_owner, find_signal, log

_JUDGEMENTS = (State.VALIDATED, State.NON_VALIDATED, State.CLOSED)
_NEXT: dict[State, tuple[State, ...]] = {
    State.NEW: (State.ACKNOWLEDGED, State.UNDER_REVIEW, *_JUDGEMENTS),
    State.ACKNOWLEDGED: (State.UNDER_REVIEW, *_JUDGEMENTS),
    State.UNDER_REVIEW: _JUDGEMENTS,
    # Only a validated signal is assessed, and so only it can be refuted.
    State.VALIDATED: (State.UNDER_REVIEW, State.REFUTED, State.CLOSED),
    State.NON_VALIDATED: (State.UNDER_REVIEW,),
    State.REFUTED: (State.UNDER_REVIEW,),
    State.CLOSED: (State.UNDER_REVIEW,),
}


@dataclass(frozen=True)
class Ruling:
    """What a person decides, about one signal or many."""

    state: State
    reason: str = ""
    outcome: Conclusion | None = None
    important: bool | None = None

    def __post_init__(self) -> None:
        checked(self.reason)
        is_risk = self.outcome in (Conclusion.POTENTIAL_RISK, Conclusion.IDENTIFIED_RISK)
        if self.outcome and self.state != State.CLOSED:
            raise UsageError("An outcome is given when a signal is closed.")
        if is_risk and self.important is None:
            raise UsageError(f"Say whether the {self.outcome} is important.")
        if self.important and not is_risk:
            raise UsageError("Only a potential or identified risk can be important.")


def choices(signal: Signal) -> tuple[State, ...]:
    """What may be decided now. A new page can be acknowledged in any state."""
    steps = _NEXT[signal.state]
    return (State.ACKNOWLEDGED, *steps) if signal.unanswered_since and State.ACKNOWLEDGED not in steps else steps


def takes_outcome(signal: Signal) -> bool:
    """One that was closed without an outcome, as from Jira, can still be given one."""
    return not signal.state.ended or (signal.state is State.CLOSED and not signal.outcome)


def allows(signal: Signal, ruling: Ruling) -> bool:
    return takes_outcome(signal) if ruling.outcome else ruling.state in choices(signal)


def needs_reason(old: State, state: State) -> bool:
    """Taking a signal up needs none. Judging one does, and so does undoing a judgement."""
    if state is State.UNDER_REVIEW:
        return old.ended or old is State.VALIDATED
    return state is not State.ACKNOWLEDGED


def decide(home: Home, signal_id: str, state: State, actor: str, reason: str, *, seen: int | None = None) -> Signal:
    """Any decision answers the signal's pages. `seen` is the `Signal.revision` that the person was looking at."""
    return decide_all(home, {signal_id: seen}, Ruling(State(state), reason), actor)[0]


def decide_all(home: Home, seen: Mapping[str, int | None], ruling: Ruling, actor: str) -> list[Signal]:
    """`seen` has each signal's id and revision. If any of them cannot take the decision, none does."""
    signals = {signal.id: signal for signal in home.records.scan(Signal, id=list(seen))}
    found = {id: signals.get(id) or find_signal(home, id) for id in seen}
    signals, seen = {s.id: s for s in found.values()}, {s.id: seen[id] for id, s in found.items()}
    for id, revision in seen.items():
        record_ruling(home, ruling, actor, revision, signals[id])
    for lost in home.records.save_all(list(signals.values())):
        signals[lost.id] = home.records.update(
            Signal, lost.id, partial(record_ruling, home, ruling, actor, seen[lost.id])
        )
    home.audit.settle(list(signals.values()))
    return [signals[id] for id in seen]


def record_ruling(home: Home, ruling: Ruling, actor: str, seen: int | None, signal: Signal) -> None:
    """Changes the signal in memory, for the caller to store."""
    state, reason = ruling.state, ruling.reason.strip()
    if seen is not None and seen != signal.revision:
        raise Conflict(f"{signal.id} has changed since you opened it: {last_step(signal)}. Look at it again.")
    if not allows(signal, ruling):
        if state is State.ACKNOWLEDGED:
            return
        steps = ", ".join(choices(signal))
        raise UsageError(f"{signal.id} cannot become {state}: {last_step(signal)}. It can become: {steps}.")
    if needs_reason(signal.state, state) and not reason:
        raise UsageError(f"A reason is required to mark a signal {state}.")
    step = partial(Decision, at=home.clock(), actor=actor, reason=reason)
    # An outcome is the end of an evaluation, which only a validated signal has.
    if ruling.outcome and not signal.validated:
        _take(home, signal, step(old=signal.state, state=State.VALIDATED))
    if ruling.outcome == Conclusion.REFUTED:
        state = State.REFUTED
    if state is State.ACKNOWLEDGED and signal.state is not State.NEW:
        _take(home, signal, step(old=signal.state, state=signal.state))
    else:
        important = ruling.important if state is State.CLOSED and ruling.outcome else None
        _take(home, signal, step(old=signal.state, state=state, outcome=ruling.outcome, important=important))
    signal.owner = signal.owner or actor
    signal.unanswered_since = signal.escalate_at = None
    if state in _JUDGEMENTS or state.ended:
        signal.due = None
    _tell(home, signal, f"{state.capitalize()} by {actor}.")


def assign(
    home: Home,
    signal_id: str,
    owner: str | None,
    actor: str,
    *,
    due: date | None = None,
    clear_due: bool = False,
    seen: str | None = None,
) -> Signal:
    """An owner of None leaves the signal with nobody; a `due` of None leaves the date as it is.

    `seen` is the stamp of the owner and date that the person was looking at.
    """

    def change(signal: Signal) -> None:
        check_unchanged(seen, signal.owner, signal.due, what="the owner or the due date")
        old, name = signal.model_dump(mode="json", include={"owner", "due"}), (owner or "").strip() or None
        if name != signal.owner:
            signal.owner = name and checked_owner(home, name, signal.drug)
        if due and due != signal.due:
            signal.due = checked_due(due, home.clock().date())
        elif clear_due and not due:
            signal.due = None
        if (new := signal.model_dump(mode="json", include={"owner", "due"})) != old:
            signal.assignments.append(Assignment(at=home.clock(), actor=actor, owner=signal.owner, due=signal.due))
            log(home, signal, actor, "signal assigned", new, old)

    return change_signal(home, signal_id, change)


def comment(home: Home, signal_id: str, text: str, actor: str) -> Signal:
    text = checked(text, needed="The comment is empty.")

    def change(signal: Signal) -> None:
        signal.comments.append(Comment(at=home.clock(), actor=actor, text=text))
        log(home, signal, actor, "signal commented", {"comment": text})

    return change_signal(home, signal_id, change)


def last_step(signal: Signal) -> str:
    if signal.unanswered_since and signal.pages:
        return f"it was paged on {signal.pages[-1].at:%Y-%m-%d at %H:%M} UTC"
    if signal.history:
        last = signal.history[-1]
        return f"it is {signal.state}, by {last.actor} on {last.at:%Y-%m-%d at %H:%M} UTC"
    return f"it is {signal.state}"


def _take(home: Home, signal: Signal, step: Decision) -> None:
    signal.state = step.state
    signal.history.append(step)
    facts = step.model_dump(mode="json", include={"state", "reason", "outcome", "important"}, exclude_none=True)
    log(home, signal, step.actor, "signal decided", facts, {"state": step.old})


def _tell(home: Home, signal: Signal, news: str) -> None:
    """Stop what the answer makes needless, and note it in the threads. The reason stays here: it may name a case."""
    for delivery in signal.deliveries:
        if delivery.owed and (delivery.purpose == "escalation" or (delivery.purpose == "page" and signal.state.ended)):
            delivery.cancel(news)
    for channel, recipient in dict.fromkeys(each.address for each in signal.deliveries if each.thread):
        update = Delivery(purpose="update", channel=channel, recipient=recipient, note=news, planned_at=home.clock())
        signal.deliveries.append(update)
