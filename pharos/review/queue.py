"""The review queue."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from pharos.home import Home
from pharos.records.review import State
from pharos.records.signal import Signal, bulk

_LISTED = {"id", "source", "drug", "level", "reaction", "tier", "state", "paged", "priority", "priority_text", "rise"}
_LISTED |= {"held_back", "related", "deaths", "serious_cases", "owner", "due", "opened_at", "cutoff", "reasons"}
_LISTED |= {"origin", "outcome", "important", "opened_as", "data_cut"}
# A guess at how many signals one person looks at in a morning.
MORNING = 15


def signals(home: Home, *, reasons: bool = True, **where: str) -> list[Signal]:
    """Highest priority first. They are read without their series and case ids, and cannot be saved."""
    return ranked(home.records.scan(Signal, omit=bulk(but=["reasons"] if reasons else []), **where))


def rank(signal: Signal) -> tuple[float, int, str]:
    """The one order of signals. Any other order breaks its ties by this."""
    return -signal.priority, -signal.tier.rank, signal.id


def ranked(queue: Iterable[Signal]) -> list[Signal]:
    return sorted(queue, key=rank)


def claim(signal: Signal, today: date) -> str | None:
    """Why it cannot wait, whatever its priority."""
    if signal.notification_owed:
        return "emerging"
    if signal.unanswered_since:
        return "unanswered"
    if any(action.overdue(today) for action in signal.actions) or (signal.due and signal.due < today):
        return "overdue"
    return "raised" if signal.origin != "detection" and signal.state is State.NEW else None


def pressing_first(queue: Iterable[Signal], today: date) -> list[Signal]:
    """The order in which people are shown signals."""
    return sorted(queue, key=lambda signal: (not claim(signal, today), rank(signal)))


def morning(queue: Iterable[Signal], today: date) -> list[Signal]:
    """All that cannot wait and then, while there is room, the open ones with the highest priority."""
    queue = ranked(queue)
    pressing = [signal for signal in queue if claim(signal, today)]
    others = [signal for signal in queue if not (claim(signal, today) or signal.state.ended)]
    return pressing + others[: max(MORNING - len(pressing), 0)]


def listed(signal: Signal) -> dict[str, Any]:
    """A signal as one flat row of JSON."""
    return signal.model_dump(mode="json", include=_LISTED) | signal.measures.model_dump()
