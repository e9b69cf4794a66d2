"""Versions of cases from the change log, as the runs saw them."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.sentinel.calendar import UNDATED, Calendar, day_number, day_numbers
from pharos.agents.sentinel.prompted import PROMPTED_COLUMNS, prompted
from pharos.agents.sentinel.subjects import weights
from pharos.agents.sentinel.totals import ONE_CASE
from pharos.common.arrays import Ints, Mask, firsts, lasts, list_items, unique
from pharos.records.cases.categories import age_band, seriousness
from pharos.records.watch import Watch

COLUMNS = (
    *("case_id", "position", "withdrawn", "complete", "latest_date", "terms", "suspect_drugs", "serious", "outcomes"),
    *("age_years", "drugs.name", "drugs.ingredients", "drugs.lot", *PROMPTED_COLUMNS),
)
NON_SERIOUS, SERIOUS, FATAL = range(3)


def gravity_of(cases: pa.Table) -> Ints:
    kinds = seriousness(cases["outcomes"].combine_chunks(), cases["serious"].combine_chunks())
    return FATAL - np.asarray(kinds.indices, np.int64)


class Runs:
    """A watch's checkpoints and products as arrays. Products are numbered from 1, in the order of `keys`."""

    def __init__(self, watch: Watch) -> None:
        self.checkpoints = watch.checkpoints
        self.last = len(watch.checkpoints) - 1
        self.positions = np.array([each.position for each in watch.checkpoints])
        cutoffs = np.array([day_number(each.cutoff) for each in watch.checkpoints])
        # The days that each run added. One that moved no cut-off has the day after it.
        self.since = np.concatenate([[UNDATED + 1], cutoffs[:-1] + 1])
        self.until = np.maximum(cutoffs, self.since)
        self.keys = sorted(watch.products)
        self.products = [watch.products[key] for key in self.keys]
        # By product: the first day that no baseline covers. A cut-off can move back, as when dates first come.
        self.watched_from = (
            np.minimum.accumulate(cutoffs[::-1])[::-1][[0, *(max(each.since - 1, 0) for each in self.products)]] + 1
        )

    def up_to(self, run: int) -> "Runs":
        earlier = copy(self)
        earlier.last = run
        return earlier

    def calendar(self, run: int) -> Calendar:
        return Calendar(self.checkpoints[run].coverage, self.checkpoints[run].cutoff)


class Membership(NamedTuple):
    """Which rows are of which products, and since which run each has been in view."""

    row: Ints
    product: Ints
    in_view: Ints


class ProductNames:
    """The stored names of all watched products, for telling many cases apart at once."""

    def __init__(self, runs: Runs) -> None:
        by_column: dict[str, list[tuple[str, int, int, bool]]] = {}
        for number, product in enumerate(runs.products, 1):
            for column, names in (product.names or {}).items():
                counts = column == product.column
                by_column.setdefault(column, []).extend((name, number, run, counts) for name, run in names.items())
        self._columns = {}
        for column, rows in by_column.items():
            if rows:
                values, *facts = zip(*sorted(rows), strict=True)
                coded = pa.array(values).dictionary_encode()
                self._columns[column] = coded.dictionary, np.bincount(coded.indices), np.array(facts, np.int64)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def members(self, lists: dict[str, pa.ListArray]) -> Membership:
        """A name in a column that once picked the product's cases says only since when a case has been in view."""
        found = [np.empty((4, 0), np.int64)]
        for column, (names, sizes, facts) in self._columns.items():
            places = pc.index_in(lists[column].flatten(), names)
            rows = np.asarray(lists[column].value_parent_indices().filter(places.is_valid()))
            item, found_at = list_items(sizes, np.asarray(places.drop_null()))
            found.append(np.vstack([rows[item], facts[:, found_at]]))
        together = np.hstack(found)
        row, product, run, counts = together[:, np.lexsort(together[2::-1])]
        starts = np.flatnonzero(firsts(row, product))
        starts = starts[np.maximum.reduceat(counts, starts) > 0]
        return Membership(row[starts], product[starts], run[starts])


class Versions:
    """Of each case, the last version that each run saw. One that came and went between two runs was never shown.

    The arrays go by the rows of `table`, which are in the order of their cases and then of the log.
    """

    def __init__(self, table: pa.Table, runs: Runs, done: int) -> None:
        """`table` has every version of its cases. `done` is the last run whose changes are counted already, or -1."""
        self._runs = runs
        case = np.asarray(table["case_id"].combine_chunks().dictionary_encode().indices, np.int64)
        position = np.asarray(table["position"])
        order = np.lexsort((position, case))
        run = runs.positions.searchsorted(position[order])
        order, run = order[run <= runs.last], run[run <= runs.last]
        shown = lasts(case[order], run)
        self.table, self.case, self.run = table.take(order[shown]).combine_chunks(), case[order[shown]], run[shown]
        self.is_first, self.is_last = firsts(self.case), lasts(self.case)
        counted = (self.run <= done) & (self.is_last | (np.roll(self.run, -1) > done))
        # 1 for a version that enters the totals, and -1 for the one that it replaces there.
        self.sign: Ints = self.is_last.astype(np.int64) - counted
        self.live: Mask = ~np.asarray(self.column("withdrawn"))
        self.complete: Mask = np.asarray(self.column("complete"))
        self.received, self.latest = (day_numbers(self.column(name)) for name in ("report_date", "latest_date"))
        self.gravity: Ints = gravity_of(self.table)
        self.day, self.history, self.baseline = self._dated()

    def __len__(self) -> int:
        return len(self.case)

    def column(self, name: str) -> pa.Array:
        column = self.table[name]
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

    @cached_property
    def band(self) -> Ints:
        return np.asarray(age_band(self.column("age_years")).indices, np.int64)

    @cached_property
    def prompted(self) -> Mask:
        return np.asarray(np.logical_or(*prompted(self.table).values()))

    @cached_property
    def weight(self) -> Ints:
        return np.asarray(np.ceil(ONE_CASE * weights(self.table)), np.int64)

    def _dated(self) -> tuple[Ints, Mask, Mask]:
        """The day of each version's news, whether it is history, and whether it is in a baseline.

        History is never evidence for a page: a baseline, or a case from days that the source does not cover. A baseline
        is not noticed either.

        News is dated by its receipt. If an earlier run had covered that day, it is dated by the run that saw it.
        """
        runs, received = self._runs, self.received
        since, until = runs.since[self.run], runs.until[self.run]
        stated = np.where(self.is_first, received, self.latest)
        history, baseline = self.run == 0, self.run == 0
        past = self.is_first & (received < since) & (received != UNDATED) & ~history
        for run in unique(self.run[past]).tolist():
            rows = np.flatnonzero(past & (self.run == run))
            calendars = runs.calendar(run - 1), runs.calendar(run)
            was, now = (each.covered(received[rows], received[rows] + 1) > 0 for each in calendars)
            baseline[rows] = ~was & now & runs.checkpoints[run].older_history
            history[rows] = baseline[rows] | (~was & ~now) | runs.checkpoints[run].before_log
        timely = (stated >= since) & (stated <= until)
        return np.where(history, np.minimum(received, until), np.where(timely, stated, until)), history, baseline
