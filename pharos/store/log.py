"""What new rows do to the change log: which are logged, and which versions they replace. Both engines store the result.

A row is logged unless its case already has a higher revision, or it says the same as the version that it would replace.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.common.arrays import Mask, Numbers, lasts
from pharos.records.cases.columns import found_schema
from pharos.records.cases.revision import DELETED
from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import CURRENT
from pharos.store.columns.ids import hashes
from pharos.store.engines.base import LEFT_OUT, CaseFile, CaseStore
from pharos.store.engines.embedded.segments import ROW_GROUP, write_cases

_BRIEF = ("case_id", "revision", "version", "latest_date", "withdrawn", "complete")
_CONTENT = [name for name in REPORT.names if name != "revision"]
# More are ranked a share of the cases at a time, which bounds the memory.
_ROWS_AT_ONCE = 1_000_000
# Files of up to `_SMALL` rows are joined, up to `_SMALL_TOGETHER`. Every file slows every later query.
_SMALL, _SMALL_TOGETHER = 2000, 32_768


class Tally(NamedTuple):
    """Of cases, each counted once however many rows it has."""

    added: int
    changed: int
    withdrawn: int
    # Live before, and sent again as they were or in an older version.
    unchanged: int
    # Live, and in the version that was sent, whether or not that is new. `incomplete` are among them.
    live: int
    incomplete: int


class LogChange:
    """Worked out without changing the store. A row's number counts through the files, and then the stored rows."""

    def __init__(self, store: CaseStore, source: str, files: Mapping[int, Sequence[Path]]) -> None:
        """`files` has Parquet files of `CASE` rows by position. Small ones are joined in place."""
        self.source, self._store = source, store
        self.first_position, self.last_position = min(files), max(files)
        joined = list(_joined(files))
        self._paths = [path for path, _ in joined]
        self._starts = np.cumsum([0, *(len(positions) for _, positions in joined)])
        self.positions = np.concatenate([np.empty(0, np.int32), *(positions for _, positions in joined)])
        self._replaced_at = np.full(len(self.positions), CURRENT, np.int32)
        self._stored_ids = pa.array([], pa.string())

        new = pa.concat_tables([found_schema(_BRIEF).empty_table(), *(_read(path, _BRIEF) for path in self._paths)])
        shares = len(new) // _ROWS_AT_ONCE + 1
        share_of = hashes(new["case_id"]) % shares
        outcomes = [self._settle(new.filter(own := share_of == n), np.flatnonzero(own)) for n in range(shares)]
        tallies, replaced, withdrawn_ids, before, after, blocked = zip(*outcomes, strict=True)
        self.tally = Tally(*map(sum, zip(*tallies, strict=True)))
        # `case_id` and `replaced_at` of the stored versions that give way.
        self.replaced = pa.concat_tables(replaced)
        # The files' cases that end as tombstones, whether or not they were before.
        self.withdrawn_ids = pa.concat_arrays(withdrawn_ids)
        # Rows that were current, and the row that replaces each.
        self.replacements = np.concatenate(before), np.concatenate(after)
        # Rows that are left out because their case was deleted at an earlier position.
        self.blocked = np.concatenate(blocked)

    @property
    def files(self) -> list[CaseFile]:
        parts = map(slice, self._starts, self._starts[1:])
        return [CaseFile(p, self.positions[s], self._replaced_at[s]) for p, s in zip(self._paths, parts, strict=True)]

    def read(self, rows: Numbers, columns: Sequence[str]) -> pa.Table:
        """These rows, in this order. It must come before the change is stored."""
        distinct, order = np.unique(rows, return_inverse=True)
        *in_files, stored = np.split(distinct, np.searchsorted(distinct, self._starts[1:]))
        columns = ["case_id", *columns]
        parts = [found_schema(columns).empty_table()]
        for path, start, own in zip(self._paths, self._starts, in_files, strict=False):
            parts += _taken(path, own - start, columns) if len(own) else []
        if len(stored):
            ids = self._stored_ids.take(stored - self._starts[-1])
            found = self._store.current(self.source, pa.chunked_array([ids]), columns)
            parts.append(found.take(pc.index_in(ids, found["case_id"].combine_chunks())))
        return pa.concat_tables(parts).take(order)

    def _settle(self, new: pa.Table, numbers: Numbers) -> "_Outcome":
        """For a share of the cases, given all their new rows and the numbers of those."""
        stored = self._store.current(self.source, new["case_id"], _BRIEF)
        positions = np.append(self.positions[numbers], np.zeros(len(stored), np.int32))
        numbers = np.append(numbers, self._starts[-1] + len(self._stored_ids) + np.arange(len(stored)))
        self._stored_ids = pa.concat_arrays([self._stored_ids, *stored["case_id"].chunks])
        rows = pa.concat_tables([new, stored]).combine_chunks()
        ids = rows["case_id"].combine_chunks()
        ranking = _Ranking(ids, np.asarray(rows["revision"]), positions)
        winners = ranking.winners
        follows = np.flatnonzero(ranking.cases[winners[1:]] == ranking.cases[winners[:-1]])
        repeats = follows[self._alike(rows, numbers, winners[follows], winners[follows + 1])] + 1
        logged = np.delete(winners, repeats)

        is_final, following = lasts(ranking.cases[logged]), np.roll(logged, -1)
        replaced_at = np.full(len(rows), LEFT_OUT, np.int32)
        replaced_at[logged] = np.where(is_final, CURRENT, positions[following])
        earlier = ranking.earlier_in_file(logged)
        replaced_at[earlier] = positions[earlier]
        self._replaced_at[numbers[: len(new)]] = replaced_at[: len(new)]

        gives_way = len(new) + np.flatnonzero(replaced_at[len(new) :] != CURRENT)
        return _Outcome(
            _tally(rows, len(new), ranking, logged[is_final]),
            pa.table({"case_id": ids.take(gives_way), "replaced_at": replaced_at[gives_way]}),
            ids.filter(np.asarray(rows["withdrawn"]) & (replaced_at == CURRENT)),
            numbers[logged[~is_final]],
            numbers[following[~is_final]],
            numbers[ranking.after_deletion()],
        )

    def _alike(self, rows: pa.Table, numbers: Numbers, before: Numbers, after: Numbers) -> Mask:
        """Whether each two of the rows say the same. Two tombstones do if they have one revision."""
        old, new = (rows.drop_columns("case_id").take(each) for each in (before, after))
        is_tombstone = np.asarray(new["withdrawn"])
        alike = is_tombstone & _equal_rows(old, new, ["withdrawn", "revision"])
        likely = np.flatnonzero(~is_tombstone & _equal_rows(old, new, ["withdrawn", "version", "latest_date"]))
        likely = likely[np.argsort(after[likely])]
        for start in range(0, len(likely), 2 * ROW_GROUP):
            some = likely[start : start + 2 * ROW_GROUP]
            old, new = (self.read(numbers[each[some]], _CONTENT) for each in (before, after))
            alike[some] = _equal_rows(old, new, _CONTENT)
        return np.asarray(alike)


