"""Parquet, read as text like any other table."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.tables.read.header import LINE, Columns


def read_parquet(stream: IO[bytes], columns: Columns) -> Iterator[pa.Table]:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(stream)
        header, done = columns.accept(columns.find([file.schema_arrow.names])), 0
        yield header.table([], [])
        for batch in file.iter_batches(columns=[header.cells[at] for at in set(header.places.values())]):
            cells = {name: _text(batch[header.cells[at]]) for name, at in header.places.items()}
            yield pa.table(cells | {LINE: np.arange(len(batch)) + done + 1})
            done += len(batch)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(columns.file, f"this Parquet file cannot be read ({str(error).strip()})") from None


def _text(values: pa.Array) -> pa.Array:
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        items = values.cast(pa.list_(pa.string()))
        return pc.binary_join(pa.ListArray.from_arrays(items.offsets, items.values.fill_null("")), ";")
    if pa.types.is_floating(values.type):
        # pandas stores whole numbers as floats once one is missing, and a long id must not become 1e+10.
        values = pc.if_else(pc.is_finite(values), values, None)
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
        return pc.coalesce(pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string()), values.cast(pa.string()))
    text = values.cast(pa.string())
    text.validate(full=True)
    return text
