"""The review queue."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from pharos.home import Home
from pharos.records.review import State
from pharos.records.signal import Figures, Signal, bulk

_LISTED = {"id", "source", "drug", "level", "reaction", "tier", "state", "paged", "priority", "priority_text", "rise"}
_LISTED |= {"held_back", "related", "deaths", "serious_cases", "owner", "due", "opened_at", "cutoff", "reasons"}
_LISTED |= {"origin", "outcome", "important", "opened_as", "data_cut"}
_OF_A_SOURCE = {"source", "cutoff", "data_cut", "tier", "serious_cases", "deaths", "rise", "held_back"}
# A guess at how many signals one person looks at in a morning.
MORNING = 15


def signals(home: Home, *, reasons: bool = True, source: str = "", **where: str) -> list[Signal]:
    """Highest priority first, with published figures: those of `source`, if one is named. They cannot be saved."""
    found = home.records.scan(Signal, omit=bulk(but=["reasons"] if reasons else []), **where)
    return ranked(in_source(found, source) if source else found)


def in_source(queue: Iterable[Signal], source: str) -> list[Signal]:
    """The signals that have cases or a rise in the source, or have it as their main one, with its figures."""
    return [
        seen
        for signal in queue
        if (seen := signal.seen_in(source)).source == source and (seen is signal or seen.measures.cases or seen.rise)
    ]


def rank(signal: Signal) -> tuple[float, int, str]:
    """The sort key for priority. Other orders use it to break ties."""
    return -signal.priority, -signal.tier.rank, signal.id


def ranked(queue: Iterable[Signal]) -> list[Signal]:
    return sorted(queue, key=rank)


def urgency(signal: Signal, today: date) -> str | None:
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
    return sorted(queue, key=lambda signal: (not urgency(signal, today), rank(signal)))


def morning(queue: Iterable[Signal], today: date) -> list[Signal]:
    """All that cannot wait and then, while there is room, the open ones with the highest priority."""
    queue = ranked(queue)
    pressing = [signal for signal in queue if urgency(signal, today)]
    others = [signal for signal in queue if not (urgency(signal, today) or signal.state.ended)]
    return pressing + others[: max(MORNING - len(pressing), 0)]


def listed(signal: Signal) -> dict[str, Any]:
    """A signal as one flat row of JSON."""
    sources = [_flat(each, _OF_A_SOURCE) for each in signal.by_source]
    return _flat(signal, _LISTED) | {"by_source": sources}


def _flat(figures: Figures, fields: set[str]) -> dict[str, Any]:
    row = figures.model_dump(mode="json", include=fields) | figures.measures.model_dump()
    return row if figures.dated else row | {"cutoff": None}