class _Outcome(NamedTuple):
    tally: Tally
    replaced: pa.Table
    withdrawn_ids: pa.Array
    before: Numbers
    after: Numbers
    blocked: Numbers


class _Ranking:
    """Rows by case, then position, then revision. An entry is the rows of one case at one position."""

    def __init__(self, ids: pa.Array, revisions: Numbers, positions: Numbers) -> None:
        self.cases = np.asarray(ids.dictionary_encode().indices)
        self._order = np.lexsort((revisions, positions, self.cases))
        cases, self._revisions = self.cases[self._order], revisions[self._order]
        # A case's ranks are above those of all the cases before it, so one running maximum serves for all.
        self._ranks = np.unique(self._revisions, return_inverse=True)[1] + cases.astype(np.int64) * len(ids)
        self._is_last = lasts(cases, positions[self._order])
        self._lasts = np.flatnonzero(self._is_last)
        self._highest = np.maximum.accumulate(self._ranks[self._lasts])
        self.winners = self._order[self._lasts[self._ranks[self._lasts] == self._highest]]
        """Each entry's last row, unless an earlier entry of its case has a higher revision."""

    def earlier_in_file(self, logged: Numbers) -> Numbers:
        """The lower revisions in the entries of these winners, if they are new. They were never current."""
        rows = np.flatnonzero(~self._is_last & lasts(self._ranks))
        entries = np.searchsorted(self._lasts, rows)
        is_new = self._ranks[rows] > np.append(-1, self._highest)[entries]
        return self._order[rows[is_new & np.isin(self._order[self._lasts[entries]], logged)]]

    def after_deletion(self) -> Numbers:
        """The last rows of entries that lose to a deletion."""
        entries = np.flatnonzero(self._ranks[self._lasts] < self._highest)
        beaten_by = self._lasts[np.searchsorted(self._highest, self._highest[entries])]
        return np.asarray(self._order[self._lasts[entries[self._revisions[beaten_by] == DELETED]]])


