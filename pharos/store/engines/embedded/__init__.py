"""The default engine: cases in Parquet, and records in SQLite."""

import shutil
from pathlib import Path

from pharos.records.bookkeeping import Holding
from pharos.records.source import Source
from pharos.store.engines.embedded.cases import ParquetCases
from pharos.store.engines.embedded.manifest import DamagedCases
from pharos.store.engines.embedded.records import SqliteRecords
from pharos.store.engines.embedded.seal import seal_path
from pharos.store.held import HeldCases

_RECORDS = "records.sqlite"


class EmbeddedEngine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records = SqliteRecords(folder / _RECORDS)
        self._segments = ParquetCases(folder)
        self.cases = HeldCases(self._segments, self.records, folder, DamagedCases)

    @property
    def description(self) -> str:
        return f"embedded, in {self.folder}"

    def unchecked_records(self) -> SqliteRecords:
        """For saying which entries of a damaged audit log were touched."""
        return SqliteRecords(self.folder / _RECORDS, checked=False)

    def check(self) -> str:
        self.records.database.verify()
        for source in self.records.scan(Source.kind, {}):
            self.check_cases(source.id)
        return self.description

    def check_cases(self, source: str) -> None:
        self.cases.holding(source)
        self._segments.verify(source)

    def set_cases_aside(self, source: str, name: str) -> None:
        self._segments.set_aside(source, name)
        if holding := self.records.read(Holding.kind, source):
            self.records.delete(Holding.kind, source, holding.token or "")

    def begin_afresh(self) -> None:
        if not ((self.folder / _RECORDS).exists() or any(self.folder.glob("cases/*/*"))):
            seal_path(self.folder / _RECORDS).unlink(missing_ok=True)

    def drop(self) -> None:
        """The records go last, so that what an interruption leaves is known to be damaged."""
        for name in ("cases", "cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for path in sorted(self.folder.glob("records.*")):
            path.unlink()
