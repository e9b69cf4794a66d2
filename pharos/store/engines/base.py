"""What an engine does: it counts, finds and stores. `tests/store/spec/` holds both engines to this."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pharos.common.errors import EngineError
from pharos.common.progress import Progress, silent
from pharos.records.base import FORMAT
from pharos.records.cases.selection import Dimension, Selection
from pharos.records.source import Source

if TYPE_CHECKING:
    import pyarrow as pa

    from pharos.common.arrays import Numbers
    from pharos.store.held import HeldCases

LEFT_OUT = 0
"""In place of the position that replaced a row, for one that is no part of the log."""


class CaseFile(NamedTuple):
    """A Parquet file of `CASE` rows, and the place of each in the log."""

    path: Path
    positions: "Numbers"
    # A position, `CURRENT` or `LEFT_OUT`.
    replaced_at: "Numbers"


class CaseStore(Protocol):
    def state(self, source: str) -> str:
        """A cheap fingerprint of the source's stored cases, which changes with them. Empty if there is none."""

    def place(self, source: str) -> str:
        """Names the file or index that says which cases are stored."""

    def add(self, source: str, files: Sequence[CaseFile], replaced: "pa.Table", progress: Progress = silent) -> None:
        """Store the files, which it may move. `replaced` has `case_id` and `replaced_at` for what they replace."""

    def rewind(self, source: str, position: int) -> None:
        """Cut the log after this position, and make the versions that were then current so again. Can be repeated."""

    def upgrade(self, source: Source) -> None:
        """Take over what an older PHAROS stored."""

    def current(self, source: str, case_ids: "pa.ChunkedArray", columns: Sequence[str]) -> "pa.Table":
        """The current rows of these cases, tombstones too, in no order. There may be millions, and some twice."""

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> "pa.Table":
        """A column for each dimension, and `cases`: exact, whole and in no order.

        A combination without cases has no row, and a case that lacks a dimension's value is in none. With no
        dimension there is one row.
        """

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        """The cases, newest first receipt first and then by id, with these columns of `CASE` or else all.

        `drugs.role` asks for the column `drugs` with only that field. A list is never null.
        """

    def batches(self, selection: Selection, columns: Sequence[str] = ()) -> Iterator["pa.Table"]:
        """As `find`, but in no order and a part at a time, so in bounded memory."""


class Row(NamedTuple):
    id: str
    json: str
    token: str | None = None


Where = Mapping[str, str | bool | Sequence[str]]
"""Top-level fields, and the value that each must have or the values that it may."""


class RecordStore(Protocol):
    """JSON documents by kind and id. What one call wrote, the next one reads."""

    def kinds(self) -> list[str]:
        """Those of which any record is stored."""

    def read(self, kind: str, id: str) -> Row | None: ...

    def scan(self, kind: str, where: Where, omit: Sequence[str] = ()) -> Iterator[Row]:
        """All that match, in the order of their ids, less the top-level fields in `omit`."""

    def tokens(self, kind: str) -> dict[str, str]:
        """Each record's token, by id. It costs a small part of a scan."""

    def last(self, kind: str) -> Row | None:
        """The one with the highest id."""

    def write(self, kind: str, rows: Sequence[Row]) -> list[str | None]:
        """Write each row whose token is still the stored one, or which has none and is new.

        Returns each row's new token, or None where someone else got there first.
        """

    def append(self, kind: str, rows: Sequence[Row]) -> int:
        """Create rows in order, and stop at the first that exists. Returns how many were created."""

    def delete(self, kind: str, id: str, token: str) -> bool: ...


class Engine(Protocol):
    """Each half loads its libraries when first used, so that a run with nothing new stays quick."""

    @property
    def description(self) -> str:
        """Its kind and place, with no secret in it."""

    @property
    def cases(self) -> "HeldCases": ...

    @property
    def records(self) -> RecordStore: ...

    def check(self) -> str:
        """Verify every part of the store. Returns a line about it, or raises an error that says what is wrong."""

    def begin_afresh(self) -> None:
        """Before a restore: a store of which nothing at all is left is no longer missed."""

    def drop(self) -> None:
        """Delete every case and record, for good."""


def check_format(place: object, found: int) -> None:
    if found > FORMAT:
        raise EngineError(
            f"{place} was written by a newer PHAROS (format {found}; this one reads {FORMAT}). "
            "Nothing was changed. Upgrade PHAROS to open it."
        )
