"""Rows that belong to the same case."""

from collections.abc import Sequence
from copy import copy

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Ints, Mask, firsts, holds
from pharos.records.cases.derive import gathered
from pharos.sources.lists import Columns


class Groups:
    """Cases are numbered in the order of their first rows. Each method gives a value for each case."""

    def __init__(self, ids: pa.Array) -> None:
        coded = ids.dictionary_encode()
        self.ids, self.size = coded.dictionary, len(coded.dictionary)
        self.of_row: Ints = np.asarray(coded.indices, np.int64)

    def taking(self, rows: Ints) -> "Groups":
        """The same cases, with these rows."""
        some = copy(self)
        some.of_row = self.of_row[rows]
        return some

    def places(self, ids: pa.Array) -> Ints:
        return np.asarray(pc.index_in(ids, self.ids), np.int64)

    def first(self, column: pa.Array) -> pa.Array:
        """The first value that is not null."""
        if len(column) == self.size and (np.diff(self.of_row) > 0).all():
            return column
        rows, first = np.flatnonzero(holds(column.is_valid())), np.full(self.size, len(column))
        np.minimum.at(first, self.of_row[rows], rows)
        return column.take(pa.array(first, mask=first == len(column)))

    def any(self, test: Mask) -> Mask:
        return np.bincount(self.of_row[test], minlength=self.size) > 0

    def highest(self, numbers: Ints) -> Ints:
        highest = np.full(self.size, np.iinfo(np.int64).min)
        np.maximum.at(highest, self.of_row, numbers)
        return highest

    def span(self, days: pa.Array) -> tuple[pa.Array, pa.Array]:
        """The earliest and the latest."""
        rows = np.flatnonzero(holds(days.is_valid()))
        dated, numbers = self.taking(rows), np.asarray(days.take(rows).cast(pa.int32()), np.int64)
        undated = np.bincount(dated.of_row, minlength=self.size) == 0
        first, last = (
            pa.array(each.astype(np.int32), pa.date32(), mask=undated)
            for each in (-dated.highest(-numbers), dated.highest(numbers))
        )
        return first, last

    def joined(self, texts: pa.Array, between: str) -> pa.Array:
        """The distinct texts, in order."""
        if len(texts) == self.size:
            return self.first(texts)
        rows, found = distinct(pa.table({"case": self.of_row, "text": texts}).drop_null())
        whole = pc.binary_join(gathered(rows, found["text"], self.size), between)
        return pc.if_else(pc.equal(whole, ""), None, whole)


def distinct(table: pa.Table, highest: Sequence[str] = ()) -> tuple[Ints, Columns]:
    """The rows without repeats, by their column `case` and then in order: each one's case, and its columns.

    Rows that differ only in the columns `highest` are one, with the highest value in each.
    """
    size = len(table)
    given = {name: table[name].combine_chunks() for name in table.column_names if table[name].null_count < size}
    keys = cases = np.asarray(table["case"], np.int64)
    for name in (name for name in given if name not in ("case", *highest)):
        coded = given[name].dictionary_encode()
        width = len(coded.dictionary) + 1
        if int(keys.max()) * width >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * width + np.asarray(coded.indices.fill_null(width - 1))
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(firsts(keys[order]))
    in_order = np.argsort(cases[order[starts]] << 32 | order[starts], kind="stable")
    kept = order[starts[in_order]]
    columns = {field.name: pa.nulls(len(kept), field.type) for field in table.schema}
    columns |= {name: column.take(kept) for name, column in given.items()}
    for name in given.keys() & set(highest):
        values = given[name].unique().sort(null_placement="at_start")
        ranks = np.asarray(pc.index_in(given[name], values))
        columns[name] = values.take(np.maximum.reduceat(ranks[order], starts)[in_order])
    return cases[kept], columns
