"""Bringing each case's rows together, in bounded memory, however a table is sorted."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import IO
from zlib import crc32

import numpy as np
import pyarrow as pa

_IN_MEMORY = 32 << 20
_PILES = 128
_SCATTER = np.array([crc32(bytes([byte])) for byte in range(256)], np.uint32)


def by_case(parts: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Reads all the parts before it gives the first table. No case is in two tables."""
    tables = _gathered(parts)
    few = list(islice(tables, 2))
    if len(few) < 2:
        yield from few
        return
    with ExitStack() as stack:
        piles: list[IO[bytes]] = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(_PILES)]
        while few:
            _deal(few.pop(0), piles)
            few += islice(tables, 1)
        yield from _gathered(_read_back(pile) for pile in piles if pile.tell())


def _gathered(parts: Iterator[pa.Table]) -> Iterator[pa.Table]:
    held, size = [], 0
    for part in filter(len, parts):
        held.append(part)
        size += part.nbytes
        if size >= _IN_MEMORY:
            yield pa.concat_tables(held, promote_options="default")
            held, size = [], 0
    if held:
        yield pa.concat_tables(held, promote_options="default")


def _deal(table: pa.Table, piles: list[IO[bytes]]) -> None:
    ids = table["case_id"].combine_chunks()
    offsets = np.frombuffer(ids.buffers()[1], np.int32)[ids.offset : ids.offset + len(ids) + 1]
    letters = np.frombuffer(ids.buffers()[2], np.uint8)[: offsets[-1]]
    pile = np.add.reduceat(_SCATTER[letters], offsets[:-1]) % _PILES
    ordered, start = table.take(np.argsort(pile, kind="stable")), 0
    for file, size in zip(piles, np.bincount(pile.astype(np.int64), minlength=_PILES), strict=True):
        if size:
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(ordered.slice(start, size))
        start += size


def _read_back(pile: IO[bytes]) -> pa.Table:
    end, tables = pile.tell(), []
    pile.seek(0)
    while pile.tell() < end:
        tables.append(pa.ipc.open_stream(pile).read_all())
    return pa.concat_tables(tables, promote_options="default")
