"""The queue: the signals that a person may see, filtered and ranked."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from pharos.common.wording import product_key
from pharos.console.context import Desk
from pharos.home import Home
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.records.run import Run
from pharos.records.signal import Signal, all_but, bulk
from pharos.review.queue import MORNING, in_source, morning, ranked, urgency

QueueView = Literal["open", "unanswered", "mine", "changed", "held", "ended", "all"]
Order = Literal["priority", "newest", "oldest", "cases", "prr"]


_NOT_IN_A_ROW = bulk(but=["last_weeks", "reasons"])
# Every signal is kept in memory, so only with what it takes to filter, count and rank them.
_RANKED_BY = (
    *("id", "drug", "level", "reaction", "source", "cutoff", "opened_at", "opened_as", "changed_at", "merged"),
    *("tier", "priority", "deaths", "held_back", "other_sources", "unpaged_findings"),
    *("state", "history", "owner", "due", "origin", "actions", "emerging", "unanswered_since"),
    *("pages", "measures", "rise"),
)
_NOT_RANKED_BY = all_but(_RANKED_BY)
# The entries come in order of priority, which breaks the ties.
_ORDERS: dict[Order, Callable[[Signal], float]] = {
    "priority": lambda entry: 0,
    "newest": lambda entry: -entry.opened_at.timestamp(),
    "oldest": lambda entry: entry.opened_at.timestamp(),
    "cases": lambda entry: -entry.measures.cases,
    "prr": lambda entry: -(entry.measures.prr or 0),
}


class QueueFilters(BaseModel):
    view: QueueView = "open"
    q: str = Field("", max_length=200, description="Words in the product, reaction, owner or id.")
    product: str = ""
    source: str = ""
    tier: Annotated[Tier | Literal[""], BeforeValidator(str.upper)] = ""
    state: Annotated[State | Literal[""], BeforeValidator(str.lower)] = ""
    order: Order = "priority"
    page: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _in_a_view_that_has_the_state(self) -> Self:
        if self.state and self.view in ("open", "ended"):
            self.view = "ended" if self.state.ended else "open"
        return self

    def apply(self, entries: list[Signal]) -> list[Signal]:
        if self.source:
            entries = ranked(in_source(entries, self.source.lower()))
        exact = {"drug": product_key(self.product), "badge": self.tier, "state": self.state}
        for name, wanted in exact.items():
            if wanted:
                entries = [entry for entry in entries if getattr(entry, name) == wanted]
        # A printed name has a mark between the product and the reaction.
        for word in re.findall(r"[^\s·–—]*\w[^\s·–—]*", self.q.upper()):
            entries = [e for e in entries if word in e.ids or word in f"{e.name} {e.owner or ''}".upper()]
        return entries


@dataclass(frozen=True)
class Queue:
    # All that the person may see, and those of them in each view that pass the filters.
    entries: list[Signal]
    views: dict[QueueView, list[Signal]]
    ranked: list[Signal]
    # How many of the first go under "This morning".
    head: int
    last_run: Run | None

    @property
    def products(self) -> list[str]:
        return sorted({entry.drug for entry in self.entries})

    def count(self, signal_ids: Sequence[str]) -> int:
        """How many of these the person may see."""
        return len(self._ids.intersection(signal_ids))

    @cached_property
    def _ids(self) -> set[str]:
        return {entry.id for entry in self.entries}


def roster(desk: Desk) -> list[Signal]:
    """All that the person may see, in order of priority, with only the fields that the queue needs."""
    signals = desk.home.records.remembered(Signal, _NOT_RANKED_BY)
    products = set(filter(desk.who.sees, {signal.drug for signal in signals}))
    return ranked(signal for signal in signals if signal.drug in products)


def read_queue(desk: Desk, filters: QueueFilters) -> Queue:
    entries, run = roster(desk), desk.home.records.last(Run)
    changed = {*run.opened, *run.changed, *run.paged} if run else set()
    ends = {state for state in State if state.ended}
    matching = filters.apply(entries)
    live = [entry for entry in matching if entry.state not in ends]
    views: dict[QueueView, list[Signal]] = {
        "open": live,
        "unanswered": [entry for entry in matching if entry.unanswered_since],
        "mine": [entry for entry in live if entry.owner == desk.who.name],
        "changed": [entry for entry in matching if entry.id in changed],
        "held": [entry for entry in live if entry.held_back or any(each.held_back for each in entry.other_sources)],
        "ended": [entry for entry in matching if entry.state in ends],
        "all": matching,
    }
    shown, head, today = sorted(views[filters.view], key=_ORDERS[filters.order]), 0, desk.home.clock().date()
    if filters.order == "priority":
        pressing = {entry.id for entry in shown if urgency(entry, today)}
        shown.sort(key=lambda entry: entry.id not in pressing)
        head = len(morning(shown[: len(pressing) + MORNING], today)) if filters.view == "open" else 0
    return Queue(entries, views, shown, head, run)


def rows(home: Home, entries: Sequence[Signal]) -> list[Signal]:
    """These signals in the same order, with their reasons and weekly series."""
    found = {signal.id: signal for signal in home.records.scan(Signal, _NOT_IN_A_ROW, id=[e.id for e in entries])}
    return [found[entry.id].seen_in(entry.source) for entry in entries]
