"""Rows that belong to the same case."""

from collections.abc import Sequence
from copy import copy

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.derive import Mask, Rows, gathered
from pharos.sources.lists import Columns, holds


class Groups:
    """Cases are numbered in the order of their first rows. Each method gives a value for each case."""

    def __init__(self, ids: pa.Array) -> None:
        coded = ids.dictionary_encode()
        self.ids, self.size = coded.dictionary, len(coded.dictionary)
        self.of_row: Rows = np.asarray(coded.indices, np.int64)

    def taking(self, rows: Rows) -> "Groups":
        """The same cases, with these rows."""
        some = copy(self)
        some.of_row = self.of_row[rows]
        return some

    def places(self, ids: pa.Array) -> Rows:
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

    def highest(self, numbers: Rows) -> Rows:
        highest = np.full(self.size, np.iinfo(np.int64).min)
        np.maximum.at(highest, self.of_row, numbers)
        return highest

    def span(self, days: pa.Array) -> tuple[pa.Array, pa.Array]:
        """The earliest and the latest."""
        spans = pa.table({"case": self.of_row, "day": days}).group_by("case", use_threads=False)
        found = spans.aggregate([("day", "min"), ("day", "max")]).sort_by("case")
        return found["day_min"].combine_chunks(), found["day_max"].combine_chunks()

    def joined(self, texts: pa.Array, between: str) -> pa.Array:
        """The distinct texts, in order."""
        if len(texts) == self.size:
            return self.first(texts)
        rows, found = distinct(pa.table({"case": self.of_row, "text": texts}).drop_null())
        whole = pc.binary_join(gathered(rows, found["text"], self.size), between)
        return pc.if_else(pc.equal(whole, ""), None, whole)


def distinct(table: pa.Table, highest: Sequence[str] = ()) -> tuple[Rows, Columns]:
    """The rows without repeats, by their column `case` and then in order: each one's case, and its columns.

    Rows that differ only in the columns `highest` are one, with the highest value in each.
    """
    given = [name for name in table.column_names if table[name].null_count < len(table)] or ["case"]
    keys, merged = [name for name in given if name not in highest], [name for name in given if name in highest]
    numbered = table.select(given).append_column("at", [np.arange(len(table))])
    first = numbered.group_by(keys, use_threads=False).aggregate([("at", "min"), *((name, "max") for name in merged)])
    first = first.take(np.lexsort((first["at_min"].to_numpy(), first["case"].to_numpy())))
    kept = table.take(first["at_min"])
    columns = {name: kept[name] for name in kept.column_names} | {name: first[f"{name}_max"] for name in merged}
    return kept["case"].to_numpy(), {name: column.combine_chunks() for name, column in columns.items()}
