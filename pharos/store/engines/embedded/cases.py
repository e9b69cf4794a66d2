"""Cases in immutable Parquet segments. Arrow is loaded only when a case is asked for."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pharos.common.errors import EngineError
from pharos.common.progress import Progress, silent
from pharos.records.cases.selection import Dimension, Selection
from pharos.records.source import Source
from pharos.store.engines.base import CaseFile
from pharos.store.engines.embedded.manifest import FILE_NAME, DamagedCases, Manifest

if TYPE_CHECKING:
    import pyarrow as pa

    from pharos.store.engines.embedded.snapshot import Snapshot
    from pharos.store.engines.embedded.writing import Writer

T = TypeVar("T")


class ParquetCases:
    def __init__(self, data_folder: Path) -> None:
        self._data_folder = data_folder

    def place(self, source: str) -> str:
        return str(self._folder(source) / FILE_NAME)

    def state(self, source: str) -> str:
        def state(manifest: Manifest) -> str:
            for part in manifest.parts:
                part.present()
            return manifest.checksum

        return self._with_manifest(source, state)

    def verify(self, source: str) -> None:
        """Read every byte against its checksum."""
        self._with_manifest(source, lambda manifest: [part.verified() for part in manifest.parts])

    def set_aside(self, source: str, name: str) -> None:
        """Move whatever is left of them out of the store."""
        if self._folder(source).exists():
            (aside := self._data_folder / "damaged").mkdir(exist_ok=True)
            self._folder(source).rename(aside / f"{source}-{name}-{uuid.uuid4().hex[:6]}")

    def add(self, source: str, files: Sequence[CaseFile], replaced: "pa.Table", progress: Progress = silent) -> None:
        self._change(source, lambda writer: writer.add(files, replaced))

    def rewind(self, source: str, position: int) -> None:
        self._change(source, lambda writer: writer.rewind(position))

    def upgrade(self, source: Source) -> None:
        self._change(source.id, lambda writer: writer.upgrade(source.positions_before_log))

    def current(self, source: str, case_ids: "pa.ChunkedArray", columns: Sequence[str]) -> "pa.Table":
        return self._ask(source, lambda snapshot: snapshot.read_all(list(snapshot.current(case_ids)), columns))

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> "pa.Table":
        return self._ask(selection.source, lambda snapshot: snapshot.count(selection, by))

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        return self._ask(selection.source, lambda snapshot: snapshot.find(selection, columns, limit))

    def batches(self, selection: Selection, columns: Sequence[str] = ()) -> Iterator["pa.Table"]:
        with self._reading(selection.source):
            yield from self._ask(selection.source, lambda snapshot: snapshot.batches(selection, columns))

    def _change(self, source: str, change: Callable[["Writer"], None]) -> None:
        from pharos.store.engines.embedded.writing import Writer

        with self._reading(source):
            change(Writer(Manifest.load(self._folder(source)), self._cache(source)))

    def _ask(self, source: str, question: Callable[["Snapshot"], T]) -> T:
        from pharos.store.engines.embedded.snapshot import Snapshot

        def answer(manifest: Manifest) -> T:
            try:
                with self._reading(source):
                    return question(Snapshot(manifest, self._cache(source)))
            except (OSError, MemoryError) as error:
                raise EngineError(f"Cannot read the cases in {manifest.folder}: {error}") from error

        return self._with_manifest(source, answer)

    def _with_manifest(self, source: str, work: Callable[[Manifest], T]) -> T:
        """An ingest may merge a file away while it is being read. The work is then done on the new manifest."""
        while True:
            manifest = Manifest.load(self._folder(source))
            try:
                return work(manifest)
            except (EngineError, FileNotFoundError):
                if Manifest.load(manifest.folder).checksum == manifest.checksum:
                    raise

    @contextmanager
    def _reading(self, source: str) -> Iterator[None]:
        from pyarrow import ArrowInvalid

        try:
            yield
        except (OSError, ArrowInvalid) as error:
            if getattr(error, "errno", None):
                raise
            raise DamagedCases(self._folder(source), f"has a file that cannot be read ({error})") from error

    def _folder(self, source: str) -> Path:
        return self._data_folder / "cases" / source

    def _cache(self, source: str) -> Path:
        return self._data_folder / "cache" / source / "columns"
