"""The default engine: cases in Parquet, counted as sparse matrices, and records in SQLite."""

import os
import shutil
from functools import cached_property
from pathlib import Path

from pharos.common.errors import EngineError
from pharos.store.engines.base import CaseStore
from pharos.store.engines.embedded.manifest import Manifest
from pharos.store.engines.embedded.records import SqliteRecords


class EmbeddedEngine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def description(self) -> str:
        return f"embedded, in {self.folder}"

    @cached_property
    def cases(self) -> CaseStore:
        from pharos.store.engines.embedded.cases import ParquetCases

        return ParquetCases(self.folder / "cases")

    @cached_property
    def records(self) -> SqliteRecords:
        return SqliteRecords(self.folder / "records.sqlite")

    def check(self) -> str:
        self.records.kinds()
        for source in self.folder.glob("cases/*/"):
            manifest = Manifest.load(source)
            for name in (*manifest.segments, *manifest.superseded):
                if not (source / name).exists():
                    raise EngineError(f"{source / name} is missing. Restore a backup, or ingest into a new home.")
        nearest = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
        if not os.access(nearest, os.W_OK):
            raise EngineError(f"{nearest} is read-only, so nothing new can be stored.")
        return self.description

    def drop(self) -> None:
        if self.records.path.exists():
            self.records.clear()
        if (self.folder / "cases").exists():
            shutil.rmtree(self.folder / "cases")
