"""A person's moving a Jira ticket is an answer."""

from contextlib import suppress
from datetime import datetime

from pharos.agents.herald.channels.jira import Jira, Move
from pharos.common.errors import Conflict
from pharos.home import Home
from pharos.records.review import State
from pharos.records.signal import Signal, bulk
from pharos.review import decisions

_BY_CATEGORY = {"indeterminate": State.UNDER_REVIEW, "done": State.CLOSED}
_PROGRESS = list(State)


def read_moves(home: Home) -> None:
    """Raises `Undelivered` if Jira cannot be asked."""
    signals = {signal.ticket: signal for signal in home.records.scan(Signal, omit=bulk(), ticket_open=True)}
    for move in Jira(home).moves([signal.id for signal in signals.values()]):
        if (signal := signals.get(move.key)) and (state := _meaning(home, signal, move)):
            reason = f"Moved {move.key} to {move.status}."
            # Someone who decided meanwhile knew more; the next look weighs the move again.
            with suppress(Conflict):
                decisions.decide(home, signal.id, state, f"{move.person} (Jira)", reason, seen=signal.revision)


def _meaning(home: Home, signal: Signal, move: Move) -> State | None:
    """A move takes a signal forward only, and only if it came after the last page or reopening."""
    if move.at < _asked_at(signal):
        return None
    named = {status.casefold(): state for status, state in home.settings.jira.statuses.items()}
    state = State(named.get(move.status.casefold()) or _BY_CATEGORY.get(move.category, State.ACKNOWLEDGED))
    if state is State.REFUTED and signal.state is not State.VALIDATED:
        state = State.NON_VALIDATED
    elif state is State.NON_VALIDATED and signal.state is State.VALIDATED:
        state = State.REFUTED
    if _PROGRESS.index(state) > _PROGRESS.index(signal.state):
        return state
    return State.ACKNOWLEDGED if signal.unanswered_since else None


def _asked_at(signal: Signal) -> datetime:
    steps_back = (step.at for step in signal.history if _PROGRESS.index(step.state) < _PROGRESS.index(step.old))
    return max([signal.opened_at, *(page.at for page in signal.pages), *steps_back])
