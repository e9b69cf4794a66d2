"""A flat column as arrays of numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Mask, Numbers, holds
from pharos.records.cases.categories import WORKED_OUT

Columns = Callable[[str], pa.Array]
"""Gives a stored column of some cases by its name."""
INDICATIONS = "indications.terms"
"""The column that lists each case's indications, without repeats."""
# Up to so many are compared one by one, which is quicker than looking each item up.
_FEW_CODES = 8


class CaseValues(NamedTuple):
    """Each value of each case, in the order of the cases."""

    rows: Numbers
    codes: Numbers
    values: pa.Array


def coded(columns: Columns, name: str, rows: Numbers | None = None) -> pa.Array:
    """A column of text or of lists of text, a category or a period: of these rows, or else of all."""
    work_out, stored = WORKED_OUT.get(name, (encoded, (INDICATIONS if name == "indications.term" else name,)))
    return work_out(*(columns(each) if rows is None else columns(each).take(rows) for each in stored))


def encoded(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        if pa.types.is_dictionary(column.type.value_type):
            return column
        return pa.ListArray.from_arrays(column.offsets, column.values.dictionary_encode())
    if pa.types.is_boolean(column.type):
        return column.dictionary_encode().cast(pa.dictionary(pa.int32(), pa.string()))
    return column.dictionary_encode() if pa.types.is_string(column.type) else column


def entries(column: pa.Array) -> CaseValues:
    rows = np.arange(len(column), dtype=np.int32)
    if pa.types.is_list(column.type):
        rows, column = np.repeat(rows, np.diff(np.asarray(column.offsets))), column.flatten()
    codes = column.indices
    if codes.null_count:
        rows, codes = rows[np.asarray(codes.is_valid())], codes.drop_null()
    return CaseValues(rows, np.asarray(codes), column.dictionary)


def _places(dictionary: pa.Array, values: pa.Array) -> Numbers:
    """Those of its entries that are among the values."""
    # Comparing with one value is much quicker than hashing.
    return np.flatnonzero(holds(pc.equal(dictionary, values[0]) if len(values) == 1 else pc.is_in(dictionary, values)))


def holding(items: pa.DictionaryArray, values: pa.Array) -> Mask:
    """Which of the items are among the values."""
    wanted = _places(items.dictionary, values)
    codes = np.asarray(items.indices.fill_null(-1) if items.null_count else items.indices)
    if len(wanted) > _FEW_CODES:
        table = np.zeros(len(items.dictionary) + 1, np.bool_)
        table[wanted] = True
        return table.take(codes)
    found = np.zeros(len(codes), np.bool_)
    for code in wanted.tolist():
        found |= codes == code
    return found
