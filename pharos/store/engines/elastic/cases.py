"""Cases in one index: a document for each case's current version, or its tombstone."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from pharos.common.progress import Progress, silent
from pharos.records.cases.columns import count_schema, found_schema
from pharos.records.cases.selection import Dimension, Selection
from pharos.store.engines.elastic import counting, esql, reading
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.filters import selected
from pharos.store.engines.elastic.indices import Index
from pharos.store.queries import Query


class ElasticCases:
    def __init__(self, index: Index) -> None:
        self.index = index

    def add(self, source: str, files: Sequence[Path], progress: Progress = silent) -> None:
        from pharos.store.engines.elastic.loading import load

        if files:
            load(self.index, source, files, progress)

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> pa.Table:
        if not self.index.exists():
            return pa.Table.from_pylist([] if by else [{"cases": 0}], count_schema(by))
        return counting.count(self.index, selected(selection), by)

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> pa.Table:
        query, schema = selected(selection), found_schema(columns)
        if limit is not None and limit <= esql.ROW_CAP:
            return reading.newest(self.index, query, columns, limit)
        size = esql.total(self.index, query) if self.index.exists() else 0
        parts = list(reading.flat(self.index, query, [*(columns or schema.names), "report_date"], size)) if size else []
        if not parts:
            return schema.empty_table()
        found = pa.concat_tables(parts).sort_by([("report_date", "descending"), ("case_id", "ascending")])
        return found.select(schema.names).slice(0, limit)

    def answers(self, queries: Sequence[Query]) -> list[list[Json]]:
        """The rows of each of the agents' queries."""

        def rows(query: Query) -> list[Json]:
            return list(esql.run(self.index, query.name, None, divisible=False, **query.values).to_pylist())

        with ThreadPoolExecutor(esql.THREADS) as pool:
            return list(pool.map(rows, queries))

    def export(self, source: str) -> Iterator[pa.Table]:
        if self.index.exists():
            yield from reading.documents(self.index, {"term": {"source": source}}, ())
