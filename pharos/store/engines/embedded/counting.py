"""Counts as products of sparse matrices: (cases by drugs), transposed, times (cases by terms) is the pair counts."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pharos.records.cases.columns import count_schema
from pharos.records.cases.selection import Dimension, Sets, dimension_name
from pharos.store.engines.embedded.blocks import Block, coded


class _Cells(NamedTuple):
    # A row for each cell, with its value in each dimension.
    keys: pa.Table
    # Cases by cells.
    matrix: csr_array


def count(block: Block, rows: NDArray[np.intp], by: Sequence[Dimension]) -> pa.Table:
    if not by:
        return pa.table({"cases": [len(rows)]})
    # Crossing is the dearer step, so the dimension with the most values is left to the product.
    *others, last = sorted((_cells(block, rows, dimension) for dimension in by), key=lambda cells: len(cells.keys))
    if others:
        first = reduce(_crossed, others)
        counts = (first.matrix.T.tocsr().astype(np.int32, copy=False) @ last.matrix).tocoo()
        keys, cases = _beside(first.keys.take(counts.row), last.keys.take(counts.col)), counts.data
    else:
        cases = np.bincount(last.matrix.indices, minlength=len(last.keys))
        keys, cases = last.keys.filter(cases > 0), cases[cases > 0]
    schema = count_schema(by)
    return keys.append_column("cases", pa.array(cases)).select(schema.names).cast(schema)


def added(counts: pa.Table, more: pa.Table) -> pa.Table:
    sums = pa.concat_tables([counts, more]).group_by(counts.column_names[:-1]).aggregate([("cases", "sum")])
    return sums.rename_columns(counts.column_names)


def _cells(block: Block, rows: NDArray[np.intp], dimension: Dimension) -> _Cells:
    if not isinstance(dimension, Sets):
        values, matrix = coded(block, dimension)
        return _Cells(pa.table({dimension: values}), matrix[rows])
    members = list(dimension.members.values())
    parts = []
    for column in {member.column for member in members}:
        values, matrix = coded(block, column)
        held = [member.values if member.column == column else () for member in members]
        named = pa.table(
            {
                "value": pa.array([value for some in held for value in some], pa.string()),
                "set": np.repeat(np.arange(len(held), dtype=np.int32), list(map(len, held))),
            }
        )
        found = pa.table({"value": values, "place": np.arange(len(values), dtype=np.int32)}).join(
            named, "value", join_type="inner"
        )
        entries = (np.ones(len(found), np.bool_), (np.asarray(found["place"]), np.asarray(found["set"])))
        # Being boolean, the product has a case once in a set, however many of its values are.
        parts.append(matrix[rows] @ csr_array(entries, (len(values), len(members))))
    names = pa.table({dimension_name(dimension): pa.array(dimension.members, pa.string())})
    return _Cells(names, sum(parts[1:], parts[0]) if parts else csr_array((len(rows), 0), dtype=np.bool_))


def _crossed(left: _Cells, right: _Cells) -> _Cells:
    """A cell for each two that share a case."""
    cases, width = left.matrix.shape[0], max(len(right.keys), 1)
    spread = right.matrix[np.repeat(np.arange(cases), np.diff(left.matrix.indptr))]
    both = np.repeat(left.matrix.indices.astype(np.int64), np.diff(spread.indptr)) * width + spread.indices
    cells = pa.array(both).dictionary_encode()
    in_left, in_right = np.divmod(np.asarray(cells.dictionary), width)
    entries = (spread.data, np.asarray(cells.indices), spread.indptr[left.matrix.indptr])
    keys = _beside(left.keys.take(in_left), right.keys.take(in_right))
    return _Cells(keys, csr_array(entries, (cases, len(keys))))


def _beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table([*left.columns, *right.columns], [*left.column_names, *right.column_names])
