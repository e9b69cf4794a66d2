"""Which signals a periodic report covers, and how each stood at its data lock point."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from pharos.records.review import Action, Conclusion, Decision, Review, State
from pharos.records.signal import Signal
from pharos.records.source import Period
from pharos.review.queue import ranked

Place = Literal["ongoing", "closed", "candidate", "dismissed", "late"]
"""`ongoing` and `closed` were validated. A `candidate` waits for that, and a `dismissed` one ended without it."""


@dataclass(frozen=True)
class Entry:
    """All but `signal` is as at the lock point. A `late` one was opened after that, and is given as it stands now."""

    signal: Signal
    place: Place
    state: State
    history: list[Decision]
    # Validated within the interval.
    new: bool
    ending: Decision | None
    actions: list[Action]

    @property
    def closed_on(self) -> date | None:
        return self.ending.at.date() if self.ending else None

    @property
    def verdict(self) -> str:
        return self.ending.verdict if self.ending else self.state

    @property
    def verdict_now(self) -> str:
        return self.signal.ending.verdict if self.signal.ending else self.signal.state

    @property
    def late_breaking(self) -> bool:
        """It was opened, validated, ended or reopened after the lock point."""
        judged = any(state.ended or state is State.VALIDATED for state in (self.state, self.signal.state))
        return self.place == "late" or (judged and self.verdict_now != self.verdict)


@dataclass(frozen=True)
class Overview:
    # The most pressing first. Those that ended before the interval are left out.
    entries: list[Entry]
    late_breaking: list[Entry]
    # Closed as a potential or an identified risk, in this interval or before it.
    risks: list[Entry]
    # The actions that were finished in the interval.
    taken: list[tuple[Signal, Action]]
    # The reviews are given as they stand now, not as they stood at the lock point.
    current: bool

    @property
    def validated(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.place in ("ongoing", "closed")]


def overview(signals: Sequence[Signal], period: Period, cutoff: date) -> Overview:
    """Data comes months late, and so signals in it are found after its last day. A report up to the cut-off therefore
    gives the review as it stands now; an earlier one gives it as it stood at its lock point.
    """
    lock = date.max if period.end >= cutoff else period.end
    found = [_entry(signal, period.start, lock) for signal in ranked(signals)]
    closed = [entry for entry in found if entry.place == "closed" and entry.ending]
    return Overview(
        entries=[entry for entry in found if not entry.closed_on or entry.closed_on >= period.start],
        late_breaking=[entry for entry in found if entry.late_breaking],
        risks=[e for e in closed if e.ending and e.ending.conclusion not in (None, Conclusion.REFUTED)],
        taken=[
            (entry.signal, action)
            for entry in found
            for action in entry.actions
            if action.done and not action.done.cancelled and period.start <= action.done.at.date() <= lock
        ],
        current=lock == date.max,
    )


def _entry(signal: Signal, start: date, lock: date) -> Entry:
    late = signal.opened_at.date() > lock
    lock = date.max if late else lock
    history = [step for step in signal.history if step.at.date() <= lock]
    later = signal.history[len(history) :]
    state = later[0].old if later else signal.state
    # A page reopens an ended signal without a decision.
    if history and history[-1].state.ended and not any(_reopens(page.at, history[-1], lock) for page in signal.pages):
        state = history[-1].state
    validated = _validated(history)
    place: Place
    if late:
        place = "late"
    elif validated:
        place = "closed" if state.ended else "ongoing"
    else:
        place = "dismissed" if state.ended else "candidate"
    ending = Review(state=state, history=history).ending
    actions = [_as_at(action, lock) for action in signal.actions if action.at.date() <= lock]
    return Entry(signal, place, state, history, bool(validated and validated >= start), ending, actions)


def _reopens(paged: datetime, ending: Decision, lock: date) -> bool:
    return paged > ending.at and paged.date() <= lock


def _as_at(action: Action, lock: date) -> Action:
    return action.model_copy(update={"done": None}) if action.done and action.done.at.date() > lock else action


def _validated(history: Sequence[Decision]) -> date | None:
    """When it was last validated, unless that was undone."""
    since = None
    for step in history:
        if step.state is State.VALIDATED and step.old is not step.state:
            since = step.at.date()
        elif step.state is State.NON_VALIDATED:
            since = None
    return since
