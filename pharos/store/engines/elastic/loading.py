"""Staged Parquet to bulk requests. They are made from whole columns, never case by case."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.common.countries import CENTROIDS
from pharos.common.threads import in_threads
from pharos.records.cases.categories import WORKED_OUT, worked_out
from pharos.records.cases.derive import primary_drugs
from pharos.records.cases.revision import DELETED
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import CURRENT, PERIODS
from pharos.store.engines.base import LEFT_OUT, CaseFile
from pharos.store.engines.elastic import reading
from pharos.store.engines.elastic.cluster import THREADS, Json
from pharos.store.engines.elastic.filters import SLICES
from pharos.store.engines.elastic.indices import REPLACED, REQUEST_BYTES, Index

_BATCH = 4000
_COUNTRIES = pa.array(list(CENTROIDS))
_LOCATIONS = pa.array([f"{latitude},{longitude}" for latitude, longitude in CENTROIDS.values()])


def send(
    index: Index, source: str, cases: Iterable[pa.Table], report: Callable[[int], None] = lambda done: None
) -> None:
    """Store rows with the columns of `CASE` and any of `LOG`."""
    _send(index, (_operations(index, source, batch) for batch in _batches(cases)), report)


def delete(index: Index, source: str, query: Json) -> None:
    """`_delete_by_query` would add one to a version that can go no higher."""
    found = reading.documents(index, query, ["case_id", "position", "revision"])
    _send(index, (_joined('{"delete":', _targets(index, source, batch), "}\n") for batch in _batches(found)))


def reload(index: Index, source: str, query: Json) -> None:
    """Store these cases again, as this PHAROS would have stored them."""
    place, pages = CASE.get_field_index("primary_drugs"), filter(len, reading.documents(index, query, ()))
    mended = (page.set_column(place, "primary_drugs", primary_drugs(page["drugs"].combine_chunks())) for page in pages)
    send(index, source, mended)


def rows_of(files: Sequence[CaseFile], *, current: bool) -> Iterator[pa.Table]:
    """Their current rows, or else their replaced ones, with the columns of `LOG`."""
    for path, positions, replaced_at in files:
        wanted = (replaced_at == CURRENT) if current else (replaced_at != CURRENT) & (replaced_at != LEFT_OUT)
        if not wanted.any():
            continue
        with pq.ParquetFile(path) as file:
            start = 0
            for batch in file.iter_batches(_BATCH, columns=CASE.names, use_threads=False):
                rows = np.flatnonzero(wanted[start : start + len(batch)])
                cases = pa.table(batch.take(rows)).append_column("position", pa.array(positions[start + rows]))
                yield cases if current else cases.append_column("replaced_at", pa.array(replaced_at[start + rows]))
                start += len(batch)


def _batches(tables: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
    return (batch for table in tables for batch in table.combine_chunks().to_batches() if len(batch))


def _send(index: Index, batches: Iterable[pa.Array], report: Callable[[int], None] = lambda done: None) -> None:
    index.prepare()
    done = 0
    for outcomes in in_threads(partial(index.cluster.bulk, index.name), _requests(batches), THREADS):
        report(done := done + len(outcomes))
    if done:
        index.refresh()


def _requests(batches: Iterable[pa.Array]) -> Iterator[list[bytes]]:
    for batch in batches:
        operations = batch.cast(pa.binary())
        request = np.cumsum(pc.binary_length(operations).to_numpy()) // REQUEST_BYTES
        yield from (operations.filter(request == n).to_pylist() for n in np.unique(request))


def _operations(index: Index, source: str, cases: pa.RecordBatch) -> pa.Array:
    country = cases["country"]
    categories = {name: worked_out(cases, name) for name in WORKED_OUT}
    periods = {period: categories.pop(period) for period in PERIODS}
    place = [country, _LOCATIONS.take(pc.index_in(country.cast(pa.string()), _COUNTRIES))]
    document = {
        "source": pa.repeat(source, len(cases)),
        **{name: cases[name] for name in cases.column_names},
        **categories,
        "slice": pa.array(np.arange(len(cases)) * SLICES // len(cases)),
        "received": pa.StructArray.from_arrays(periods.values(), list(periods)),
        "geo": pa.StructArray.from_arrays(place, ["country_code", "location"], mask=country.is_null()),
    }
    return _joined('{"index":', _targets(index, source, cases), "}\n", _as_objects(document), "\n")


def _targets(index: Index, source: str, cases: pa.RecordBatch) -> pa.Array:
    names = ["position", "revision", "case_id"] if index.role == REPLACED else ["case_id"]
    target = {
        "_id": pc.binary_join_element_wise(source, *(cases[name].cast(pa.string()) for name in names), ":"),
        # Format 2 stored a tombstone under the highest version of all, and no other can overwrite that.
        "version": pa.repeat(DELETED, len(cases)),
        "version_type": pa.repeat("external_gte", len(cases)),
    }
    return _as_objects(target)


def _as_objects(fields: Mapping[str, pa.Array]) -> pa.Array:
    """An object for each row. A null field is left out, but for the first, so that no row has nothing to join."""
    members = [_as_json(column, f'"{name}":') for name, column in fields.items()]
    members[0] = members[0].fill_null(f'"{next(iter(fields))}":null')
    return _joined("{", pc.binary_join_element_wise(*members, ",", null_handling="skip"), "}")


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _as_json(column: pa.Array, prefix: str = "") -> pa.Array:
    """Null stays null."""
    if column.null_count == len(column):
        return pa.nulls(len(column), pa.string())
    if pa.types.is_struct(column.type):
        objects = _as_objects(dict(zip(column.type.names, column.flatten(), strict=True)))
        return pc.if_else(column.is_valid(), _joined(prefix, objects), None)
    if pa.types.is_list(column.type):
        items = pa.ListArray.from_arrays(column.offsets, _as_json(column.values).fill_null("null"))
        return pc.if_else(column.is_valid(), _joined(prefix + "[", pc.binary_join(items, ","), "]"), None)
    distinct = column.dictionary_encode()
    return _joined(prefix, _scalars(distinct.dictionary)).take(distinct.indices)


def _scalars(values: pa.Array) -> pa.Array:
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), text, None)
    if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        return text
    to_escape = pc.match_substring_regex(text, r'["\\\x00-\x1f]')
    escaped = pa.array([json.dumps(each) for each in text.filter(to_escape).to_pylist()], pa.string())
    return pc.replace_with_mask(_joined('"', text, '"'), to_escape, escaped)
