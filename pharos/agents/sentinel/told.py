"""What people have been told of each case, in the form that the tests take."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pharos.agents.sentinel.calendar import Ints, Mask

UNPAGED = -1


@dataclass(frozen=True)
class Watched:
    """One product's complete cases at one run. The arrays go by `rows`."""

    name: str
    rows: Ints
    # When each became news: its first receipt or, if that was past by then, the run that learned of its present state.
    day: Ints
    # A baseline took it in, so it is history and never evidence.
    baseline: Mask
    # It arrived, or became graver, since the last run.
    fresh: Mask
    # The first day that no baseline covers, and the first on which the product could have had a case.
    watched_from: int
    launched: int


class PagedCases(NamedTuple):
    """The cases of one page, how grave each was then, and whether a graver reaction could still page them."""

    rows: Ints
    gravity: Ints
    final: bool


@dataclass(frozen=True)
class Paged:
    """By the portfolio's rows: how grave each case was at its last page, and at its last final one."""

    at_all: Ints
    for_good: Ints

    @classmethod
    def none(cls, size: int) -> "Paged":
        return cls(np.full(size, UNPAGED), np.full(size, UNPAGED))

    def plus(self, pages: Iterable[PagedCases]) -> "Paged":
        at_all, for_good = self.at_all.copy(), self.for_good.copy()
        for page in pages:
            for column in (at_all, for_good) if page.final else (at_all,):
                column[page.rows] = np.maximum(column[page.rows], page.gravity)
        return Paged(at_all, for_good)

    def used(self, rows: Ints, gravity: Ints, graver_reaction: Mask | bool) -> Mask:
        """A page uses a case up, until the case gets graver or counts towards a graver reaction."""
        return np.asarray(np.where(graver_reaction, self.for_good[rows], self.at_all[rows]) >= gravity[rows])
