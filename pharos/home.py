"""A home: one team's settings, engine and audit log."""

import logging
import os
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pharos.common.clock import Clock, utc_now
from pharos.common.errors import Damaged, EngineError, NotFound, ReadOnly, UsageError
from pharos.records.bookkeeping import Cursor, KnownProducts, Remark
from pharos.records.source import Source
from pharos.settings import Settings
from pharos.settings.load import FILE_NAME, read_settings
from pharos.settings.retired import RETIRED, comment_out
from pharos.store import lease
from pharos.store.audit.log import AuditLog
from pharos.store.engines import open_engine
from pharos.store.engines.repository import Repository
from pharos.store.renamed import RenamedRecords, renames
from pharos.store.upgrade import is_older, mark_as_current, upgrade
from pharos.vocabulary.name_files import NameFiles

if TYPE_CHECKING:
    from pharos.store.dataset import Dataset
    from pharos.vocabulary.reactions import Vocabulary


def home_path() -> Path:
    return Path(os.environ.get("PHAROS_HOME") or ".").expanduser().absolute()


class Home:
    def __init__(self, path: Path | None = None, settings: Settings | None = None, clock: Clock = utc_now) -> None:
        self.path = path.absolute() if path else home_path()
        self.settings, self._retired = (settings, []) if settings else read_settings(self.path)
        self.clock = clock
        self.data_folder = self.path / "pharos-data"
        self.engine = open_engine(self.settings.elasticsearch, self.data_folder)

    @cached_property
    def records(self) -> Repository:
        """A store of an older format is upgraded before its first record is read."""
        records = Repository(self.engine.records)
        if is_older(self.engine):
            upgrade(
                self.engine, AuditLog(records, self.clock, self.settings.fingerprint()), self.data_folder, self.clock
            )
        for section, key in self._retired:
            self._retire(records, section, key)
        if names := renames(records.get(KnownProducts, "all") or KnownProducts(), self.settings.products):
            return Repository(RenamedRecords(records.store, names))
        return records

    def _retire(self, records: Repository, section: str, key: str) -> None:
        """The word is stored first, so that the line is never commented out unheard."""
        path = self.path / FILE_NAME
        text = f"The setting `{section}.{key}` in {path} is retired, and has no effect: {RETIRED[section, key]}."
        with suppress(ReadOnly):
            records.save_all([Remark(id=f"retired {section}.{key}", text=text)])
        done = "It has been commented out." if comment_out(path, section, key) else "Please remove it."
        logging.getLogger("pharos").warning("%s %s", text, done)

    @cached_property
    def audit(self) -> AuditLog:
        return AuditLog(self.records, self.clock, self.settings.fingerprint())

    @cached_property
    def vocabulary(self) -> "Vocabulary":
        from pharos.vocabulary.reactions import load_vocabulary

        return load_vocabulary(self.settings.vocabulary)

    @property
    def name_files(self) -> NameFiles:
        """Not kept, so that a console that has been running for long sees a new download."""
        return NameFiles(self.settings.vocabulary.drug_names, self.data_folder)

    def check(self) -> None:
        """Raise `Damaged` if any source's cases are missing or cut. This asks for no case."""
        for source in self.records.scan(Source, omit=["extracts"]):
            self.engine.cases.holding(source.id)

    def damage(self) -> list[str]:
        """A sentence for each source whose cases are missing or cut. This asks for no case."""
        found = []
        for source in self.records.scan(Source, omit=["extracts"]):
            try:
                self.engine.cases.holding(source.id)
            except Damaged as damage:
                found.append(str(damage))
        return found

    def lease(self, name: str, purpose: str) -> AbstractContextManager[None]:
        """Ingests and runs share the lease `cases`, so that a run never counts cases that are changing."""
        if name == "cases":
            self.check()
        mark_as_current(self.records)
        return lease.hold(self.records, name, purpose, self.clock)

    def sources(self) -> list[Source]:
        sources = list(self.records.scan(Source))
        for source in sources:
            source.background = self.settings.sources.background.get(source.id, source.background)
        return sources

    def dataset(self, source: str | None = None) -> "Dataset":
        """The named source's cases as they are now. With one source loaded, it needs no name."""
        from pharos.store.dataset import Dataset

        loaded = {each.id: each for each in self.sources()}
        if not loaded:
            raise NotFound(f"No cases are stored yet ({self.engine.description}). Begin with `pharos ingest PATH`.")
        choices = [name for name, each in loaded.items() if not each.taken_back] or list(loaded)
        if source is None and len(choices) > 1:
            raise UsageError(f"Sources are never pooled. Pick one: {', '.join(choices)}.", options="--source")
        name = source.lower() if source else choices[0]
        if name not in loaded:
            raise NotFound(f"There is no source `{source}`. Loaded: {', '.join(loaded)}.")
        ingredient_source = self.dataset("fda") if name != "fda" and "fda" in loaded else None
        shared = (lambda: self.vocabulary, ingredient_source, self._checked_names())
        return Dataset(loaded[name], self.engine.cases, *shared, partial(self._duplicate_ids, name))

    def _duplicate_ids(self, source: str) -> list[str]:
        from pharos.duplicates import surplus_cases

        return surplus_cases(self, source)

    def _checked_names(self) -> NameFiles:
        """The downloaded files are on one machine's disk. Without them, another would count fewer cases in silence."""
        files = self.name_files
        cursor = self.records.get(Cursor, "names") if self.settings.fetch.names and not files.paths else None
        if cursor and cursor.reached:
            raise EngineError(
                f"This store's counts use FDA's drug-name files, but {files.downloads} has none. "
                "Run `pharos fetch names`, or set fetch.names = false to count without them."
            )
        return files
