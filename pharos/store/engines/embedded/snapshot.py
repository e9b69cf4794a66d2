"""A source's cases as one manifest lists them: counted and found a segment at a time, so in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Mask, Numbers
from pharos.common.threads import in_threads
from pharos.records.cases.columns import found_schema
from pharos.records.cases.schema import LOG
from pharos.records.cases.selection import CURRENT, Dimension, Selection, sought
from pharos.store.columns.coded import Columns
from pharos.store.columns.counting import CaseCounter, summed, with_values
from pharos.store.columns.ids import Ids, hashes
from pharos.store.columns.selecting import Selector, are_few, telling
from pharos.store.engines.embedded import flat
from pharos.store.engines.embedded.manifest import Manifest, PositionRuns, StoredFile
from pharos.store.engines.embedded.segments import ROW_GROUP, RowGroup, row_groups

A = TypeVar("A")
T = TypeVar("T")
_NEWEST_FIRST = [("report_date", "descending"), ("case_id", "ascending")]
# Whoever asks for more nested fields than this wants whole cases, and a cache of those would be a second store.
_FEW_FIELDS = 12
_FEW_IDS = 2000


class Snapshot:
    def __init__(self, manifest: Manifest, cache: Path) -> None:
        self.manifest = manifest
        self.cache = cache

    def columns(self, segment: StoredFile) -> Columns:
        return partial(flat.column, self.cache, segment)

    def runs(self, segment: StoredFile) -> PositionRuns:
        """An older store that cannot be written to has not been upgraded, and all its rows are at position 0."""
        return self.manifest.positions.get(segment.number) or [(0, sum(group.size for group in row_groups(segment)))]

    def positions(self, segment: StoredFile) -> Numbers:
        return np.repeat(*np.array(self.runs(segment), np.int32).T)

    def superseded(self, segment: StoredFile, since: int = 0) -> tuple[Numbers, Numbers]:
        """Its rows that are not current, and what replaced each. It may omit those replaced before `since`."""
        first, rows, replaced_at = segment.number << 32, [np.empty(0, np.int64)], [np.empty(0, np.int32)]
        for listed in self.manifest.superseded:
            if listed.number >= since:
                keys, positions = flat.superseded(self.cache, listed)
                start, end = np.searchsorted(keys, (first, first + (1 << 32)))
                rows.append(keys[start:end] - first)
                replaced_at.append(positions[start:end])
        return np.concatenate(rows), np.concatenate(replaced_at)

    def replaced_at(self, segment: StoredFile) -> Numbers:
        """For each of its rows."""
        replaced_at = np.full(sum(size for _, size in self.runs(segment)), CURRENT, np.int32)
        np.put(replaced_at, *self.superseded(segment))
        return replaced_at

    def current(self, case_ids: pa.ChunkedArray) -> Iterator[tuple[StoredFile, Numbers]]:
        """The current rows of these cases."""
        if not self.manifest.segments:
            return
        wanted = Ids(hashes(case_ids))

        def likely(segment: StoredFile) -> tuple[StoredFile, Numbers]:
            column = self.columns(segment)
            if not wanted.may_meet(np.asarray(column("sorted_id_hash"))):
                return segment, np.empty(0, np.int64)
            rows = np.flatnonzero(wanted.may_hold(np.asarray(column("id_hash"))))
            return segment, rows[self.replaced_at(segment)[rows] == CURRENT] if len(rows) else rows

        found = [(segment, rows) for segment, rows in _parallel(likely, self.manifest.segments) if len(rows)]
        ids = pa.chunked_array([self.columns(segment)("case_id").take(rows) for segment, rows in found], pa.string())
        exact, start = np.asarray(pc.is_in(ids, case_ids.combine_chunks())), 0
        for segment, rows in found:
            if (own := exact[start : start + len(rows)]).any():
                yield segment, rows[own]
            start += len(rows)

    def count(self, selection: Selection, by: Sequence[Dimension]) -> pa.Table:
        count = CaseCounter(by)
        return with_values(summed(self._each(selection, lambda segment, rows: count(self.columns(segment), rows))), by)

    def find(self, selection: Selection, columns: Sequence[str], limit: int | None) -> pa.Table:
        found = list(self._each(selection, partial(self._newest, limit))) if limit != 0 else []
        if not found:
            return found_schema(columns).empty_table()
        order = pc.sort_indices(pa.concat_tables(keys for *_, keys in found).combine_chunks(), _NEWEST_FIRST)
        order = np.asarray(order[:limit], np.int64)
        wanted = [(segment, rows) for segment, rows, _ in found]
        del found
        if limit:
            chosen = np.sort(order)
            ends = np.cumsum([len(rows) for _, rows in wanted])
            places = np.split(chosen, np.searchsorted(chosen, ends[:-1]))
            wanted = [(part, rows[at - end]) for (part, rows), at, end in zip(wanted, places, ends, strict=True)]
            order = np.searchsorted(chosen, order)
        unsorted, schema = self.read_all(wanted, columns).columns, found_schema(columns)
        # A column at a time, so that only one is held twice.
        return pa.table([unsorted.pop(0).combine_chunks().take(order) for _ in schema], schema=schema)

    def batches(self, selection: Selection, columns: Sequence[str]) -> Iterator[pa.Table]:
        for segment, rows in self._each(selection, lambda *found: found):
            small = columns and flat.FLAT.union(LOG.names).issuperset(columns)
            steps = rows[:0] if small else np.flatnonzero(np.diff(rows // ROW_GROUP)) + 1
            yield from (self.read(segment, some, columns) for some in np.split(rows, steps))

    def read_all(self, wanted: Sequence[tuple[StoredFile, Numbers]], columns: Sequence[str]) -> pa.Table:
        parts = list(_parallel(lambda item: self.read(*item, columns), [item for item in wanted if len(item[1])]))
        return pa.concat_tables(parts) if parts else found_schema(columns).empty_table()

    def read(self, segment: StoredFile, rows: Numbers, columns: Sequence[str]) -> pa.Table:
        """These rows, which are sorted and not none, as `find` gives them."""
        schema, column = found_schema(columns), self.columns(segment)
        found = {name: _plain(column(name).take(rows), schema.field(name).type) for name in flat.FLAT & set(columns)}
        if "position" in columns:
            found["position"] = pa.array(self.positions(segment)[rows])
        if "replaced_at" in columns:
            found["replaced_at"] = pa.array(at := self.replaced_at(segment)[rows], mask=at == CURRENT)
        rest = [name for name in columns if name not in found]
        if rest and _are_few_fields(lists := found_schema(rest)) and flat.can_be_written(self.cache):
            found |= {field.name: flat.nested(self.cache, segment, field, rows) for field in lists}
        elif rest or not columns:
            read = pa.concat_tables(_read_group(group, places, rest) for group, places in _by_group(segment, rows))
            found |= zip(read.column_names, read.columns, strict=True)
        return pa.table(found, schema=schema)

    def _each(self, selection: Selection, work: Callable[[StoredFile, Numbers], T]) -> Iterator[T]:
        """Do the work on each segment that holds any of the cases, with their rows in it."""
        select, words, (brought, replaced) = Selector(selection), sought(selection.text), selection.log_ranges
        first = selection.having[:1] if not select.ids else ()
        lead = Selection(selection.source, first, scope=selection.scope)
        known = _rows_of(self.manifest.folder, self.manifest.checksum, lead, brought, replaced) if first else {}
        rest = Selector(replace(selection, having=selection.having[1:], scope="log")) if first else select
        leading = Selector(lead) if first else select

        def selected(segment: StoredFile) -> Numbers:
            column = self.columns(segment)
            if segment.number not in known:
                if not select.may_select(column) or (logged := self._logged(segment, brought, replaced)) is None:
                    return np.empty(0, np.int64)
                rows = leading(column, logged)
                if not first:
                    return rows
                if not are_few(len(rows), len(logged)):
                    return rest(column, np.bincount(rows, minlength=len(logged)) > 0)
                known[segment.number] = rows
            return rest.among(column, known[segment.number])

        def one(segment: StoredFile) -> T | None:
            rows = selected(segment)
            if words and len(rows):
                narratives = (
                    g.read(["narrative"], coded=False)["narrative"].take(p) for g, p in _by_group(segment, rows)
                )
                rows = rows[np.concatenate([telling(some, words) for some in narratives])]
            return work(segment, rows) if len(rows) else None

        segments = [part for part in self.manifest.segments if any(run[0] in brought for run in self.runs(part))]
        # Threads would only wait for each other where there is little to do in each segment.
        is_light = not words and (2 * len(known) > len(segments) or any(len(ids) < _FEW_IDS for ids in select.ids))
        return (done for done in (map if is_light else _parallel)(one, segments) if done is not None)

    def _logged(self, segment: StoredFile, brought: range, replaced: range) -> Mask | None:
        """The rows that were brought and replaced at these positions, if there are any. This reads no column."""
        with_current = CURRENT in replaced
        rows, replaced_at = self.superseded(segment, 0 if with_current else replaced.start)
        wanted = (replaced.start <= replaced_at) & (replaced_at < replaced.stop)
        if not (with_current or wanted.any()):
            return None
        runs = self.runs(segment)
        logged = np.concatenate([np.full(size, position in brought) for position, size in runs])
        wanted &= logged[rows]
        logged &= with_current
        logged[rows] = wanted
        return logged if logged.any() else None

    def _newest(self, limit: int | None, segment: StoredFile, rows: Numbers) -> tuple[StoredFile, Numbers, pa.Table]:
        """At least those rows that are among the first `limit`, and the columns to sort them by."""
        column = self.columns(segment)
        if limit and len(rows) > limit:
            days = np.asarray(column("report_date").take(rows).cast(pa.int32()).fill_null(np.iinfo(np.int32).min))
            rows = rows[days >= np.partition(days, -limit)[-limit]]
        return segment, rows, pa.table({name: column(name).take(rows) for name, _ in _NEWEST_FIRST})


def _parallel(work: Callable[[A], T], items: Sequence[A]) -> Iterator[T]:
    return in_threads(work, items) if len(items) > 1 else map(work, items)


@lru_cache(maxsize=8)
def _rows_of(*_: object) -> dict[int, Numbers]:
    """By segment, the rows that meet a first condition, if they are few. A signal asks much about one product."""
    return {}


def _are_few_fields(columns: pa.Schema) -> bool:
    items = [kind.value_type if pa.types.is_list(kind) else kind for kind in columns.types]
    return all(map(pa.types.is_struct, items)) and sum(map(len, items)) <= _FEW_FIELDS


def _by_group(segment: StoredFile, rows: Numbers) -> Iterator[tuple[RowGroup, Numbers]]:
    """The row groups that hold any of these sorted rows, with their places in it."""
    for group in row_groups(segment):
        start, end = np.searchsorted(rows, (group.start, group.start + group.size))
        if start < end:
            yield group, rows[start:end] - group.start


def _read_group(group: RowGroup, places: Numbers, columns: Sequence[str]) -> pa.Table:
    schema, found = found_schema(columns), group.read(columns, coded=True, size=int(places[-1]) + 1).take(places)
    return pa.table([_plain(found[field.name], field.type) for field in schema], schema=schema)


def _plain(values: pa.Array, kind: pa.DataType) -> pa.Array:
    values = values.cast(kind)
    return values.fill_null([]) if values.null_count and pa.types.is_list(kind) else values
