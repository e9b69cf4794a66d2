"""Which signals a periodic report covers, and how each stood at its data lock point."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from pharos.records.review import Decision, State
from pharos.records.signal import Page, Signal
from pharos.records.source import Period
from pharos.review.queue import ranked

Place = Literal["ongoing", "closed", "candidate", "dismissed", "late"]
"""`ongoing` and `closed` were validated. A `candidate` waits for that, and a `dismissed` one ended without it."""


@dataclass(frozen=True)
class Entry:
    signal: Signal
    place: Place
    state: State
    history: list[Decision]
    # Validated within the interval.
    new: bool
    closed_on: date | None


def entries(signals: list[Signal], period: Period, cutoff: date) -> list[Entry]:
    """The most pressing first. Those that ended before the interval are left out.

    Data comes months late, and so signals in it are found after its last day. A report up to the cut-off therefore
    gives the review as it stands now; an earlier one gives it as it stood at its lock point.
    """
    lock = date.max if period.end >= cutoff else period.end
    found = [_entry(signal, period.start, lock) for signal in ranked(signals)]
    return [entry for entry in found if not entry.closed_on or entry.closed_on >= period.start]


def _entry(signal: Signal, start: date, lock: date) -> Entry:
    history = [step for step in signal.history if step.at.date() <= lock]
    later = signal.history[len(history) :]
    state = later[0].old if later else signal.state
    # A page reopens an ended signal without a decision.
    if history and history[-1].state.ended and all(page.at.date() > lock for page in _since(signal, history[-1])):
        state = history[-1].state
    validated = _validated(history)
    place: Place
    if signal.opened_at.date() > lock:
        place = "late"
    elif validated:
        place = "closed" if state.ended else "ongoing"
    else:
        place = "dismissed" if state.ended else "candidate"
    closed_on = history[-1].at.date() if state.ended and history else None
    return Entry(signal, place, state, history, bool(validated and validated >= start), closed_on)


def _since(signal: Signal, step: Decision) -> list[Page]:
    return [page for page in signal.pages if page.at > step.at]


def _validated(history: list[Decision]) -> date | None:
    """When it was last validated, unless that was undone."""
    verdicts = [s for s in history if s.state != s.old and s.state in (State.VALIDATED, State.NON_VALIDATED)]
    return verdicts[-1].at.date() if verdicts and verdicts[-1].state == State.VALIDATED else None
