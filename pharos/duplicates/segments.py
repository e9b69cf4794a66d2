"""A part of the index: some cases' fingerprints, and their keys in order. It never changes once it is written."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from pharos.common.arrays import Ints, firsts, ranges
from pharos.common.files import replacing, status_of
from pharos.duplicates.fingerprints import Hashes, all_keys, column, event_day, whole_age

# An entry is one number: the upper bits of a key, and then the row.
_ROW_BITS = np.uint64(20)
_ROW = np.uint64((1 << 20) - 1)
MOST_ROWS = 1 << 19
_LARGE_BYTES = 8 << 20


class MappedTable:
    """In a file that is named by its checksum. Where the file cannot be written, it is held in memory."""

    def __init__(self, table: pa.Table, stored: dict[str, Any] | None, pages: mmap.mmap | None = None) -> None:
        self._table, self._pages = table, pages
        self.stored = stored
        self.size, self.stays_mapped = len(pages or ()), False

    @classmethod
    def write(cls, folder: Path, table: pa.Table) -> "MappedTable":
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table.combine_chunks())
        content = sink.getvalue()
        path = folder / xxh3_128_hexdigest(content)
        with suppress(OSError):
            with replacing(path) as scratch:
                scratch.touch(0o600)
                scratch.write_bytes(content)
            return cls.open(folder, {"name": path.name, "status": list(status_of(path) or ())})
        return cls(table.combine_chunks(), None)

    @classmethod
    def open(cls, folder: Path, stored: dict[str, Any]) -> "MappedTable":
        """Raises `OSError` unless the file is whole. One that nothing has touched is not read through again."""
        path = folder / stored["name"]
        status = status_of(path)
        if not (status and status.size):
            raise FileNotFoundError(path)
        with path.open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if list(status) != stored["status"] and xxh3_128_hexdigest(pages) != path.name:
            raise OSError(f"{path} is damaged")
        table = cls(pa.ipc.open_stream(pa.py_buffer(pages)).read_all(), stored | {"status": list(status)}, pages)
        table._release()
        return table

    @contextmanager
    def reading(self) -> Iterator[pa.Table]:
        yield self._table
        self._release()

    def _release(self) -> None:
        """The pages that were read would otherwise add up to the whole index in this process's memory."""
        if self._pages and self.size > _LARGE_BYTES and not self.stays_mapped and hasattr(self._pages, "madvise"):
            self._pages.madvise(mmap.MADV_DONTNEED)


class Segment:
    def __init__(self, prints: MappedTable, entries: MappedTable, live: np.ndarray) -> None:
        """`live` is false for a row whose case has since been changed or withdrawn."""
        self.prints, self.entries, self.live = prints, entries, live

    @classmethod
    def write(cls, folder: Path, prints: pa.Table) -> "Segment":
        prints = prints.take(np.argsort(neighbourhood(prints), kind="stable"))
        entries = np.concatenate([keys & ~_ROW | rows.astype(np.uint64) for rows, keys in all_keys(prints)])
        entries.sort()
        entries = entries[firsts(entries)]
        tables = (MappedTable.write(folder, table) for table in (prints, pa.table({"entry": entries})))
        return cls(next(tables), next(tables), np.ones(len(prints), np.bool_))

    def take(self, rows: Ints) -> pa.Table:
        with self.prints.reading() as prints:
            return prints.take(rows)

    def spans(self, keys: Hashes) -> tuple[Ints, Ints]:
        """Where each key's entries begin, and how many there are. Sorted keys are found several times faster."""
        with self.entries.reading() as table:
            entries = column(table, "entry")
            first = np.searchsorted(entries, keys & ~_ROW)
            sizes = (entries.take(first, mode="clip") >> _ROW_BITS == keys >> _ROW_BITS).astype(np.int64)
            # Most keys have one entry or none, and need no second search.
            more = np.flatnonzero(entries.take(first + 1, mode="clip") >> _ROW_BITS == keys >> _ROW_BITS)
            sizes[more] = np.searchsorted(entries, keys[more] | _ROW, "right") - first[more]
            return first, sizes

    def rows(self, first: Ints, sizes: Ints) -> tuple[Ints, Ints]:
        """The live rows in these spans, each with the number of its span."""
        spans, places = ranges(first, sizes)
        with self.entries.reading() as table:
            rows = (column(table, "entry")[places] & _ROW).astype(np.int64)
        return spans[self.live[rows]], rows[self.live[rows]]


def neighbourhood(prints: pa.Table) -> np.ndarray:
    """Mostly the same for cases that are compared. Keeping such cases together saves most of the reading."""
    age = whole_age(prints)
    return np.where(age > 0, np.minimum(age, 127), 128 + event_day(prints) % 128).astype(np.uint8)
