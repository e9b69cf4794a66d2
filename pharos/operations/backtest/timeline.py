"""A source's change log in memory, renumbered so that each version arrives on the day on which it was received."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst import explanations
from pharos.agents.analyst.lookups import Lookups
from pharos.agents.sentinel.calendar import UNDATED, day_number, day_numbers
from pharos.common.arrays import Ints, ranges
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.source import Source
from pharos.store.dataset import Dataset

_READ_BY_ANALYST = (*explanations.COLUMNS, "sender", "country")
_BATCH = 100_000


class Timeline(Lookups):
    """A position here is the index of a cut-off. Queries answer as of the last one passed to `move_to`."""

    def __init__(self, home: Home, dataset: Dataset, columns: Sequence[str], cutoffs: Sequence[date]) -> None:
        super().__init__(home, dataset)
        logged = replace(dataset.everything, scope="log")
        table = pa.concat_tables(
            dataset.batches(logged, list(dict.fromkeys([*columns, *_READ_BY_ANALYST, "revision"])))
        )
        cases = table["case_id"].combine_chunks().dictionary_encode()
        order = np.lexsort([np.asarray(each) for each in (table["revision"], table["position"], cases.indices)])
        table, self._case = table.take(order).combine_chunks(), np.asarray(cases.indices, np.int64)[order]
        steps = np.searchsorted([day_number(day) for day in cutoffs], _arrival_days(table, dataset.source))
        # A version cannot come before the one that it replaces.
        self._step = np.maximum.accumulate(self._case << 32 | steps) & 0xFFFFFFFF
        self._table = table.set_column(table.column_names.index("position"), "position", pa.array(self._step))
        self._current: dict[str, int] = {}

    def move_to(self, step: int) -> list[pa.Table]:
        """Every version so far of the cases that this step changes, in batches."""
        rows = np.flatnonzero(self._step == step)
        self._current.update(zip(self._table["case_id"].take(rows).to_pylist(), rows.tolist(), strict=True))
        changed = np.unique(self._case[rows])
        batches = (changed[at : at + _BATCH] for at in range(0, len(changed), _BATCH))
        return [self._table.take(self._versions_of(cases)) for cases in batches]

    def read(self, ids: Sequence[str], columns: Sequence[str]) -> pa.Table:
        names = dict.fromkeys(column.partition(".")[0] for column in columns)
        return self._table.select(list(names)).take(np.array([self._current[id] for id in ids], np.int64))

    def count(self, *conditions: AnyOf) -> int:
        """The complete cases that meet all of these conditions on lists."""
        kept, current = np.zeros(len(self._table), np.bool_), np.fromiter(self._current.values(), np.int64)
        kept[current] = np.asarray(self._table["complete"])[current]
        for condition in conditions:
            lists = self._table[condition.column]
            held = pc.is_in(pc.list_flatten(lists), pa.array(condition.values, pa.string()))
            kept &= np.bincount(pc.list_parent_indices(lists).filter(held), minlength=len(kept)) > 0
        return int(kept.sum())

    def _versions_of(self, cases: Ints) -> Ints:
        """The rows of all versions of these cases. The table is sorted by case."""
        first, end = self._case.searchsorted(cases), self._case.searchsorted(cases, "right")
        return ranges(first, end - first)[1]


def _arrival_days(table: pa.Table, source: Source) -> Ints:
    """The day on which each version arrived, within its extract's days. An undated one arrives on the last."""
    starts, ends = np.zeros((2, source.position + 1), np.int64)
    latest = source.coverage[0].start
    for extract in source.extracts:
        latest = extract.periods[-1].end if extract.periods else latest
        starts[extract.position] = day_number(extract.periods[0].start if extract.periods else latest)
        ends[extract.position] = day_number(latest)
    position, received = (
        np.asarray(table["position"]),
        day_numbers(pc.coalesce(table["latest_date"], table["report_date"])),
    )
    return np.where(received == UNDATED, ends[position], received.clip(starts[position], ends[position]))
