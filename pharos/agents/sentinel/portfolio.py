"""The watched products' cases, with the few facts that are needed of every one."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import OUTSIDE, Ints, Mask
from pharos.records.cases.selection import AnyOf, Selection
from pharos.store.dataset import Dataset

_COLUMNS = (
    "case_id",
    "extract",
    "report_date",
    "terms",
    "serious",
    "outcomes",
    "reporter",
    "country",
    "sex",
    "age_group",
)


class ProductCases:
    """One product's cases, newest first. Everywhere in detection, a case is its row here."""

    def __init__(self, name: str, names: AnyOf, table: pa.Table, background: Background) -> None:
        self.name = name
        self.names = names
        self.table = table.combine_chunks()
        self.background = background
        self._values: dict[str, NDArray[Any]] = {}
        self.day = background.calendar.days(table["report_date"])
        self.week = np.where(self.day == OUTSIDE, OUTSIDE, self.day // 7)
        self.died = _holding(table["outcomes"], ["DE"])
        self.serious: Mask = np.asarray(table["serious"].fill_null(True)) | self.died
        self.from_lawyer = self.having("reporter", "LW")
        terms = self.table["terms"]
        by_term = csr_array(
            (
                np.ones(len(pc.list_flatten(terms)), np.bool_),
                (background.places(pc.list_flatten(terms)), np.asarray(pc.list_parent_indices(terms))),
            ),
            (len(background.stored_terms), len(table)),
        )
        # Reactions by cases. Being boolean, it counts a case once in a group.
        self.by_reaction = background.membership @ by_term
        self.by_reaction.sort_indices()

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def counts(self) -> Ints:
        """The cases of each reaction."""
        return np.asarray(np.diff(self.by_reaction.indptr), np.int64)

    @cached_property
    def terms(self) -> set[str]:
        return set(pc.unique(pc.list_flatten(self.table["terms"])).to_pylist())

    @cached_property
    def countries(self) -> Counter[str]:
        return Counter(filter(None, self.values("country", np.arange(len(self)))))

    def rows(self, reaction: int) -> Ints:
        start, end = self.by_reaction.indptr[reaction : reaction + 2]
        return np.asarray(self.by_reaction.indices[start:end], np.int64)

    def having(self, column: str, value: str) -> Mask:
        return np.asarray(pc.equal(self.table[column], value).fill_null(False))

    def values(self, column: str, rows: Ints) -> list[Any]:
        if column not in self._values:
            self._values[column] = objects(self.table[column])
        return list(self._values[column][rows].tolist())

    def digest(self, rows: Ints) -> str:
        """Changes when these cases, or the versions of them, do."""
        versions = "\n".join(self.values("case_id", rows) + self.values("extract", rows))
        return hashlib.sha256(versions.encode()).hexdigest()[:16]

    def per_week(self, rows: Ints | Mask) -> Ints:
        weeks = self.week[rows]
        return np.bincount(weeks[weeks != OUTSIDE], minlength=self.background.calendar.size)

    def weekly(self, found: csr_array, kept: Mask | bool = True) -> Ints:
        """The kept cases in each row of a matrix such as `by_reaction`, by week."""
        rows, size = found.shape[0], self.background.calendar.size
        weeks = np.where(kept, self.week, OUTSIDE)[found.indices]
        cells = np.repeat(np.arange(rows) * size, np.diff(found.indptr)) + weeks
        return np.bincount(cells[weeks != OUTSIDE], minlength=rows * size).reshape(rows, size)


def load_portfolio(
    dataset: Dataset, selection: Selection, products: Mapping[str, AnyOf], background: Background
) -> list[ProductCases]:
    found = dict(dataset.find_each(selection, products.values(), _COLUMNS))
    return [ProductCases(name, names, found[names], background) for name, names in products.items()]


def objects(column: pa.ChunkedArray) -> NDArray[Any]:
    """As Python objects, of which equal values share one."""
    coded = pc.dictionary_encode(column.combine_chunks(), "encode")
    return np.asarray(np.array(coded.dictionary.to_pylist(), object)[np.asarray(coded.indices)])


def _holding(lists: pa.ChunkedArray, values: list[str]) -> Mask:
    matches = pc.list_parent_indices(lists).filter(pc.is_in(pc.list_flatten(lists), pa.array(values)))
    return np.bincount(np.asarray(matches, np.int64), minlength=len(lists)) > 0
