"""A whole source in memory, as each of a series of runs would have known it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst.findings import Finding
from pharos.agents.analyst.paging import Label
from pharos.agents.detection import detect, read_lots
from pharos.agents.loading import mentions_in, narrated_serious, portfolio_columns, reactions_of, read_rows
from pharos.agents.sentinel.arrivals import Known, Night, arrivals
from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import UNDATED, Calendar, Ints, Mask, day_number, quarter_numbers
from pharos.agents.sentinel.lots import Lots
from pharos.agents.sentinel.portfolio import Portfolio
from pharos.agents.sentinel.scan import View
from pharos.agents.sentinel.told import Paged, PagedCases, Watched
from pharos.operations.backtest.versions import Versions
from pharos.settings import Settings
from pharos.store.dataset import Dataset


class History:
    def __init__(self, dataset: Dataset, versions: Versions, settings: Settings) -> None:
        self._dataset, self._settings = dataset, settings
        names = {product.key: dataset.product(product) for product in settings.products}
        table = dataset.find(replace(dataset.everything, scope="live"), portfolio_columns(dataset, names))
        self._portfolio = portfolio = Portfolio(table, names, reactions_of(dataset))
        narrated = dataset.find(narrated_serious(dataset.everything), ["case_id", "narrative"])
        self._mentions = mentions_in(portfolio, narrated)
        places = np.asarray(pc.index_in(table["case_id"], versions.ids))
        self._case, self._first, self._last = versions.case[places], versions.first[places], versions.last[places]
        self._quarters = np.unique(quarter_numbers(portfolio.received[portfolio.received != UNDATED]))
        self._watched = np.unique(np.concatenate(list(portfolio.rows.values())))
        # Each product's versions, as places in what is known of its cases.
        self._cases = {
            name: np.unique(self._case[rows], return_inverse=True)[1] for name, rows in portfolio.rows.items()
        }
        self._details = cache(lambda columns: read_rows(dataset, portfolio, self._watched, columns).combine_chunks())
        self._lots = read_lots(portfolio, self._read, portfolio.rows)

    def replay(self, cutoffs: Sequence[date], label: Label) -> Iterator[tuple[View, list[Finding]]]:
        """A run at each cut-off, of which the first is the baseline, with the findings that page."""
        portfolio, source, settings = self._portfolio, self._dataset.source, self._settings
        known = {name: Known.none(len(rows)) for name, rows in portfolio.rows.items()}
        coverage, before = source.coverage, Calendar([], date.min)
        watched_from: dict[str, int] = {}
        pages: list[tuple[Finding, Ints, Ints]] = []
        background = self._count(np.zeros(len(portfolio), np.bool_))
        for cutoff in cutoffs:
            night, day = Night(before, Calendar(coverage, cutoff)), day_number(cutoff)
            current, was = self._current(day), self._current(before.cutoff)
            background = background.plus(self._count(current & ~was)).plus(self._count(was & ~current), -1)
            products = {name: self._watch(name, current, was, known[name], night, watched_from) for name in known}
            uncoded = self._mentions.uncoded(background, current)
            view = View(portfolio, products, background, uncoded, night.now, source.background, settings.detection)
            earlier = (PagedCases(rows, gravity, view.is_final(page.reaction)) for page, rows, gravity in pages)
            found = [
                each
                for each in detect(view, Paged.none(len(portfolio)).plus(earlier), self._read, self._lots_of, label)
                if each.pages
            ]
            pages += [(page, *self._all_versions(page.rows)) for page in found]
            before = night.now
            yield view, found

    def _current(self, day: int) -> Mask:
        return np.asarray((self._first <= day) & (day < self._last))

    def _count(self, versions: Mask) -> Background:
        rows = np.flatnonzero(versions & self._portfolio.complete)
        return Background.of(self._portfolio, rows, self._portfolio.coded[rows], self._quarters)

    def _watch(
        self, name: str, current: Mask, was: Mask, known: Known, night: Night, watched_from: dict[str, int]
    ) -> Watched:
        """Adds tonight to `known` and `watched_from`."""
        rows = self._portfolio.rows[name]
        rows, cases = rows[current[rows]], self._cases[name][current[rows]]
        earlier = known.take(cases)
        tonight = arrivals(self._portfolio, rows, earlier, ~was[rows], night, watched_from.get(name))
        for column, values in zip(known, tonight.known, strict=True):
            column[cases] = values
        watched_from[name] = tonight.watched_from
        return tonight.watched(name, self._portfolio, self._settings.product(name).launched)

    def _all_versions(self, rows: Ints) -> tuple[Ints, Ints]:
        """Every version of these cases, with the gravity of the one that was paged."""
        gravity = dict(zip(self._case[rows].tolist(), self._portfolio.gravity[rows].tolist(), strict=True))
        versions = np.flatnonzero(np.isin(self._case, self._case[rows]))
        return versions, np.array([gravity[case] for case in self._case[versions].tolist()])

    def _lots_of(self, rows: Mapping[str, Ints]) -> dict[str, Lots]:
        return {name: self._lots[name].among(own) for name, own in rows.items()}

    def _read(self, rows: Ints, columns: Sequence[str]) -> pa.Table:
        return self._details(tuple(columns)).take(np.searchsorted(self._watched, rows))
