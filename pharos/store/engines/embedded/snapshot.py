"""A source's cases as one manifest lists them: counted and found a segment at a time, so in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.columns import found_schema
from pharos.records.cases.selection import Dimension, Selection, sought
from pharos.store.columns.coded import Columns, Mask, Numbers
from pharos.store.columns.counting import Counter, summed, with_values
from pharos.store.columns.selecting import Selector, telling
from pharos.store.engines.embedded import flat
from pharos.store.engines.embedded.manifest import Manifest, Part
from pharos.store.engines.embedded.segments import RowGroup, each, row_groups

T = TypeVar("T")
_NEWEST_FIRST = [("report_date", "descending"), ("case_id", "ascending")]
# Whoever asks for more nested fields than this wants whole cases, and a cache of those would be a second store.
_FEW_FIELDS = 12


class Snapshot:
    def __init__(self, manifest: Manifest, cache: Path) -> None:
        self.manifest = manifest
        self.cache = cache
        self.superseded = _superseded(manifest.superseded, cache)

    def columns(self, segment: Part) -> Columns:
        return partial(flat.column, self.cache, segment)

    def current(self, segment: Part) -> Mask:
        """Its rows that no higher revision has replaced."""
        first = segment.number << 32
        start, end = np.searchsorted(self.superseded, (first, first + (1 << 32)))
        kept = np.ones(len(self.columns(segment)("withdrawn")), np.bool_)
        kept[self.superseded[start:end] - first] = False
        return kept

    def count(self, selection: Selection, by: Sequence[Dimension]) -> pa.Table:
        count = Counter(by)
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
        parts = each(lambda item: self.read(*item, columns), [item for item in wanted if len(item[1])])
        unsorted, schema = pa.concat_tables(parts).columns, found_schema(columns)
        # A column at a time, so that only one is held twice.
        return pa.table([unsorted.pop(0).combine_chunks().take(order) for _ in schema], schema=schema)

    def export(self) -> Iterator[pa.Table]:
        for segment in self.manifest.segments:
            for group, places in _by_group(segment, np.flatnonzero(self.current(segment))):
                yield _read_group(group, places, ())

    def read(self, segment: Part, rows: Numbers, columns: Sequence[str]) -> pa.Table:
        """These rows, which are sorted and not none, as `find` gives them."""
        schema, column = found_schema(columns), self.columns(segment)
        found = {name: _plain(column(name).take(rows), schema.field(name).type) for name in flat.FLAT & set(columns)}
        rest = [name for name in columns if name not in found]
        if rest and _are_few_fields(lists := found_schema(rest)) and flat.can_be_written(self.cache):
            found |= {field.name: flat.nested(self.cache, segment, field, rows) for field in lists}
        elif rest or not columns:
            read = pa.concat_tables(_read_group(group, places, rest) for group, places in _by_group(segment, rows))
            found |= zip(read.column_names, read.columns, strict=True)
        return pa.table(found, schema=schema)

    def _each(self, selection: Selection, work: Callable[[Part, Numbers], T]) -> Iterator[T]:
        """Do the work on each segment that holds any of the cases, with their rows in it."""
        select, words = Selector(selection), sought(selection.text)

        def one(segment: Part) -> T | None:
            rows = np.flatnonzero(select(self.columns(segment)) & self.current(segment))
            if words and len(rows):
                narratives = (
                    g.read(["narrative"], coded=False)["narrative"].take(p) for g, p in _by_group(segment, rows)
                )
                rows = rows[np.concatenate([telling(some, words) for some in narratives])]
            return work(segment, rows) if len(rows) else None

        return (done for done in each(one, self.manifest.segments) if done is not None)

    def _newest(self, limit: int | None, segment: Part, rows: Numbers) -> tuple[Part, Numbers, pa.Table]:
        """At least those rows that are among the first `limit`, and the columns to sort them by."""
        column = self.columns(segment)
        if limit and len(rows) > limit:
            days = np.asarray(column("report_date").take(rows).cast(pa.int32()).fill_null(np.iinfo(np.int32).min))
            rows = rows[days >= np.partition(days, -limit)[-limit]]
        return segment, rows, pa.table({name: column(name).take(rows) for name, _ in _NEWEST_FIRST})


def _are_few_fields(columns: pa.Schema) -> bool:
    items = [kind.value_type if pa.types.is_list(kind) else kind for kind in columns.types]
    return all(map(pa.types.is_struct, items)) and sum(map(len, items)) <= _FEW_FIELDS


def _by_group(segment: Part, rows: Numbers) -> Iterator[tuple[RowGroup, Numbers]]:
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


@lru_cache(maxsize=4)
def _superseded(lists: tuple[Part, ...], cache: Path) -> Numbers:
    """Sorted."""
    keys = [np.asarray(flat.row_keys(cache, part)) for part in lists]
    return np.sort(np.concatenate([np.empty(0, np.int64), *keys]), kind="stable")
