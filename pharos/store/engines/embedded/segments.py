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
        known = metadata(self.segment)
        leaves = [column.replace(".", ".list.element.") for column in columns] or None
        with pq.ParquetFile(
            self.segment, metadata=known, read_dictionary=range(known.num_columns) if coded else None, pre_buffer=False
        ) as file:
            return next(file.iter_batches(size or self.size, [self.number], leaves, use_threads=False))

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
