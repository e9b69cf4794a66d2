"""Cases in immutable Parquet segments. Arrow is loaded only when a case is asked for."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pharos.common.errors import EngineError
from pharos.common.progress import Progress, silent
from pharos.records.cases.selection import Dimension, Selection
from pharos.store.engines.embedded.manifest import FILE_NAME, DamagedCases, Manifest

if TYPE_CHECKING:
    import pyarrow as pa

    from pharos.store.engines.embedded.snapshot import Snapshot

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

    def add(self, source: str, files: Sequence[Path], progress: Progress = silent) -> None:
        from pharos.store.engines.embedded.writing import add

        with self._reading(source):
            add(self._folder(source), self._cache(source), files)

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> "pa.Table":
        return self._ask(selection.source, lambda snapshot: snapshot.count(selection, by))

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        return self._ask(selection.source, lambda snapshot: snapshot.find(selection, columns, limit))

    def export(self, source: str) -> Iterator["pa.Table"]:
        with self._reading(source):
            yield from self._ask(source, lambda snapshot: snapshot.export())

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