def _tally(rows: pa.Table, new_rows: int, ranking: _Ranking, final: Numbers) -> Tally:
    """The new rows come before the stored ones. `final` has each case's current row."""
    live, complete = ~np.asarray(rows["withdrawn"]), np.asarray(rows["complete"])
    best = ranking.winners[lasts(ranking.cases[ranking.winners])]
    was_live = np.bincount(ranking.cases[new_rows:][live[new_rows:]], minlength=len(final)) > 0
    is_live, is_new, stands = live[final], final < new_rows, live[best] & (best < new_rows)
    return Tally(
        added=int((is_live & ~was_live).sum()),
        changed=int((is_live & was_live & is_new).sum()),
        withdrawn=int((was_live & ~is_live).sum()),
        unchanged=int((was_live & ~is_new).sum()),
        live=int(stands.sum()),
        incomplete=int((stands & ~complete[best]).sum()),
    )


def _equal_rows(one: pa.Table, other: pa.Table, columns: Sequence[str]) -> Mask:
    return np.asarray(np.all([_equal(one[n].combine_chunks(), other[n].combine_chunks()) for n in columns], axis=0))


def _equal(one: pa.Array, other: pa.Array) -> Mask:
    """Arrow cannot compare lists or structs row by row. As in the store, a null list is an empty one."""
    if pa.types.is_struct(one.type):
        return np.asarray(np.all(list(map(_equal, one.flatten(), other.flatten())), axis=0))
    if pa.types.is_list(one.type):
        lengths, others = (np.asarray(pc.list_value_length(each).fill_null(0)) for each in (one, other))
        equal = lengths == others
        items = _equal(one.filter(equal).flatten(), other.filter(equal).flatten())
        equal[np.repeat(np.flatnonzero(equal), lengths[equal])[~items]] = False
        return np.asarray(equal)
    neither = pc.and_(one.is_null(nan_is_null=True), other.is_null(nan_is_null=True))
    return np.asarray(pc.or_(neither, pc.equal(one, other).fill_null(False)))


def _joined(files: Mapping[int, Sequence[Path]]) -> Iterator[tuple[Path, Numbers]]:
    """The same rows in the same order, with the position of each."""
    runs: list[list[tuple[Path, int, int]]] = []
    room = 0
    for position, path in [(at, path) for at in sorted(files) for path in files[at]]:
        size = pq.read_metadata(path).num_rows
        if size > min(room, _SMALL) or not runs:
            runs.append([])
            room = _SMALL_TOGETHER if size <= _SMALL else 0
        runs[-1].append((path, position, size))
        room -= size
    for run in runs:
        paths, positions, sizes = zip(*run, strict=True)
        if len(run) > 1:
            cases = pa.concat_tables(_read(path, ()) for path in paths)
            write_cases(cases, paths[0])
        yield paths[0], np.repeat(np.array(positions, np.int32), sizes)


def _read(path: Path, columns: Sequence[str]) -> pa.Table:
    schema = found_schema(columns)
    with pq.ParquetFile(path) as file:
        return file.read(schema.names, use_threads=False).cast(schema)


def _taken(path: Path, rows: Numbers, columns: Sequence[str]) -> Iterator[pa.Table]:
    """These sorted rows, reading only the row groups that hold them."""
    schema, start = found_schema(columns), 0
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if len(own := rows[(start <= rows) & (rows < end)]):
                yield file.read_row_group(group, schema.names, use_threads=False).take(own - start).cast(schema)
            start = end
