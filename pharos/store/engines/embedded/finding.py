"""From a block's selected rows to cases."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pharos.records.cases.columns import found_schema
from pharos.records.cases.selection import Keyword
from pharos.store.engines.embedded.blocks import Block, column, starts
from pharos.store.engines.embedded.segments import RowGroup, each

NEWEST_FIRST = [("report_date", "descending"), ("case_id", "ascending")]
# Other questions need these too, so when most of one must be decoded anyway, all of it is, and kept.
_SHARED = frozenset([*get_args(Keyword), "report_date"])


def newest(block: Block, rows: NDArray[np.intp], limit: int | None) -> pa.Table:
    """`row_key` and the columns to sort by, of at least those rows that are among the first `limit`."""
    dates = column(block, "report_date")
    if limit and len(rows) > limit:
        days = np.asarray(dates.take(rows).cast(pa.int32()).fill_null(np.iinfo(np.int32).min))
        rows = rows[days >= np.partition(days, -limit)[-limit]]
    ids = column(block, "case_id").take(rows)
    return pa.table({"row_key": row_keys(block, rows), "report_date": dates.take(rows), "case_id": ids})


def row_keys(block: Block, rows: NDArray[np.intp]) -> NDArray[np.int64]:
    firsts = starts(block)
    shifts = np.array([group.first_key for group in block], np.int64) - firsts
    return np.asarray(rows + shifts[np.searchsorted(firsts, rows, "right") - 1], np.int64)


def read_block(block: Block, keys: NDArray[np.int64], columns: Sequence[str]) -> pa.Table:
    """The block's rows among these sorted keys."""
    schema, groups = found_schema(columns), holding(block, keys)
    if not groups:
        return schema.empty_table()
    shared = _SHARED.intersection(columns if 2 * len(groups) > len(block) else ())
    rest = [name for name in columns if name not in shared]
    rows = np.concatenate([start + group.places(keys) for group, start in zip(block, starts(block), strict=True)])
    found = {name: _plain(column(block, name).take(rows), schema.field(name).type) for name in shared}
    if rest or not columns:
        read = pa.concat_tables(each(lambda group: read_group(group, keys, rest), groups))
        found |= zip(read.column_names, read.columns, strict=True)
    return pa.table(found, schema=schema)


def read_group(group: RowGroup, keys: NDArray[np.int64], columns: Sequence[str]) -> pa.Table:
    places, schema = group.places(keys), found_schema(columns)
    found = group.read(columns, coded=True, size=int(places[-1]) + 1).take(places)
    return pa.table([_plain(found[field.name], field.type) for field in schema], schema=schema)


def holding(block: Block, keys: NDArray[np.int64]) -> list[RowGroup]:
    return [group for group in block if len(group.places(keys))]


def _plain(values: pa.Array, kind: pa.DataType) -> pa.Array:
    values = values.cast(kind)
    return values.fill_null([]) if values.null_count and pa.types.is_list(kind) else values
