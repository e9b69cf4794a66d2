"""A product's series of cases, and what like patients of other products lead one to expect in each."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from pharos.agents.sentinel.background import Background, tally
from pharos.agents.sentinel.calendar import UNDATED, Ints, Mask, quarter_numbers
from pharos.agents.sentinel.portfolio import BANDS, FATAL, SERIOUS, Portfolio
from pharos.statistics.arrays import Floats

Part = Literal["all", "fatal", "rarer"]
"""Which of a reaction's cases a series holds: all, the deaths, or those with one of a group's rarer terms."""

# Jeffreys' prior for a Poisson rate: a count of none still allows some.
PRIOR_CASES = 0.5
# A guess: a band's share of a reaction is shrunk to that of all ages by this many cases.
_BAND_PRIOR_CASES = 20
_QUARTER_DAYS = 91
_ENTRY = ("rows", "day", "weight", "baseline", "fresh", "paged", "explained")


class Key(NamedTuple):
    reaction: int
    part: Part = "all"
    # Set for the series of one lot, which has no reaction of its own.
    lot: str = ""


@dataclass(frozen=True)
class Peers:
    """The serious cases of the source that lack the product. The arrays go by series."""

    # By band: the share of those cases that are in the series.
    share: Floats
    # How many cases each share rests on.
    known: Floats
    # Summed up to each quarter: the series' cases, and how many its shares predict.
    seen: Floats
    predicted: Floats
    quarters: Ints

    def take(self, series: slice) -> "Peers":
        return Peers(self.share[series], self.known[series], self.seen[series], self.predicted[series], self.quarters)

    def wave(self, series: Ints, start: Ints, end: Ints) -> Floats:
        """By how much the reaction has surely risen in other products in those days, as when coding changes."""
        seen, predicted = self._within(series, quarter_numbers(start), quarter_numbers(end - 1) + 1)
        return np.maximum((seen - np.sqrt(seen)) / predicted, 1)

    def lull(self, series: Ints, start: Ints, end: Ints) -> Floats:
        """By how much it was surely rarer there in the quarters that ended in those days, as before a term existed."""
        seen, predicted = self._within(series, quarter_numbers(start), quarter_numbers(end))
        return np.asarray(np.minimum((np.sqrt(seen) + 1) ** 2 / predicted, 1))

    def _within(self, series: Ints, first: Ints, end: Ints) -> tuple[Floats, Floats]:
        first, end = np.searchsorted(self.quarters, first), np.searchsorted(self.quarters, end)
        seen, predicted = (sums[series, end] - sums[series, first] for sums in (self.seen, self.predicted))
        return seen, np.maximum(predicted, 1e-9)


@dataclass(frozen=True)
class Series:
    """Some series of one product. An entry is one case in one series; they are in order of series and day."""

    keys: list[Key]
    # Series by reactions: whose cases each holds.
    picks: csr_array
    grave: Mask
    peers: Peers | None
    series: Ints
    rows: Ints
    day: Ints
    weight: Floats
    baseline: Mask
    fresh: Mask
    # A page has told of it; something explains it.
    paged: Mask
    explained: Mask

    @property
    def evidence(self) -> Mask:
        return ~(self.baseline | self.paged | self.explained)

    @property
    def fatal(self) -> Mask:
        return np.array([key.part == "fatal" for key in self.keys])

    def only(self, number: int) -> "Series":
        one, entries = slice(number, number + 1), slice(*np.searchsorted(self.series, [number, number + 1]))
        columns = {name: getattr(self, name)[entries] for name in _ENTRY}
        peers = self.peers and self.peers.take(one)
        return Series(self.keys[one], self.picks[one], self.grave[one], peers, 0 * self.series[entries], **columns)

    def without(self, rows: Ints) -> "Series":
        return replace(self, explained=self.explained | np.isin(self.rows, rows))


def touched(
    background: Background, found: csr_array, fresh: Mask, fatal: Mask, received: Ints, least: int
) -> tuple[list[Key], csr_array]:
    """The series that have a fresh case and at least `least` cases, and those series by reactions.

    `found` is the product's cases by reactions.
    """
    reactions = background.reactions
    size, case = len(reactions), np.repeat(np.arange(found.shape[0]), np.diff(found.indptr))

    def among(cases: Mask) -> Ints:
        enough = np.bincount(found.indices[cases[case]], minlength=size) >= least
        return np.flatnonzero(enough & (np.bincount(found.indices[(cases & fresh)[case]], minlength=size) > 0))

    whole, deaths = among(np.ones_like(fresh)), among(fatal)
    deaths = deaths[deaths != reactions.deaths]
    groups = whole[(whole >= reactions.first_group) & (whole != reactions.deaths)]
    groups, rare = _rarer_terms(background, groups, int((received > received.max(initial=0) - _QUARTER_DAYS).sum()))
    plain = np.concatenate([whole, deaths])
    picks = csr_array((np.ones(len(plain), np.bool_), plain, np.arange(len(plain) + 1)), (len(plain), size))
    parts: dict[Part, Ints] = {"all": whole, "fatal": deaths, "rarer": groups}
    keys = [Key(number, part) for part, numbers in parts.items() for number in numbers.tolist()]
    return keys, csr_array(vstack([picks, rare])) if len(groups) else picks


def _rarer_terms(background: Background, groups: Ints, volume: int) -> tuple[Ints, csr_array]:
    """The groups whose common terms could hide a rise among their rare ones, and those groups by their rare terms.

    A term is rare if the source's share of it predicts under one case in the product's last quarter.
    """
    reactions = background.reactions
    rare = reactions.holds[groups]
    cases = background.cases[rare.indices]
    rare.data = cases * volume < background.total_cases
    group = np.repeat(np.arange(len(groups)), np.diff(rare.indptr))
    held = np.bincount(group, cases * rare.data, len(groups))
    hidden = np.flatnonzero((2 * held < background.cases[groups]) & (np.bincount(group, rare.data, len(groups)) > 1))
    rare.eliminate_zeros()
    rare.resize(len(groups), len(reactions))
    return groups[hidden], rare[hidden]


def peers_of(
    background: Background, picks: csr_array, fatal: Mask, portfolio: Portfolio, rows: Ints, entries: tuple[Ints, Ints]
) -> Peers:
    """`rows` are all of the product's serious cases, and `entries` the series and row of each of its cases in one."""
    size, quarters, (series, members) = picks.shape[0], background.quarters, entries

    def everywhere(counts: Ints) -> Ints:
        # A group's rare terms seldom share a case, so their sum will do.
        picked = counts[picks.indices]
        by_series = np.add.reduceat(picked[..., SERIOUS:], picks.indptr[:-1])
        return np.where(fatal[:, None], by_series[..., FATAL - SERIOUS], by_series.sum(axis=-1))

    def quarter(cases: Ints) -> tuple[Mask, Ints]:
        dated = portfolio.received[cases] != UNDATED
        return dated, np.searchsorted(quarters, quarter_numbers(portfolio.received[cases[dated]]))

    cases = everywhere(background.by_band) - tally((size, BANDS), series, portfolio.band[members])
    others = background.in_band[:, SERIOUS:].sum(axis=1) - tally((BANDS,), portfolio.band[rows])
    overall = (cases.sum(axis=1, keepdims=True) + PRIOR_CASES) / (others.sum() + 1)
    mix = tally((BANDS,), portfolio.band[rows]) / len(rows)
    # Half a case, spread over the peers who are like the product's patients.
    unseen = PRIOR_CASES / (1 / (mix @ (1 / (others + _BAND_PRIOR_CASES))) + 1)
    share = np.minimum((cases + _BAND_PRIOR_CASES * overall) / (others + _BAND_PRIOR_CASES) + unseen, 1)
    variance = (share / (others + _BAND_PRIOR_CASES)) @ mix**2

    dated, when = quarter(members)
    seen = everywhere(background.by_quarter) - tally((size, len(quarters)), series[dated], when)
    dated, when = quarter(rows)
    strata = background.in_stratum[..., SERIOUS:].sum(axis=-1)
    strata = strata - tally(strata.shape, portfolio.band[rows[dated]], when)
    return Peers(share, (share @ mix) ** 2 / variance, running(seen), running(share @ strata), quarters)


def running(counts: Ints | Floats) -> Floats:
    """Along the last axis: the sum before each place, and of them all."""
    sums = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1))
    np.cumsum(counts, axis=-1, out=sums[..., 1:])
    return sums
