"""Reading an extract to its end, into Parquet, before the store is touched."""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pharos.records.cases.derive import derive
from pharos.store.engines.embedded.segments import ROW_GROUP

# Small extracts are written together, up to so many rows.
_SMALL_TOGETHER = 32_768
_WRITERS = 2
_SMALL = 2000


def stage(tables: Iterable[pa.Table], fingerprint: str, folder: Path) -> list[Path]:
    files: list[Path] = []
    writing: deque[Future[None]] = deque()
    with ThreadPoolExecutor(_WRITERS) as pool:
        for n, table in enumerate(filter(len, tables)):
            files.append(folder / f"{fingerprint}-{n}.parquet")
            writing.append(pool.submit(_write, table, fingerprint, files[-1]))
            # A reader may not run far ahead, or its tables would pile up in memory.
            if len(writing) > _WRITERS:
                writing.popleft().result()
        for write in writing:
            write.result()
    return files


def merged(files: Sequence[Path]) -> list[Path]:
    """The same rows in the same order, with runs of small files joined. Every file slows every later query."""
    runs: list[list[Path]] = []
    room = 0
    for file in files:
        size = pq.read_metadata(file).num_rows
        if size > min(room, _SMALL):
            runs.append([])
            room = _SMALL_TOGETHER if size <= _SMALL else 0
        runs[-1].append(file)
        room -= size
    for run in runs:
        if len(run) > 1:
            _save(pa.concat_tables(map(_load, run), promote_options="permissive"), run[0])
    return [run[0] for run in runs]


def _load(file: Path) -> pa.Table:
    with pq.ParquetFile(file) as parquet:
        return parquet.read(use_threads=False)


def _write(table: pa.Table, fingerprint: str, file: Path) -> None:
    _save(derive(table, fingerprint), file)


def _save(table: pa.Table, file: Path) -> None:
    pq.write_table(table, file, ROW_GROUP, compression="zstd", store_schema=False)
