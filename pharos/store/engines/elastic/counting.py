"""Exact counts. Counts over cases that do not overlap add up, so a large question is asked in parts and summed."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from math import prod

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.categories import WORKED_OUT, worked_out
from pharos.records.cases.columns import count_schema
from pharos.records.cases.selection import PERIODS, AnyOf, Dimension, FlagColumn, Sets
from pharos.store.engines.elastic import esql, reading
from pharos.store.engines.elastic.cluster import THREADS, Json
from pharos.store.engines.elastic.filters import both, divided
from pharos.store.engines.elastic.indices import Index, any_of

_QUERIES = {1: "count_by_one", 2: "count_by_two", 3: "count_by_three", 4: "count_by_four"}
_SLOTS = ("first", "second", "third", "fourth")
_FIELDS: dict[str, str] = {period: f"received.{period}" for period in PERIODS}
# The combinations of this many cases fit in a heap of 3 GB.
_CASES_A_QUERY = 2_000_000
# Reading this many cases' names takes about as long as one more query.
_CASES_WORTH_A_QUERY = 1500
_MEMBERS = pa.schema({"set": pa.string(), "value": pa.string()})


def count(index: Index, query: Json, by: Sequence[Dimension]) -> pa.Table:
    """As `CaseStore.count`."""
    schema = count_schema(by)
    if not index.exists():
        return pa.Table.from_pylist([] if by else [{"cases": 0}], schema)
    if not by:
        return pa.table({"cases": [esql.total(index, query)]})
    by = [_without_empty(each) if isinstance(each, Sets) else each for each in by]
    keys = [f"by_{n}" for n in range(len(by))]
    parts = [part.select([*keys, "cases"]) for part in _parts(index, query, dict(zip(keys, by, strict=True)))]
    if not parts:
        return schema.empty_table()
    counts = parts[0] if len(parts) == 1 else pa.concat_tables(parts).group_by(keys).aggregate([("cases", "sum")])
    return counts.rename_columns(schema.names).cast(schema)


def _parts(index: Index, query: Json, by: dict[str, Dimension], at_most: int | None = None) -> list[pa.Table]:
    """Tables of text keys and `cases`. ES|QL cannot group by sets: each is a query, or else the cases are read."""
    if not by:
        cases = esql.total(index, query)
        return [pa.table({"cases": [cases]})] if cases else []
    sets = {key: dimension for key, dimension in by.items() if isinstance(dimension, Sets)}
    if not sets and len(by) in _QUERIES:
        with suppress(esql.Unpackable):
            fields = {key: _FIELDS.get(str(name), str(name)) for key, name in by.items()}
            return _by_fields(index, query, fields, at_most)
    if not all(each.members for each in sets.values()):
        return []
    in_sets = both(query, *map(_in_any, sets.values()))
    size = esql.total(index, in_sets)
    if not sets or size <= _CASES_WORTH_A_QUERY * prod(len(each.members) for each in sets.values()):
        columns = sorted({column for dimension in by.values() for column in _columns(dimension)})
        parts = reading.flat(index, in_sets, columns, size)
        return [_tally(cases, by) for part in parts for cases in part.to_batches()]
    key = min(sets, key=lambda key: len(sets[key].members))
    rest = {other: dimension for other, dimension in by.items() if other != key}

    def one(name: str, member: AnyOf) -> list[pa.Table]:
        parts = _parts(index, both(query, any_of(member.column, member.values)), rest, size)
        return [part.append_column(key, pa.repeat(name, len(part))) for part in parts]

    with ThreadPoolExecutor(1 if len(sets) > 1 else THREADS) as pool:
        return [part for parts in pool.map(one, sets[key].members, sets[key].members.values()) for part in parts]


def _by_fields(index: Index, query: Json, fields: dict[str, str], at_most: int | None) -> list[pa.Table]:
    """`at_most` cases match, if that is known."""
    size = 1 if len(fields) == 1 else at_most if at_most and at_most <= _CASES_A_QUERY else esql.total(index, query)
    names = dict(zip(_SLOTS, fields.values(), strict=False))
    parts = []
    for slices in divided(-(-size // _CASES_A_QUERY)):
        answers = esql.cells(index, _QUERIES[len(fields)], query, slices, **names)
        for cells in answers:
            *keys, cases = esql.unpack(cells, len(fields) + 1)
            parts.append(pa.table([*keys, cases.cast(pa.int64())], [*fields, "cases"]))
    return parts


def _without_empty(sets: Sets) -> Sets:
    """A set with no values has no case, yet its column would be read."""
    return replace(sets, members={name: member for name, member in sets.members.items() if member.values})


def _in_any(sets: Sets) -> Json:
    values: dict[str, set[str]] = {}
    for member in sets.members.values():
        values.setdefault(member.column, set()).update(member.values)
    return {"bool": {"should": [any_of(column, sorted(names)) for column, names in values.items()]}}


def _columns(dimension: Dimension) -> set[str]:
    """The stored columns that it needs."""
    names = {member.column for member in dimension.members.values()} if isinstance(dimension, Sets) else {dimension}
    return {column for name in names for column in (WORKED_OUT[name][1] if name in WORKED_OUT else [name])}


def _tally(cases: pa.RecordBatch, by: dict[str, Dimension]) -> pa.Table:
    first, *others = (_values(cases, dimension).rename_columns(["row", key]) for key, dimension in by.items())
    for other in others:
        first = first.join(other, "row", join_type="inner")
    return first.group_by(list(by)).aggregate([([], "count_all")]).rename_columns([*by, "cases"])


def _values(cases: pa.RecordBatch, dimension: Dimension | FlagColumn) -> pa.Table:
    """A row for each case's each value, once."""
    if isinstance(dimension, Sets):
        found = []
        for name in {member.column for member in dimension.members.values()}:
            pairs = [(key, v) for key, m in dimension.members.items() if m.column == name for v in m.values]
            members = pa.table({"set": [key for key, _ in pairs], "value": [value for _, value in pairs]}, _MEMBERS)
            found.append(_values(cases, name).join(members, "value", join_type="inner"))
        return pa.concat_tables(found).group_by(["row", "set"]).aggregate([])
    column = worked_out(cases, dimension) if dimension in WORKED_OUT else cases[dimension]
    if pa.types.is_list(column.type):
        return pa.table({"row": pc.list_parent_indices(column), "value": pc.list_flatten(column)})
    return pa.table({"row": pa.arange(0, len(column)), "value": column}).drop_null()
