"""Decisions on signals, their owners and due dates, and comments. Each is one write with its audit event."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from pharos.common.errors import Conflict, UsageError
from pharos.common.staleness import check_unchanged
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records import review
from pharos.records.delivery import Delivery
from pharos.records.review import Assignment, Conclusion, Decision, State
from pharos.records.signal import Signal
from pharos.review.changes import (
    STRICT,
    Actor,
    Change,
    Day,
    SeenStamp,
    checked,
    checked_due,
    checked_owner,
    log,
    name_of,
    one_of,
    permitted,
    signal_by_id,
)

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


@dataclass(frozen=True, config=STRICT)
class Ruling(Change):
    """What a person decides. Any decision answers the signal's pages."""

    state: Annotated[State, one_of(State, "state")]
    reason: str = ""
    outcome: Annotated[
        Conclusion | None, one_of(Conclusion, "outcome"), Field(description="With the state `closed`.")
    ] = None
    important: Annotated[bool | None, Field(description="Needed for a potential or identified risk.")] = None
    seen: Annotated[int | None, Field(description="The `revision` that you read; 409 if it has moved on.")] = None

    def __post_init__(self) -> None:
        checked(self.reason)
        is_risk = self.outcome in (Conclusion.POTENTIAL_RISK, Conclusion.IDENTIFIED_RISK)
        if self.outcome and self.state != State.CLOSED:
            raise UsageError("An outcome is given when a signal is closed.")
        if is_risk and self.important is None:
            raise UsageError(f"Say whether the {self.outcome} is important.")
        if self.important and not is_risk:
            raise UsageError("Only a potential or identified risk can be important.")

    def check(self, signal: Signal) -> None:
        if self.seen not in (None, signal.revision):
            raise Conflict(f"{signal.id} has changed since you opened it: {last_step(signal)}. Look at it again.")

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        """Acknowledging a signal that needs no acknowledgement does nothing, so a second click is not an error."""
        state, reason = self.state, self.reason.strip()
        if not allows(signal, self):
            if state is State.ACKNOWLEDGED:
                return
            steps = ", ".join(choices(signal))
            raise UsageError(f"{signal.id} cannot become {state}: {last_step(signal)}. It can become: {steps}.")
        if needs_reason(signal.state, state) and not reason:
            raise UsageError(f"A reason is required to mark a signal {state}.")
        step = partial(Decision, at=home.clock(), actor=actor, reason=reason)
        # An outcome is the end of an evaluation, which only a validated signal has.
        if self.outcome and not signal.validated:
            _add_decision(home, signal, step(old=signal.state, state=State.VALIDATED))
        if self.outcome == Conclusion.REFUTED:
            state = State.REFUTED
        if state is State.ACKNOWLEDGED and signal.state is not State.NEW:
            _add_decision(home, signal, step(old=signal.state, state=signal.state))
        else:
            important = self.important if state is State.CLOSED and self.outcome else None
            _add_decision(home, signal, step(old=signal.state, state=state, outcome=self.outcome, important=important))
        signal.owner = signal.owner or actor
        signal.unanswered_since = signal.escalate_at = None
        if state in _JUDGEMENTS or state.ended:
            signal.due = None
        _update_deliveries(home, signal, f"{state.capitalize()} by {actor}.")


