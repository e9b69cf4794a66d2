"""An engine's cases, checked against the records before they are believed, and with counts that are kept up."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pharos.common.errors import Damaged, ReadOnly
from pharos.common.progress import Progress, silent
from pharos.records.bookkeeping import Holding
from pharos.records.cases.selection import Dimension, Selection
from pharos.records.source import Source
from pharos.store.engines.base import CaseFile, CaseStore, RecordStore
from pharos.store.engines.repository import Repository

if TYPE_CHECKING:
    import pyarrow as pa

    from pharos.store.cache.kept import Kept
    from pharos.store.log import LogChange

# A count that nobody has asked for in so many ingests is made afresh.
_STAMPS_KEPT = 64


class HeldCases:
    """A `CaseStore`, on top of the engine's own. Without a data folder it keeps nothing."""

    def __init__(
        self, stored: CaseStore, records: RecordStore, data_folder: Path | None, damaged: type[Damaged] = Damaged
    ) -> None:
        """`damaged` is the error that knows the engine's way back."""
        self._damaged = damaged
        self.stored = stored
        self.records = Repository(records)
        self._data_folder = data_folder
        self._checked: set[str] = set()

    def holding(self, source: str) -> Holding:
        """What is held, unless it is not what should be. This asks for no case."""
        holding = self._verified(source)
        if not holding.position and (known := self.records.get(Source, source)) and known.before_log:
            # Its files were damaged when the home was upgraded, and have been put back since.
            with suppress(ReadOnly):
                self.upgrade(known)
            return self._recorded(source)
        return holding

    def _verified(self, source: str) -> Holding:
        holding = self._recorded(source)
        state = self.stored.state(source)
        if holding.stamp:
            # An ingest may have begun between the two readings.
            whole = state == holding.state or self._recorded(source).token != holding.token
        else:
            whole = bool(state) or not ((known := self.records.get(Source, source)) and known.cases)
        if not whole:
            fault = "is not as the last ingest left it" if state else "is missing"
            raise self._damaged(
                self.stored.place(source), f"{fault}, so the cases of source {source} cannot be counted"
            )
        self._checked.add(source)
        return holding

    def plan(self, source: str, files: Mapping[int, Sequence[Path]]) -> "LogChange":
        """What Parquet files of `CASE` rows would do to the log at these positions, which are beyond its last."""
        from pharos.store.log import LogChange

        self.holding(source)
        return LogChange(self.stored, source, files)

    def add(self, change: "LogChange", progress: Progress = silent) -> None:
        """It may move the files."""
        with self._changing(change.source, change.first_position - 1, change.last_position):
            self.stored.add(change.source, change.files, change.replaced, progress)

    def restore(self, source: Source, files: Sequence[CaseFile], progress: Progress = silent) -> None:
        """Store a whole log, in place of whatever an interrupted attempt left."""
        from pharos.records.cases.columns import found_schema

        self.rewind(source.id, -1)
        with self._changing(source.id, -1, source.last_stored):
            self.stored.add(source.id, files, found_schema(["case_id", "replaced_at"]).empty_table(), progress)

    def rewind(self, source: str, position: int) -> None:
        """As `CaseStore.rewind`. It costs nothing if the log already ends there."""
        holding = self.holding(source)
        if holding.token and (holding.position > position or not holding.stamp):
            with self._changing(source, position, position):
                self.stored.rewind(source, position)

    def upgrade(self, source: Source) -> None:
        from pharos.store.upgrade.old_cases import mend_deaths

        with self._changing(source.id, -1, source.position):
            self.stored.upgrade(source)
            mend_deaths(self.stored, source.id, self._data_folder)

    def count(self, selection: Selection, by: Sequence[Dimension] = (), *, keep: bool = False) -> "pa.Table":
        """`keep` is for a count that will be asked for again. After an ingest it costs only what has changed."""
        source = selection.source
        keep = keep and selection.changed_after is None and selection.scope != "log"
        if keep and (kept := self._kept(source)) and (holding := self._checked_holding(source)).stamp:
            return kept.count(selection, by, holding, lambda: self._recorded(source).stamp == holding.stamp)
        return self._believed(source, lambda: self.stored.count(selection, by))

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        return self._believed(selection.source, lambda: self.stored.find(selection, columns, limit))

    def batches(self, selection: Selection, columns: Sequence[str] = ()) -> Iterator["pa.Table"]:
        self.holding(selection.source)
        return self.stored.batches(selection, columns)

    def cached(self, holding: Holding, key: str, compute: Callable[[], "pa.Table"]) -> "pa.Table":
        """A table that `compute` makes from the cases as `holding` names them."""
        if not (holding.stamp and (kept := self._kept(holding.id))):
            return compute()
        return kept.table(key, compute, holding, lambda: self._recorded(holding.id).stamp == holding.stamp)

    @contextmanager
    def _changing(self, source: str, untouched: int, last: int) -> Iterator[None]:
        """The log stays as it is up to position `untouched`, and then ends at `last`."""
        holding = self._verified(source)
        earlier = sorted(item for item in holding.stamps.items() if item[0] <= untouched)
        holding.stamp, holding.stamps = "", dict(earlier[-_STAMPS_KEPT:])
        self.records.save(holding)
        yield
        holding.state, holding.position = self.stored.state(source), last
        holding.stamp = holding.stamps[last] = uuid.uuid4().hex
        self.records.save(holding)
        if kept := self._kept(source):
            kept.prune()

    def _believed(self, source: str, ask: Callable[[], "pa.Table"]) -> "pa.Table":
        """Cases that have vanished since the last check would answer with nothing, so that answer is checked again."""
        if source not in self._checked:
            self.holding(source)
        answer = ask()
        if not len(answer) or (answer.column_names == ["cases"] and not answer["cases"][0].as_py()):
            self.holding(source)
        return answer

    def _checked_holding(self, source: str) -> Holding:
        return self._recorded(source) if source in self._checked else self.holding(source)

    def _recorded(self, source: str) -> Holding:
        return self.records.get(Holding, source) or Holding(id=source)

    def _kept(self, source: str) -> "Kept | None":
        from pharos.store.cache.kept import Kept

        return Kept(self._data_folder / "cache" / source, self.count) if self._data_folder else None
