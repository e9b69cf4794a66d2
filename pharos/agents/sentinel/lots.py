"""Serious cases by lot, whatever their terms. How many doses a lot held is unknown, so its count alone says little."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pharos.agents.sentinel.background import GRAVITIES, tally
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.excess import ExcessTest, Window
from pharos.agents.sentinel.portfolio import BANDS, FATAL, SERIOUS, Portfolio
from pharos.agents.sentinel.scan import Candidate, View, excess_test
from pharos.agents.sentinel.series import PRIOR_CASES, Key, Series
from pharos.agents.sentinel.tails import beta_binomial_tail, tail
from pharos.agents.sentinel.told import Paged, Watched
from pharos.records.cases.profile import is_product
from pharos.records.cases.selection import AnyOf

COLUMNS = ("drugs.name", "drugs.ingredients", "drugs.lot")
_DAYS = 182
# A guess: lots go to different clinics, so their shares of serious cases vary as if drawn from this many cases.
_LOT_LIKENESS = 30


class Lots(NamedTuple):
    """An entry for each lot that a case of the product names."""

    rows: Ints
    lot: Ints
    names: list[str]

    def among(self, rows: Ints) -> "Lots":
        kept = np.isin(self.rows, rows, kind="table")
        return Lots(self.rows[kept], self.lot[kept], self.names)

    def cases(self, name: str) -> Ints:
        return np.unique(self.rows[self.lot == (self.names.index(name) if name in self.names else -1)])


def lots_of(rows: Ints, cases: pa.Table, product: AnyOf) -> Lots:
    """`cases` has `COLUMNS` for the rows. Spaces, dashes and letter case do not count, and a lot has a digit."""
    lists = cases["drugs"].combine_chunks()
    kept = np.asarray(lists.flatten().field("lot").is_valid())
    drugs, rows = lists.flatten().filter(kept), rows[np.asarray(pc.list_parent_indices(lists))[kept]]
    lots = pc.replace_substring_regex(pc.utf8_upper(drugs.field("lot")), r"[^\pL\pN]", "")
    kept = np.asarray(pc.match_substring_regex(lots, r"\d")) & is_product(drugs, product)
    coded = lots.filter(kept).dictionary_encode()
    return Lots(rows[kept], np.asarray(coded.indices, np.int64), coded.dictionary.to_pylist())


def recent_evidence(view: View, product: Watched) -> Ints:
    """The serious cases whose lots must be read, if one of them is fresh."""
    portfolio, rows = view.portfolio, product.rows
    kept = (portfolio.gravity[rows] >= SERIOUS) & ~product.baseline & ~portfolio.prompted(rows)
    if not (fresh := kept & product.fresh).any():
        return rows[:0]
    return np.asarray(rows[kept & (product.day > product.day[fresh].min() - _DAYS)])


def scan_lots(
    view: View, product: Watched, paged: Paged, serious: Lots, lots: Callable[[Ints], Lots]
) -> list[Candidate]:
    """`serious` is of the `recent_evidence`. The lots of other cases are read only if one has enough of it."""
    portfolio = view.portfolio
    fresh = np.unique(serious.lot[np.isin(serious.rows, product.rows[product.fresh], kind="table")])
    suspect = [serious.names[n] for n in fresh[np.bincount(serious.lot)[fresh] >= view.settings.min_cases]]
    if not suspect:
        return []
    timely = ~portfolio.prompted(product.rows)
    first = product.day[np.searchsorted(product.rows, serious.rows)].min()
    every = lots(product.rows[timely & (product.day >= first - _DAYS)])
    places = np.flatnonzero(timely & (portfolio.gravity[product.rows] >= SERIOUS))
    places = places[np.argsort(product.day[places], kind="stable")]
    volume = excess_test(view, product, places, view.reported(product.rows[places]))
    everyone, candidates = _by_band(portfolio, product.rows[timely]), []
    for lot in sorted(suspect):
        test = _LotTest(portfolio, everyone, every.cases(lot), volume)
        series = _series(portfolio, product, paged, lot, serious.cases(lot))
        if window := test(series).get(0):
            candidates.append(Candidate(product, series, window, test))
    return candidates


def _by_band(portfolio: Portfolio, rows: Ints) -> Ints:
    return tally((BANDS, GRAVITIES), portfolio.band[rows], portfolio.gravity[rows])


def _series(portfolio: Portfolio, product: Watched, paged: Paged, lot: str, rows: Ints) -> Series:
    places = np.searchsorted(product.rows, rows)
    places = places[np.argsort(product.day[places], kind="stable")]
    rows, none = product.rows[places], np.zeros(len(places), np.bool_)
    return Series(
        keys=[Key(portfolio.reactions.deaths, lot=lot)],
        picks=csr_array((1, len(portfolio.reactions)), dtype=np.bool_),
        grave=np.ones(1, np.bool_),
        peers=None,
        series=np.zeros(len(rows), np.int64),
        rows=rows,
        day=product.day[places],
        weight=np.ones(len(rows)),
        baseline=none,
        fresh=product.fresh[places],
        paged=paged.used(rows, portfolio.gravity, False),
        explained=none,
    )


@dataclass(frozen=True)
class _LotTest:
    """Are the lot's cases graver than the product's others, or more than the whole product usually has?"""

    portfolio: Portfolio
    # The product's cases by band and gravity, and the rows of the lot's.
    product: Ints
    lot: Ints
    volume: ExcessTest

    def __call__(self, series: Series) -> dict[int, Window]:
        rows, days, settings = series.rows[series.evidence], series.day[series.evidence], self.volume.settings
        if len(rows) < settings.min_cases or not (series.fresh & series.evidence).any():
            return {}
        start, end = int(days[0]), int(days[-1]) + 1
        tests = [self._graver(rows, series.rows, least) for least in (SERIOUS, FATAL)] + [self._more(rows, start, end)]
        p_value, expected = min(tests)
        ratio = len(tests) * p_value / float(self.volume.allowed(True))
        return (
            {0: Window(start, end, len(rows), expected, p_value, ratio, "lots")}
            if ratio <= settings.opening_margin
            else {}
        )

    def _graver(self, rows: Ints, recent: Ints, least: int) -> tuple[float, float]:
        band, gravity = self.portfolio.band, self.portfolio.gravity
        others = self.product - _by_band(self.portfolio, self.lot)
        lot = np.union1d(rows, np.setdiff1d(self.lot, recent, assume_unique=True))
        grave, cases = others[:, least:].sum(axis=1), others.sum(axis=1)
        overall = (grave.sum() + PRIOR_CASES) / (cases.sum() + 1)
        share = float(((grave + _LOT_LIKENESS * overall) / (cases + _LOT_LIKENESS))[band[lot]].mean())
        # A rare outcome varies between lots by a factor, and not by a share of all cases.
        likeness = min(_LOT_LIKENESS / min(2 * share, 1), cases.sum() + 1)
        observed = (gravity[rows] >= least).sum()
        if observed < max(self.volume.settings.min_cases, 1.5 * share * len(lot)):
            return 1, share * len(lot)
        return beta_binomial_tail(observed, len(lot), share, likeness), share * len(lot)

    def _more(self, rows: Ints, start: int, end: int) -> tuple[float, float]:
        exposure, settings = self.volume.exposure, self.volume.settings
        start = min(start, end - 7)
        since = max(start - 7 * settings.history_weeks, exposure.launched)
        before, now = exposure.between(np.array([since, start]), np.array([start, end])).sum(axis=1)
        if before < _LOT_LIKENESS / 3:
            return 1, now
        usual = max(before * (end - start) / max(int(exposure.calendar.covered(since, start)), 1), now - len(rows))
        found = tail(np.array([len(rows)], np.float64), np.array([usual]), np.array([before]), 1 / 4)
        return float(found[0]), usual