@dataclass(frozen=True, config=STRICT)
class Assign(Change):
    """Give a signal an owner or a due date. What is not given stays as it is."""

    owner: Annotated[str | None, Field(description="Empty for nobody.")] = None
    due: Day | None = None
    clear_due: bool = False
    seen: SeenStamp = None

    def check(self, signal: Signal) -> None:
        check_unchanged(self.seen, signal.owner, signal.due, what="the owner or the due date")

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        old = signal.model_dump(mode="json", include={"owner", "due"})
        name = signal.owner if self.owner is None else self.owner.strip() or None
        if signal.state.ended and (name not in (None, signal.owner) or self.due not in (None, signal.due)):
            raise UsageError(
                f"A signal that is {signal.state} is on nobody's list, so an owner or a due date would go unseen. "
                "Keep it under review, or add an action for what is still to be done."
            )
        if name != signal.owner:
            signal.owner = name and checked_owner(home, name, signal.drug)
        if self.due and self.due != signal.due:
            signal.due = checked_due(self.due, home.clock().date())
        elif self.clear_due and not self.due:
            signal.due = None
        if (new := signal.model_dump(mode="json", include={"owner", "due"})) != old:
            signal.assignments.append(Assignment(at=home.clock(), actor=actor, owner=signal.owner, due=signal.due))
            log(home, signal, actor, "signal assigned", new, old)


@dataclass(frozen=True, config=STRICT)
class Comment(Change):
    """Add a comment. It is sent to no channel."""

    text: str

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        text = checked(self.text, needed="The comment is empty.")
        signal.comments.append(review.SignalComment(at=home.clock(), actor=actor, text=text))
        log(home, signal, actor, "signal commented", {"comment": text})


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
    """Starting a review needs no reason. A verdict does, and so does reopening a signal after one."""
    if state is State.UNDER_REVIEW:
        return old.ended or old is State.VALIDATED
    return state is not State.ACKNOWLEDGED


def decide(home: Home, signal_id: str, state: State, actor: str, reason: str, *, seen: int | None = None) -> Signal:
    return Ruling(state, reason, seen=seen).record(home, signal_id, actor)


def decide_all(home: Home, seen: Mapping[str, int | None], ruling: Ruling, who: Actor) -> list[Signal]:
    """`seen` has each signal's id and revision. If any of them cannot take the decision, none does."""
    stored = {signal.id: signal for signal in home.records.scan(Signal, id=list(seen))}
    found = {id: permitted(stored.get(id) or signal_by_id(home, id), id, who) for id in seen}
    signals = {signal.id: signal for signal in found.values()}
    if moved := [signal for id, signal in found.items() if seen[id] not in (None, signal.revision)]:
        changes = "; ".join(f"{signal.name}: {last_step(signal)}" for signal in moved)
        raise Conflict(f"Nothing was saved, since {counted(len(moved), 'signal')} changed after you looked. {changes}.")
    for signal in signals.values():
        ruling.apply(home, signal, name_of(who))
    revisions = {signal.id: seen[id] for id, signal in found.items()}
    for lost in home.records.save_all(list(signals.values())):
        signals[lost.id] = replace(ruling, seen=revisions[lost.id]).record(home, lost.id, who)
    home.audit.settle(list(signals.values()))
    return list(signals.values())


def last_step(signal: Signal) -> str:
    if signal.unanswered_since and signal.pages:
        return f"it was paged on {signal.pages[-1].at:%Y-%m-%d at %H:%M} UTC"
    if signal.history:
        last = signal.history[-1]
        return f"it is {signal.state}, by {last.actor} on {last.at:%Y-%m-%d at %H:%M} UTC"
    return f"it is {signal.state}"


def _add_decision(home: Home, signal: Signal, step: Decision) -> None:
    signal.state = step.state
    signal.history.append(step)
    facts = step.model_dump(mode="json", include={"state", "reason", "outcome", "important"}, exclude_none=True)
    log(home, signal, step.actor, "signal decided", facts, {"state": step.old})


def _update_deliveries(home: Home, signal: Signal, news: str) -> None:
    """Cancel needless pages and escalations, and post the decision in each thread. The reason may name a case."""
    for delivery in signal.deliveries:
        if delivery.owed and (delivery.purpose == "escalation" or (delivery.purpose == "page" and signal.state.ended)):
            delivery.cancel(news)
    for channel, recipient in dict.fromkeys(each.address for each in signal.deliveries if each.thread):
        update = Delivery(purpose="update", channel=channel, recipient=recipient, note=news, planned_at=home.clock())
        signal.deliveries.append(update)
