"""An engine's cases, checked against the records before they are believed, and with counts that are kept up."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pharos.common.errors import Damaged
from pharos.common.progress import Progress, silent
from pharos.records.cases.selection import AnyOf, Dimension, Selection
from pharos.records.holding import Holding
from pharos.records.source import Source
from pharos.store.engines.base import CaseStore, RecordStore
from pharos.store.engines.repository import Repository

if TYPE_CHECKING:
    import pyarrow as pa

    from pharos.store.cache.kept import Kept

# Past this many rows, following an ingest's changes is guessed to cost more than counting afresh.
_SMALL_INGEST = 50_000


class HeldCases:
    """A `CaseStore`, on top of the engine's own. Without a data folder it keeps nothing."""

    def __init__(
        self, stored: CaseStore, records: RecordStore, data_folder: Path | None, damaged: type[Damaged] = Damaged
    ) -> None:
        """`damaged` is the error that knows the engine's way back."""
        self._damaged = damaged
        self.stored = stored
        self._records = Repository(records)
        self._data_folder = data_folder
        self._checked: set[str] = set()

    def holding(self, source: str) -> Holding:
        """What is held, unless it is not what should be. This asks for no case."""
        holding = self._recorded(source)
        state = self.stored.state(source)
        if holding.stamp:
            # An ingest may have begun between the two readings.
            whole = state == holding.state or self._recorded(source).token != holding.token
        else:
            whole = bool(state) or not ((known := self._records.get(Source, source)) and known.cases)
        if not whole:
            fault = "is not as the last ingest left it" if state else "is missing"
            raise self._damaged(
                self.stored.place(source), f"{fault}, so the cases of source {source} cannot be counted"
            )
        self._checked.add(source)
        return holding

    def add(self, source: str, files: Sequence[Path], progress: Progress = silent) -> None:
        """With no files, it vouches for what an older PHAROS or an interrupted ingest left."""
        import pyarrow.parquet as pq

        holding, kept = self.holding(source), self._kept(source)
        old, rows = holding.stamp, sum(pq.read_metadata(file).num_rows for file in files)
        if old and not files:
            return
        touched = _ids_in(source, files) if old and rows <= _SMALL_INGEST and kept and kept.has_counts() else None
        before = self._counted_columns(touched) if touched else None
        holding.stamp = ""
        self._records.save(holding)
        self.stored.add(source, files, progress)
        holding.state, holding.stamp = self.stored.state(source), uuid.uuid4().hex
        holding.origin, holding.turnover = holding.origin or holding.stamp, holding.turnover + rows
        if kept and touched and before is not None:
            after = self._counted_columns(touched)
            holding.rows += len(after) - len(before)
            kept.note_change(old, holding.stamp, before, after)
        else:
            holding.rows = self.stored.count(Selection(source, scope="live"))["cases"][0].as_py()
            if kept:
                kept.note_upheaval()
        self._records.save(holding)

    def count(self, selection: Selection, by: Sequence[Dimension] = (), *, keep: bool = False) -> "pa.Table":
        """`keep` is for a count that will be asked for again. After a small ingest it costs only what has changed."""
        source = selection.source

        def recount() -> "pa.Table":
            return self._believed(source, lambda: self.stored.count(selection, by))

        if keep and (kept := self._kept(source)) and (stamp := self._checked_holding(source).stamp):
            return kept.count(selection, by, stamp, lambda: (recount(), self._recorded(source).stamp == stamp))
        return recount()

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        return self._believed(selection.source, lambda: self.stored.find(selection, columns, limit))

    def export(self, source: str) -> Iterator["pa.Table"]:
        self.holding(source)
        return self.stored.export(source)

    def cached(self, holding: Holding, key: str, compute: Callable[[], "pa.Table"], tolerance: float) -> "pa.Table":
        """A table that `compute` makes from the cases as `holding` names them."""
        if not (holding.stamp and (kept := self._kept(holding.id))):
            return compute()
        return kept.table(
            key, holding, tolerance, lambda: (compute(), self._recorded(holding.id).stamp == holding.stamp)
        )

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
        return self._records.get(Holding, source) or Holding(id=source)

    def _counted_columns(self, selection: Selection) -> "pa.Table":
        from pharos.records.cases.columns import COUNTED

        return self.stored.find(selection, COUNTED)

    def _kept(self, source: str) -> "Kept | None":
        from pharos.store.cache.kept import Kept

        return Kept(self._data_folder / "cache" / source) if self._data_folder else None


def _ids_in(source: str, files: Sequence[Path]) -> Selection:
    import pyarrow.parquet as pq

    ids = []
    for path in files:
        with pq.ParquetFile(path) as file:
            ids += file.read(["case_id"], use_threads=False)["case_id"].to_pylist()
    return Selection(source, scope="live").where(AnyOf("case_id", ids))
