"""The review queue."""

from collections.abc import Iterable
from typing import Any

from pharos.home import Home
from pharos.records.signal import Signal, bulk

_LISTED = {"id", "source", "drug", "level", "reaction", "tier", "state", "paged", "priority", "priority_text", "rise"}
_LISTED |= {"held_back", "related", "deaths", "serious_cases", "owner", "due", "opened_at", "cutoff", "reasons"}


def signals(home: Home) -> list[Signal]:
    """Highest priority first. They are read without their series and case ids, and cannot be saved."""
    return ranked(home.records.scan(Signal, omit=bulk(but=["reasons"])))


def ranked(queue: Iterable[Signal]) -> list[Signal]:
    return sorted(queue, key=lambda signal: (-signal.priority, -signal.tier.rank, signal.id))


def listed(signal: Signal) -> dict[str, Any]:
    """A signal as one flat row of JSON."""
    return signal.model_dump(mode="json", include=_LISTED) | signal.measures.model_dump()
