"""How often each reaction is reported in the whole source: by age band, by quarter, and by how grave the case is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pharos.agents.sentinel.calendar import UNDATED, Ints, Mask, quarter_numbers
from pharos.agents.sentinel.portfolio import BANDS, FATAL, SERIOUS, Portfolio
from pharos.agents.sentinel.reactions import Reactions

GRAVITIES = FATAL + 1

# Guesses. A term's shares are shrunk to the source's by this many cases, and a grave one kills in this share or more.
_PRIOR_CASES = 0.5
_OFTEN_FATAL = 0.2


@dataclass(frozen=True)
class Background:
    """The last axis of each array is the cases' gravity. An undated case is in no quarter."""

    reactions: Reactions
    # The numbers of the quarters that have cases, in order.
    quarters: Ints
    # Reactions by bands, and reactions by quarters.
    by_band: Ints
    by_quarter: Ints
    # All cases: by bands, and by bands and quarters.
    in_band: Ints
    in_stratum: Ints

    @classmethod
    def of(cls, portfolio: Portfolio, rows: Ints, found: csr_array, quarters: Ints) -> "Background":
        """Count cases that are in memory. `found` is these rows by reactions."""
        size, band, gravity = len(portfolio.reactions), portfolio.band[rows], portfolio.gravity[rows]
        dated = portfolio.received[rows] != UNDATED
        quarter = np.searchsorted(quarters, quarter_numbers(portfolio.received[rows]))
        case, reaction = np.repeat(np.arange(len(rows)), np.diff(found.indptr)), found.indices
        timed, when = case[dated[case]], len(quarters)
        return cls(
            portfolio.reactions,
            quarters,
            tally((size, BANDS, GRAVITIES), reaction, band[case], gravity[case]),
            tally((size, when, GRAVITIES), reaction[dated[case]], quarter[timed], gravity[timed]),
            tally((BANDS, GRAVITIES), band, gravity),
            tally((BANDS, when, GRAVITIES), band[dated], quarter[dated], gravity[dated]),
        )

    def plus(self, other: "Background", sign: int = 1) -> "Background":
        if not other.total_cases:
            return self
        names = ("by_band", "by_quarter", "in_band", "in_stratum")
        return replace(self, **{name: getattr(self, name) + sign * getattr(other, name) for name in names})

    @cached_property
    def cases(self) -> Ints:
        """By reaction."""
        return np.asarray(self._by_gravity.sum(axis=1))

    @property
    def total_cases(self) -> int:
        return int(self.in_band.sum())

    @cached_property
    def grave(self) -> Mask:
        """By reaction: the vocabulary says so, or its cases are serious or fatal far more often than the source's."""
        totals = self.in_band.sum(axis=0) / max(self.total_cases, 1)

        def share(least: int) -> tuple[np.ndarray, float]:
            usual = float(totals[least:].sum())
            return (self._by_gravity[:, least:].sum(axis=1) + _PRIOR_CASES * usual) / (self.cases + _PRIOR_CASES), usual

        (serious, usually_serious), (fatal, usually_fatal) = share(SERIOUS), share(FATAL)
        # Half-way from the usual share to all. The margin is for a source of serious cases only.
        learned = (serious > (1 + usually_serious) / 2 + 1e-9) | (fatal > max(_OFTEN_FATAL, 3 * usually_fatal))
        learned[self.reactions.deaths] = True
        return np.asarray(learned | self.reactions.listed_grave)

    @cached_property
    def _by_gravity(self) -> Ints:
        return np.asarray(np.einsum("rbg->rg", self.by_band))


def tally(shape: tuple[int, ...], *places: Ints, weights: np.ndarray | None = None) -> Ints:
    """An array that holds the number of times that each place is named."""
    counts = np.bincount(np.ravel_multi_index(places, shape), weights, int(np.prod(shape)))
    return counts.astype(np.int64, copy=False).reshape(shape)
