"""Reading Parquet segments. They never change, so what is read from them can be kept."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from pharos.records.cases.columns import found_schema
from pharos.records.cases.schema import CASE

T = TypeVar("T")


@lru_cache(maxsize=8192)
def metadata(segment: Path) -> pq.FileMetaData:
    return pq.read_metadata(segment)


class RowGroup(NamedTuple):
    segment: Path
    number: int
    # The key of its first row: see `Manifest.segments`.
    first_key: int
    size: int

    def read(self, columns: Sequence[str], *, coded: bool, size: int | None = None) -> pa.RecordBatch:
        """Its first `size` rows. `coded` leaves text as the file's dictionary codes, which is several times quicker."""
        known, wanted = metadata(self.segment), found_schema(columns)
        stored = _leaves(self.segment)
        leaves = [leaf for column in columns or CASE.names for leaf in _among(stored, column)]
        with pq.ParquetFile(
            self.segment, metadata=known, read_dictionary=range(known.num_columns) if coded else None, pre_buffer=False
        ) as file:
            found = next(file.iter_batches(size or self.size, [self.number], leaves, use_threads=False))
        return pa.record_batch({field.name: _filled(found, field, coded) for field in wanted})

    def places(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """The places in it of those of these sorted keys that it holds."""
        start, end = np.searchsorted(keys, (self.first_key, self.first_key + self.size))
        return keys[start:end] - self.first_key


def row_groups(segments: Iterable[Path]) -> Iterator[RowGroup]:
    for place, segment in enumerate(segments):
        key = place << 32
        for number in range(metadata(segment).num_row_groups):
            if size := metadata(segment).row_group(number).num_rows:
                yield RowGroup(segment, number, key, size)
            key += size


def each(read: Callable[[RowGroup], T], groups: Iterable[RowGroup]) -> list[T]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(read, groups))


@lru_cache(maxsize=8192)
def _leaves(segment: Path) -> frozenset[str]:
    """The columns and fields that it has, named as `find` names them."""
    paths = [column.path.replace(".list.element", "") for column in metadata(segment).schema]
    return frozenset([*paths, *(path.partition(".")[0] for path in paths)])


def _among(stored: frozenset[str], column: str) -> list[str]:
    """What to read for a column. For a field that is newer than the segment, the others give the lists' lengths."""
    present = column if column in stored else column.partition(".")[0]
    return [present.replace(".", ".list.element.")] if present in stored else []


def _filled(found: pa.RecordBatch, field: pa.Field, coded: bool) -> pa.Array:
    """A column or field that is newer than the segment is null."""
    if field.name not in found.column_names:
        return pa.nulls(len(found), _as_codes(field.type) if coded else field.type)
    lists = found[field.name]
    if not (pa.types.is_list(field.type) and pa.types.is_struct(field.type.value_type)):
        return lists
    items, parts = lists.values, field.type.value_type
    if items.type.names == parts.names:
        return lists
    fields = [items.field(p.name) if p.name in items.type.names else pa.nulls(len(items), p.type) for p in parts]
    return pa.ListArray.from_arrays(lists.offsets, pa.StructArray.from_arrays(fields, parts.names))


def _as_codes(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(_as_codes(kind.value_type))
    return pa.dictionary(pa.int32(), kind) if pa.types.is_string(kind) else kind
