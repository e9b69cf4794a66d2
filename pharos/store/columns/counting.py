"""Counting by any dimensions. Counts of cases that do not overlap add up, so each part is counted on its own."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Numbers, firsts, list_items, unique
from pharos.records.cases.columns import count_schema
from pharos.records.cases.selection import Dimension, Sets, dimension_name
from pharos.store.columns.coded import CaseValues, Columns, coded, entries

# Waiting parts are summed when they have this many cells, which bounds the memory.
_CELLS_HELD = 3_000_000


class CaseCounter:
    """Made once for a question, and then asked of each part of the cases. Its counts have their keys as codes."""

    def __init__(self, by: Sequence[Dimension]) -> None:
        self._by = [_Membership(each) if isinstance(each, Sets) else each for each in by]
        self._names = [*map(dimension_name, by), "cases"]

    def __call__(self, columns: Columns, rows: Numbers) -> pa.Table:
        if not self._by:
            return pa.table({"cases": [len(rows)]})
        dimensions = [
            each.entries(columns, rows) if isinstance(each, _Membership) else entries(coded(columns, each, rows))
            for each in self._by
        ]
        cases, codes = dimensions[0].rows, [dimensions[0].codes]
        for other in dimensions[1:]:
            left, right = list_items(np.bincount(other.rows, minlength=len(rows)), cases)
            cases, codes = cases[left], [*(each[left] for each in codes), other.codes[right]]
        return _tallied(codes, [each.values for each in dimensions], None, self._names)


class _Membership:
    def __init__(self, sets: Sets) -> None:
        self._names = pa.array(sets.members, pa.string())
        members: dict[str, list[tuple[str, int]]] = {}
        for number, member in enumerate(sets.members.values()):
            members.setdefault(member.column, []).extend((value, number) for value in member.values)
        # For each column: the values that are in any set, and each one's place among them with each of its sets.
        self._columns = {}
        for column, pairs in members.items():
            pairs.sort()
            values = pa.array([value for value, _ in pairs], pa.string()).dictionary_encode()
            self._columns[column] = (values, np.array([number for _, number in pairs], np.int64))

    def entries(self, columns: Columns, rows: Numbers) -> CaseValues:
        """A case is once in a set, however many of its values are."""
        width, found = max(len(self._names), 1), [np.empty(0, np.int64)]
        for column, (members, numbers) in self._columns.items():
            cases, codes, values = entries(coded(columns, column, rows))
            stranger = len(members.dictionary)
            places = np.asarray(pc.index_in(values, members.dictionary).fill_null(stranger))[codes]
            known = np.flatnonzero(places != stranger)
            left, right = list_items(np.bincount(members.indices, minlength=stranger), places[known])
            found.append(cases[known[left]].astype(np.int64) * width + numbers[right])
        cases, sets = np.divmod(unique(np.concatenate(found)), width)
        return CaseValues(cases, sets, self._names)


def summed(parts: Iterable[pa.Table]) -> pa.Table | None:
    """The sum of counts whose keys are codes, without the cells that come to nothing. None if no part has a cell."""
    waiting: list[pa.Table] = []
    for part in filter(len, parts):
        waiting.append(part)
        if sum(map(len, waiting[1:])) > _CELLS_HELD:
            waiting = [_sum(waiting)]
    return _sum(waiting) if len(waiting) > 1 else next(iter(waiting), None)


def negated(counts: pa.Table) -> pa.Table:
    return counts.set_column(counts.num_columns - 1, "cases", pc.negate(counts.columns[-1]))


def with_codes(counts: pa.Table) -> pa.Table:
    """From the shape of `CaseStore.count` to that of `CaseCounter`."""
    *keys, cases = (column.combine_chunks() for column in counts.columns)
    return pa.table([*(key.dictionary_encode() for key in keys), cases], counts.column_names)


def with_values(counts: pa.Table | None, by: Sequence[Dimension]) -> pa.Table:
    """From the shape of `CaseCounter` to that of `CaseStore.count`."""
    schema = count_schema(by)
    return pa.Table.from_pylist([] if by else [{"cases": 0}], schema) if counts is None else counts.cast(schema)


def _sum(parts: Sequence[pa.Table]) -> pa.Table:
    cases = np.concatenate([np.asarray(part.columns[-1]) for part in parts])
    if parts[0].num_columns == 1:
        return pa.table({"cases": [cases.sum()]})
    codes, values = [], []
    for place in range(parts[0].num_columns - 1):
        keys = [part.column(place).combine_chunks() for part in parts]
        together = pa.concat_arrays([key.dictionary for key in keys]).dictionary_encode()
        recodings = np.split(np.asarray(together.indices), np.cumsum([len(key.dictionary) for key in keys])[:-1])
        codes.append(np.concatenate([new[np.asarray(key.indices)] for new, key in zip(recodings, keys, strict=True)]))
        values.append(together.dictionary)
    return _tallied(codes, values, cases, parts[0].column_names)


def _tallied(codes: list[Numbers], values: list[pa.Array], weights: Numbers | None, names: list[str]) -> pa.Table:
    cells, cases = _tally(codes, [max(len(each), 1) for each in values], weights)
    keys = []
    for cell, known in zip(cells, values, strict=True):
        # Values that no cell uses would only slow the sum.
        used = np.bincount(cell, minlength=len(known)) > 0
        recoding = np.cumsum(used, dtype=np.int32) - 1
        keys.append(pa.DictionaryArray.from_arrays(recoding[cell], known.filter(used), safe=False))
    return pa.table([*keys, cases.astype(np.int64, copy=False)], names)


def _tally(codes: list[Numbers], sizes: list[int], weights: Numbers | None) -> tuple[Sequence[Numbers], Numbers]:
    """The distinct combinations of the codes, and how many there are of each or what their weights come to."""
    if prod(sizes) >= 2**63:
        distinct, places = np.unique(np.array(codes), axis=1, return_inverse=True)
        (kept,), sums = _tally([places.ravel()], [max(distinct.shape[1], 1)], weights)
        return list(distinct[:, kept]), sums
    keys = codes[0].astype(np.int64)
    for code, size in zip(codes[1:], sizes[1:], strict=True):
        keys *= size
        keys += code
    if prod(sizes) <= 2 * len(keys):
        sums = np.bincount(keys, weights).astype(np.int64, copy=False)
        keys = np.arange(len(sums))
    elif weights is None:
        keys, sums = np.unique(keys, return_counts=True)
    else:
        # A kept count is sorted already, which only the stable sort makes use of.
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(firsts(keys))
        keys, sums = keys[starts], np.add.reduceat(weights[order], starts)
    return np.unravel_index(keys[sums != 0], sizes), sums[sums != 0]
