"""Which of a product's cases are news, and which are history."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from pharos.agents.sentinel.calendar import UNDATED, Calendar, Ints, Mask, day_number
from pharos.agents.sentinel.portfolio import NON_SERIOUS, Portfolio
from pharos.agents.sentinel.told import Watched

# A daily file that arrives late is not older history.
BULK_DAYS = 28


class Known(NamedTuple):
    """For some cases: the gravest state in which a run has seen each, and what that run made of it."""

    gravity: Ints
    day: Ints
    history: Mask

    def take(self, places: Ints) -> "Known":
        return Known(self.gravity[places], self.day[places], self.history[places])

    @classmethod
    def none(cls, size: int) -> "Known":
        return cls(np.full(size, NON_SERIOUS), np.full(size, UNDATED), np.zeros(size, np.bool_))


@dataclass(frozen=True)
class Night:
    """The days that a source covered at the last run, and those that it covers now."""

    before: Calendar
    now: Calendar

    @property
    def since(self) -> int:
        return self.before.cutoff + 1

    @property
    def until(self) -> int:
        return max(self.now.cutoff, self.since)

    @property
    def brings_older_history(self) -> bool:
        return bool(self.now.covered(UNDATED, self.since) - self.before.covered(UNDATED, self.since) >= BULK_DAYS)


@dataclass(frozen=True)
class Arrivals:
    """One product's live cases at one run. The arrays go by `rows`."""

    rows: Ints
    # Including tonight.
    known: Known
    # Graver than any run has seen it; from an extract that no run has seen; in tonight's baseline.
    graver: Mask
    arrived: Mask
    baseline: Mask
    first_load: bool
    watched_from: int

    def watched(self, name: str, portfolio: Portfolio, launched: date | None) -> Watched:
        kept = portfolio.complete[self.rows]
        fresh = np.where(self.known.gravity > NON_SERIOUS, self.graver, self.arrived) & ~self.known.history
        rows, day = self.rows[kept], self.known.day[kept]
        begun = day_number(launched) if launched else int(day[day != UNDATED].min(initial=-UNDATED))
        return Watched(name, rows, day, self.known.history[kept], fresh[kept], self.watched_from, begun)


def arrivals(
    portfolio: Portfolio, rows: Ints, known: Known, arrived: Mask, night: Night, watched_from: int | None
) -> Arrivals:
    """`watched_from` is None for a product that no run has looked at."""
    received, gravity = portfolio.received[rows], portfolio.gravity[rows]
    seen, graver = known.gravity > NON_SERIOUS, gravity > known.gravity
    past = (received < night.since) & (received != UNDATED)
    # A product that had no case, and whose first ones mostly lie well in the past, is being loaded.
    loaded = arrived.all() and not seen.any() and 2 * (past & (received < night.since - BULK_DAYS)).sum() > len(rows)
    first_load = watched_from is None or bool(loaded)
    older = past & ~seen & (night.before.covered(received, received + 1) == 0)
    baseline = first_load | ~arrived | (older & night.brings_older_history)
    if watched_from is None or first_load:
        watched_from = night.now.cutoff + 1
    history = baseline | older
    day = np.where(history, np.minimum(received, night.until), news_days(received, night.since, night.until))
    mild = gravity == NON_SERIOUS
    day, history = np.where(mild, received, day), np.where(mild, (received < watched_from) | (older & arrived), history)
    settled = seen & ~graver
    now = Known(
        np.maximum(gravity, known.gravity), np.where(settled, known.day, day), np.where(settled, known.history, history)
    )
    return Arrivals(rows, now, graver, arrived, baseline, first_load, watched_from)


def news_days(received: Ints, since: Ints | int, until: Ints | int) -> Ints:
    """A case is news on the day of its first receipt. If that is past, ahead or unknown, it is so on `until`."""
    return np.where((received >= since) & (received <= until), received, until)
