"""Reading cases: a few flat columns by ES|QL, and anything else from the documents."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from pharos.common.errors import EngineError
from pharos.common.threads import in_threads
from pharos.records.cases.columns import found_schema
from pharos.store.engines.elastic import esql
from pharos.store.engines.elastic.cluster import THREADS, Json
from pharos.store.engines.elastic.filters import both, divided, within
from pharos.store.engines.elastic.indices import Index, any_of

# The columns that ES|QL gives back as they were stored, but for the order within a list.
_FLAT = {
    *("case_id", "extract", "version", "withdrawn", "complete", "report_date", "latest_date", "report_type"),
    *("country", "reporter", "sender", "sex", "age_group", "age_years", "weight_kg", "serious", "outcomes"),
    *("suspect_drugs", "primary_drugs", "all_drugs", "spellings", "terms", "report_kind"),
    *("position", "replaced_at"),
}
_SLOTS = "abcdefghijklmnopqrst"
# Short of the cap on rows, since cases are not dealt quite evenly.
_CASES_A_QUERY = 8500
_QUERIES_A_PART = 30
_PAGE = 5000
_NEWEST_FIRST = [{"report_date": {"order": "desc", "missing": "_last"}}, {"case_id": "asc"}]


def find(index: Index, query: Json, columns: Sequence[str], limit: int | None) -> pa.Table:
    """As `CaseStore.find`."""
    schema = found_schema(columns)
    if limit is not None and limit <= esql.ROW_CAP:
        return first(index, query, columns, limit)
    size = index.count(query)
    parts = list(flat(index, query, ["case_id", *(columns or schema.names), "report_date"], size)) if size else []
    if not parts:
        return schema.empty_table()
    found = pa.concat_tables(parts).sort_by([("report_date", "descending"), ("case_id", "ascending")])
    return found.select(schema.names).slice(0, limit)


def first(index: Index, query: Json, columns: Sequence[str], limit: int, before: Sequence[str] = ()) -> pa.Table:
    """The newest, unless something comes `before` that in the order."""
    return (
        _page(index, query, columns, limit, [*before, *_NEWEST_FIRST]) if limit else _table([], found_schema(columns))
    )


def _page(index: Index, query: Json, columns: Sequence[str], size: int, sort: Sequence[Any] = ("_doc",)) -> pa.Table:
    # Without `_score`, a hit that has none of the columns would be left out.
    wanted = ["timed_out", "_shards", "hits.hits._source", "hits.hits._score"]
    found = index.search(query=query, size=size, sort=list(sort), source=list(columns) or True, filter_path=wanted)
    return _table(found.get("hits", {}).get("hits", []), found_schema(columns))


def by_id(index: Index, source: str, case_ids: pa.ChunkedArray, columns: Sequence[str]) -> Iterator[pa.Table]:
    """A page at a time. An id that is named twice may come twice."""

    def page(start: int) -> pa.Table:
        query = both({"term": {"source": source}}, any_of("case_id", case_ids.slice(start, _PAGE).to_pylist()))
        return _page(index, query, columns, _PAGE)

    return in_threads(page, range(0, len(case_ids), _PAGE), THREADS)


def flat(index: Index, query: Json, columns: Sequence[str], size: int) -> Iterator[pa.Table]:
    """These columns of about `size` cases, in parts and in no order."""
    columns = list(dict.fromkeys(columns))
    if len(columns) > len(_SLOTS) or not _FLAT.issuperset(columns):
        # One page needs no point in time. If it is full, cases have come since they were counted.
        fits = size < _PAGE and len(page := _page(index, query, columns, _PAGE)) < _PAGE
        yield from [page] if fits else documents(index, query, columns)
        return
    schema, slots = found_schema(columns), dict(zip_longest(_SLOTS, columns, fillvalue=columns[0]))

    def rows(slices: range) -> list[pa.Table]:
        try:
            found = esql.run(index, "cases", within(query, slices), divisible=False, **slots)
        except esql.Cut:
            if len(slices) == 1:
                return list(documents(index, within(query, slices), schema.names))
            return [part for half in divided(2, slices) for part in rows(half)]
        return [pa.table([_as_stored(found[field.name], field.type) for field in schema], schema)]

    # Packing the rows into cells, as counts are, takes the cluster twice as long as all these queries.
    shares = divided(-(-size // _CASES_A_QUERY))
    with ThreadPoolExecutor(THREADS) as pool:
        for start in range(0, len(shares), _QUERIES_A_PART):
            answers = pool.map(rows, shares[start : start + _QUERIES_A_PART])
            yield pa.concat_tables(chain.from_iterable(answers)).combine_chunks()


def documents(index: Index, query: Json, columns: Sequence[str]) -> Iterator[pa.Table]:
    """Page by page and in no order, as the index stood at the start."""
    call, schema = index.cluster.call, found_schema(columns)
    point = call(lambda es: es.open_point_in_time(index=index.name, keep_alive="5m"))["id"]
    request: Json = {"query": query, "size": _PAGE, "sort": ["_shard_doc"], "source": list(columns) or True}
    request |= {"track_total_hits": False, "allow_partial_search_results": False}
    request["filter_path"] = ["pit_id", "timed_out", "_shards", "hits.hits._source", "hits.hits.sort"]
    try:
        while True:
            request["pit"] = {"id": point, "keep_alive": "5m"}
            page = call(lambda es: es.search(**request)).body
            point, hits = page["pit_id"], page.get("hits", {}).get("hits", [])
            yield _table(hits, schema)
            if len(hits) < _PAGE:
                return
            request["search_after"] = hits[-1]["sort"]
    finally:
        # It expires in any case.
        with suppress(EngineError):
            call(lambda es: es.close_point_in_time(id=point))


def _table(hits: Sequence[Json], schema: pa.Schema) -> pa.Table:
    as_text = pa.schema(field.with_type(pa.string()) if field.type == pa.date32() else field for field in schema)
    found = pa.Table.from_pylist([hit.get("_source", {}) for hit in hits], as_text).cast(schema)
    columns = [c.fill_null([]) if c.null_count and pa.types.is_list(c.type) else c for c in found.columns]
    return pa.Table.from_arrays(columns, schema=schema)


def _as_stored(column: pa.ChunkedArray, type: Any) -> pa.ChunkedArray:
    """ES|QL gives a list only where some row has several values, and a missing list as null."""
    if not pa.types.is_list(type):
        return column.cast(type)
    if not pa.types.is_list(column.type):
        values = column.combine_chunks().cast(type.value_type)
        offsets = np.concatenate([[0], np.cumsum(values.is_valid())])
        column = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values.drop_null())
    return column.cast(type).fill_null([])
