"""Reading an extract to its end, into Parquet, before the store is touched."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from pharos.records.cases.derive import derive
from pharos.store.engines.embedded.segments import write_cases

_WRITERS = 2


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


def _write(table: pa.Table, fingerprint: str, file: Path) -> None:
    write_cases(derive(table, fingerprint), file)
