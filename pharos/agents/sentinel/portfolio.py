"""The cases that SENTINEL works on, with the few facts that are needed of every one. A case is its row here."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.agents.sentinel.calendar import UNDATED, Ints, Mask, day_numbers
from pharos.agents.sentinel.reactions import Reactions
from pharos.records.cases.selection import AGE_EDGES, AnyOf

COLUMNS = (
    *("case_id", "extract", "report_date", "complete", "terms", "suspect_drugs", "serious", "outcomes", "reporter"),
    *("country", "sex", "age_years", "age_group"),
)
LATENESS_COLUMNS = ("event_date", "therapies.end")
"""With these, late reports are told from timely ones."""
BANDS = len(AGE_EDGES) + 1
"""The last is for an unknown age."""
NON_SERIOUS, SERIOUS, FATAL = range(3)

LATE_DAYS = 365
# A guess: a case stands for at most this many pairs of a suspect drug and a term, and is shared out among more.
_PAIRS_A_CASE = 60


class Portfolio:
    def __init__(self, table: pa.Table, products: Mapping[str, AnyOf], reactions: Reactions) -> None:
        """`table` holds the products' live cases, newest first, and may hold others."""
        self.table = table = table.combine_chunks()
        self.names, self.reactions = products, reactions
        self._objects: dict[str, NDArray[Any]] = {}
        self.received = day_numbers(table["report_date"])
        self.complete: Mask = np.asarray(table["complete"])
        died = np.bincount(_holding(table["outcomes"], ["DE"])[0], minlength=len(table)) > 0
        self.gravity: Ints = np.where(died, FATAL, np.asarray(table["serious"].fill_null(True), np.int64))
        ages = np.asarray(table["age_years"].fill_null(np.nan))
        self.band: Ints = np.where(ages >= 0, np.searchsorted(AGE_EDGES, ages, "right") - 1, BANDS - 1)
        self.from_lawyer: Mask = np.asarray(pc.equal(table["reporter"], "LW").fill_null(False))
        self.lag = _lag(table, self.received)
        self.suspects: Ints = np.asarray(pc.list_value_length(table["suspect_drugs"]), np.int64)
        pairs = self.suspects * np.asarray(pc.list_value_length(table["terms"]))
        self.weight = np.minimum(_PAIRS_A_CASE / np.maximum(pairs, 1), 1)
        # Cases by reactions.
        self.coded = reactions.of_cases(table["terms"], died)
        self.rows = _rows_of(table, products)

    def __len__(self) -> int:
        return len(self.table)

    def prompted(self, rows: Ints) -> Mask:
        """Reports that a lawsuit or publicity brought in, and not the event."""
        return self.from_lawyer[rows] | (self.lag[rows] > LATE_DAYS)

    def values(self, column: str, rows: Ints) -> list[Any]:
        if column not in self._objects:
            self._objects[column] = objects(self.table[column])
        return list(self._objects[column][rows].tolist())

    def places(self, ids: pa.Array | pa.ChunkedArray) -> Ints:
        """The row of each case, or -1 where it is not here."""
        return np.asarray(pc.index_in(ids, self.table["case_id"]).fill_null(-1), np.int64)

    def ids(self, rows: Ints) -> list[str]:
        return list(self.table["case_id"].take(rows).to_pylist())

    def digest(self, rows: Ints) -> str:
        """Changes when these cases, or the versions of them, do."""
        return hashlib.sha256("\n".join(self.ids(rows) + self.values("extract", rows)).encode()).hexdigest()[:16]


def objects(column: pa.ChunkedArray) -> NDArray[Any]:
    """As Python objects, of which equal values share one."""
    coded = pc.dictionary_encode(column.combine_chunks(), "encode")
    return np.asarray(np.array(coded.dictionary.to_pylist(), object)[np.asarray(coded.indices)])


def _holding(lists: pa.ChunkedArray, values: list[str]) -> tuple[Ints, Ints]:
    """For each item that is one of the values: its row, and which value it is."""
    places = pc.index_in(pc.list_flatten(lists), pa.array(values, pa.string()))
    rows = pc.list_parent_indices(lists).filter(places.is_valid())
    return np.asarray(rows, np.int64), np.asarray(places.drop_null(), np.int64)


def _rows_of(table: pa.Table, products: Mapping[str, AnyOf]) -> dict[str, Ints]:
    found = {}
    for column in {names.column for names in products.values()}:
        alike = {product: names.values for product, names in products.items() if names.column == column}
        place = {value: n for n, value in enumerate({value for values in alike.values() for value in values})}
        rows, places = _holding(table[column], list(place))
        for product, values in alike.items():
            found[product] = np.unique(rows[np.isin(places, [place[value] for value in values])])
    return {product: found[product] for product in products}


def _lag(table: pa.Table, received: Ints) -> Ints:
    """Days from the event to receipt or, with no date for the event, from the end of all therapy. Else -1."""
    if "event_date" not in table.column_names:
        return np.full(len(table), -1)
    ends, cases = (
        pc.struct_field(pc.list_flatten(table["therapies"]), "end"),
        pc.list_parent_indices(table["therapies"]),
    )
    ended = np.full(len(table), UNDATED)
    np.maximum.at(ended, np.asarray(cases), np.where((days := _latest_days(ends)) == UNDATED, -UNDATED, days))
    event = np.where((days := _latest_days(table["event_date"])) == UNDATED, ended, days)
    return np.where(event == UNDATED, -1, np.maximum(received - event, -1))


def _latest_days(dates: pa.ChunkedArray) -> Ints:
    """About the last day that a whole or partial date can mean."""
    whole = pc.binary_join_element_wise(dates, pc.if_else(pc.equal(pc.binary_length(dates), 4), "-12-28", "-28"), "")
    parsed = pc.strptime(pc.utf8_slice_codeunits(whole, 0, len("2024-03-09")), "%Y-%m-%d", "s", error_is_null=True)
    return day_numbers(parsed.cast(pa.date32()))
