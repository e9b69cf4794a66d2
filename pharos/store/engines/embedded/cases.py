"""Cases in immutable Parquet segments."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from pharos.common.errors import EngineError
from pharos.common.files import move, replacing
from pharos.common.progress import Progress, silent
from pharos.records.cases.columns import count_schema, found_schema
from pharos.records.cases.selection import Dimension, Selection
from pharos.store.engines.embedded.blocks import Block, blocks
from pharos.store.engines.embedded.counting import added, count
from pharos.store.engines.embedded.finding import NEWEST_FIRST, holding, newest, read_block, read_group, row_keys
from pharos.store.engines.embedded.manifest import Manifest
from pharos.store.engines.embedded.segments import row_groups
from pharos.store.engines.embedded.selecting import selected


class ParquetCases:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, source: str, files: Sequence[Path], progress: Progress = silent) -> None:
        from pharos.store.engines.embedded.versions import outranked

        if not files:
            return
        folder = self.folder / source
        folder.mkdir(parents=True, exist_ok=True)
        manifest = Manifest.load(folder)
        _remove_strays(folder, manifest)
        arrived = [folder / f"cases-{uuid.uuid4().hex}.parquet" for _ in files]
        for file, segment in zip(files, arrived, strict=True):
            move(file, segment)
        manifest.segments += [segment.name for segment in arrived]
        replaced = outranked(_paths(folder, manifest.segments), _paths(folder, manifest.superseded), arrived)
        if len(replaced):
            manifest.superseded.append(f"superseded-{uuid.uuid4().hex}.parquet")
            with replacing(folder / manifest.superseded[-1]) as scratch:
                pq.write_table(replaced, scratch, compression="zstd", use_dictionary=False)
        manifest.save(folder)

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> pa.Table:
        with self._reading(selection.source):
            counts = (count(block, rows, by) for block, rows in self._selected(selection))
            none = pa.Table.from_pylist([] if by else [{"cases": 0}], count_schema(by))
            return reduce(added, counts, next(counts, none))

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> pa.Table:
        with self._reading(selection.source):
            found = {block: newest(block, rows, limit) for block, rows in self._selected(selection)}
            if not found or limit == 0:
                return found_schema(columns).empty_table()
            keys = pa.concat_tables(found.values()).sort_by(NEWEST_FIRST)["row_key"][:limit].to_numpy()
            stored = np.sort(keys)
            # Joined first, so that the parts are freed before `take` makes its copy.
            cases = pa.concat_tables(read_block(block, stored, columns) for block in found).combine_chunks()
        return cases.take(np.searchsorted(stored, keys))

    def export(self, source: str) -> Iterator[pa.Table]:
        with self._reading(source):
            for scope in ("live", "withdrawn"):
                for block, rows in self._selected(Selection(source, scope=scope)):
                    keys = row_keys(block, rows)
                    yield from (read_group(group, keys, ()) for group in holding(block, keys))

    def _selected(self, selection: Selection) -> Iterator[tuple[Block, NDArray[np.intp]]]:
        """Each block that holds any of the cases, with their rows in it."""
        folder = self.folder / selection.source
        manifest = Manifest.load(folder)
        superseded = _superseded(_paths(folder, manifest.superseded))
        for block in blocks(row_groups(_paths(folder, manifest.segments))):
            if len(rows := selected(block, selection, superseded)):
                yield block, rows

    @contextmanager
    def _reading(self, source: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowInvalid, MemoryError) as error:
            raise EngineError(f"Cannot read the cases in {self.folder / source}: {error}") from error


def _paths(folder: Path, names: Sequence[str]) -> tuple[Path, ...]:
    return tuple(folder / name for name in names)


@lru_cache(maxsize=4)
def _superseded(files: tuple[Path, ...]) -> NDArray[np.int64]:
    keys = [np.empty(0, np.int64)]
    for path in files:
        with pq.ParquetFile(path) as file:
            keys.append(file.read()["row_key"].to_numpy())
    return np.sort(np.concatenate(keys))


def _remove_strays(folder: Path, manifest: Manifest) -> None:
    """Clear up after an ingest that was killed before it saved its manifest."""
    listed = {*manifest.segments, *manifest.superseded}
    # With no manifest at all, the files may be all that is left of a damaged store.
    for path in folder.glob("*.parquet") if listed else ():
        if path.name not in listed:
            path.unlink()
