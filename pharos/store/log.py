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

from pharos.records.cases.columns import found_schema
from pharos.records.cases.revision import DELETED
from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import CURRENT
from pharos.store.columns.coded import Mask, Numbers
from pharos.store.columns.ids import Ids, hashes
from pharos.store.engines.base import LEFT_OUT, CaseFile, CaseStore
from pharos.store.engines.embedded.segments import ROW_GROUP, write_cases

_BRIEF = ("case_id", "revision", "version", "latest_date", "withdrawn", "complete")
_CONTENT = [name for name in REPORT.names if name != "revision"]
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


class Change:
    """Worked out without changing the store. A row's number counts through the files, and then the stored rows."""

    def __init__(self, store: CaseStore, source: str, files: Mapping[int, Sequence[Path]]) -> None:
        """`files` has Parquet files of `CASE` rows by position. Small ones are joined in place."""
        self.source, self._store, self.last_position = source, store, max(files)
        self.first_position = min(files)
        joined = list(_joined(files))
        self._paths = [path for path, _ in joined]
        self._starts = np.cumsum([0, *(len(positions) for _, positions in joined)])
        new = pa.concat_tables([found_schema(_BRIEF).empty_table(), *(_read(path, _BRIEF) for path in self._paths)])
        self._rows = pa.concat_tables([new, store.current(source, new["case_id"], _BRIEF)])
        self._size = len(new)
        stored = np.zeros(len(self._rows) - len(new), np.int32)
        self.positions = np.concatenate([*(positions for _, positions in joined), stored])
        self._replaced_at = np.full(len(self._rows), CURRENT, np.int32)
        self._settle()

    @property
    def files(self) -> list[CaseFile]:
        parts = map(slice, self._starts, self._starts[1:])
        return [CaseFile(p, self.positions[s], self._replaced_at[s]) for p, s in zip(self._paths, parts, strict=True)]

    @property
    def replaced(self) -> pa.Table:
        """The stored versions that give way."""
        rows = self._size + np.flatnonzero(self._replaced_at[self._size :] != CURRENT)
        return pa.table({"case_id": self._rows["case_id"].take(rows), "replaced_at": self._replaced_at[rows]})

    @property
    def withdrawn_ids(self) -> pa.Array:
        """Those of the files' cases that end as tombstones, whether or not they were before."""
        is_tombstone = np.asarray(self._rows["withdrawn"]) & (self._replaced_at == CURRENT)
        return self._rows["case_id"].filter(is_tombstone).combine_chunks()

    def read(self, rows: Numbers, columns: Sequence[str]) -> pa.Table:
        """These rows, in this order. It must come before the change is stored."""
        distinct, order = np.unique(rows, return_inverse=True)
        *in_files, stored = np.split(distinct, np.searchsorted(distinct, self._starts[1:]))
        columns = ["case_id", *columns]
        parts = [found_schema(columns).empty_table()]
        for path, start, own in zip(self._paths, self._starts, in_files, strict=False):
            parts += _taken(path, own - start, columns) if len(own) else []
        if len(stored):
            ids = self._rows["case_id"].take(stored)
            found = self._store.current(self.source, ids, columns)
            parts.append(found.take(pc.index_in(ids, found["case_id"].combine_chunks())))
        return pa.concat_tables(parts).take(order)

    def _settle(self) -> None:
        """Sets `tally`, `replacements` (rows before, and after) and `blocked` (rows dropped for a withdrawn id)."""
        rows, cases = self._rivals()
        revisions = np.asarray(self._rows["revision"])[rows]
        order = np.lexsort((revisions, self.positions[rows], cases))
        rows, cases, revisions = rows[order], cases[order], revisions[order]
        positions = self.positions[rows]
        # An entry is the rows of one case at one position, and its last row has the highest revision.
        is_last = _ends(cases) | _ends(positions)
        entry: Numbers = np.cumsum(is_last) - is_last
        lasts = np.flatnonzero(is_last)
        ranks = np.unique(revisions, return_inverse=True)[1] + cases.astype(np.int64) * len(rows)
        highest = np.maximum.accumulate(ranks[lasts])
        to_beat = np.append(-1, highest[:-1])
        winners = lasts[ranks[lasts] == highest]
        follows = np.flatnonzero(cases[winners[1:]] == cases[winners[:-1]])
        repeats = follows[self._alike(rows[winners[follows]], rows[winners[follows + 1]])] + 1
        logged = np.delete(winners, repeats)

        self._replaced_at[rows] = LEFT_OUT
        is_final = _ends(cases[logged])
        self._replaced_at[rows[logged]] = np.where(is_final, CURRENT, np.roll(positions[logged], -1))
        # An earlier version in the same file is logged too, though it was never current.
        earlier = ~is_last & _ends(ranks) & (ranks > to_beat[entry]) & np.isin(entry, entry[logged])
        self._replaced_at[rows[earlier]] = positions[earlier]

        self.replacements = rows[logged[~is_final]], rows[np.roll(logged, -1)[~is_final]]
        is_first = np.roll(_ends(cases[lasts]), 1)
        after_deletion = ~is_first & np.roll(revisions[lasts[np.searchsorted(highest, highest)]] == DELETED, 1)
        self.blocked = rows[is_last & after_deletion[entry] & (revisions != DELETED)]
        self.tally = self._tally(rows, cases, rows[winners[_ends(cases[winners])]], rows[logged[is_final]])

    def _rivals(self) -> tuple[Numbers, Numbers]:
        """The rows whose case may have another, and a number for each one's case. Most rows have none."""
        hashed = hashes(self._rows["case_id"])
        in_order = np.sort(hashed)
        rows = np.flatnonzero(Ids(in_order[1:][in_order[1:] == in_order[:-1]]).may_hold(hashed))
        return rows, np.asarray(self._rows["case_id"].take(rows).combine_chunks().dictionary_encode().indices)

    def _alike(self, before: Numbers, after: Numbers) -> Mask:
        """Whether each two rows say the same. Two tombstones do if they have one revision."""
        old, new = (self._rows.select(["version", "latest_date", "withdrawn"]).take(rows) for rows in (before, after))
        revisions = np.asarray(self._rows["revision"])
        alike = np.asarray(old["withdrawn"]) & np.asarray(new["withdrawn"]) & (revisions[before] == revisions[after])
        likely = np.flatnonzero(~np.asarray(new["withdrawn"]) & _equal_rows(old, new))
        likely = likely[np.argsort(after[likely])]
        for start in range(0, len(likely), 2 * ROW_GROUP):
            some = likely[start : start + 2 * ROW_GROUP]
            alike[some] = _equal_rows(self.read(before[some], _CONTENT), self.read(after[some], _CONTENT))
        return np.asarray(alike)

    def _tally(self, rivals: Numbers, cases: Numbers, best: Numbers, final: Numbers) -> Tally:
        """For each of the rivals' cases, `best` is the row that ranks highest and `final` the one that is current."""
        live, complete = ~np.asarray(self._rows["withdrawn"]), np.asarray(self._rows["complete"])
        alone = live.copy()
        alone[rivals] = False
        was_live = np.bincount(cases[live[rivals] & (rivals >= self._size)], minlength=len(final)) > 0
        is_live, is_new, stands = live[final], final < self._size, live[best] & (best < self._size)
        return Tally(
            added=int(alone.sum() + (is_live & ~was_live).sum()),
            changed=int((is_live & was_live & is_new).sum()),
            withdrawn=int((was_live & ~is_live).sum()),
            unchanged=int((was_live & ~is_new).sum()),
            live=int(alone.sum() + stands.sum()),
            incomplete=int((alone & ~complete).sum() + (stands & ~complete[best]).sum()),
        )


def _ends(values: Numbers) -> Mask:
    """The last of each run of equal values."""
    return np.append(values[1:] != values[:-1], True)[: len(values)]


def _equal_rows(one: pa.Table, other: pa.Table) -> Mask:
    pairs = zip(one.columns, other.columns, strict=True)
    return np.asarray(np.all([_equal(a.combine_chunks(), b.combine_chunks()) for a, b in pairs], axis=0))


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
