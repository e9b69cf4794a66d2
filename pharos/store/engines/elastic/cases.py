"""Cases in two indices: one with each case's current version or tombstone, and one with the versions they replaced.

Arrow is imported only to count, read or load, since a run with nothing new asks for no more than `state`.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from pharos.common.progress import Progress, silent
from pharos.records.cases.selection import CURRENT, Dimension, Selection
from pharos.records.source import Source
from pharos.store.engines.base import LEFT_OUT, CaseFile, RecordStore
from pharos.store.engines.elastic.cluster import THREADS, Json
from pharos.store.engines.elastic.filters import both, brought_at, replaced_at, selected
from pharos.store.engines.elastic.indices import Index
from pharos.store.queries import Query

if TYPE_CHECKING:
    import pyarrow as pa


class ElasticCases:
    def __init__(self, index: Index, replaced: Index, records: RecordStore) -> None:
        self.index = index
        self._replaced = replaced
        self._log = replaced.together_with(index)
        self._records = records
        self._before_log: dict[str, Mapping[str, int]] = {}

    def place(self, source: str) -> str:
        return f"The index {self.index.name} or {self._replaced.name}"

    def state(self, source: str) -> str:
        """Changes with any write to the source's cases. Empty if it has none."""
        writes = {"writes": {"sum": {"field": "_seq_no"}}}
        found = self._log.search(query={"term": {"source": source}}, size=0, track_total_hits=True, aggs=writes)
        cases = found["hits"]["total"]["value"]
        return f"{cases}:{found['aggregations']['writes']['value']:.0f}" if cases else ""

    def verify(self, source: str) -> None:
        """The cluster checks its own files, and `state` shows any change made through it."""

    def add(self, source: str, files: Sequence[CaseFile], replaced: "pa.Table", progress: Progress = silent) -> None:
        """A version is copied before it is overwritten, so that `rewind` can mend any interruption."""
        from pharos.store.engines.elastic import loading

        total = sum(int((file.replaced_at == CURRENT).sum()) for file in files)
        loading.send(self._replaced, source, self._copies(source, replaced))
        loading.send(self._replaced, source, loading.rows_of(files, current=False))
        current = loading.rows_of(files, current=True)
        loading.send(self.index, source, current, lambda done: progress("Indexing cases", done, total))
        progress("Indexing cases", total, total)

    def rewind(self, source: str, position: int) -> None:
        from pharos.records.cases.schema import CASE
        from pharos.store.engines.elastic import loading, reading

        self._refresh()
        _, then = self._query(Selection(source, scope="log", at=position))
        ours, later = {"term": {"source": source}}, range(position + 1, CURRENT)
        restored = reading.documents(self._replaced, both(then, replaced_at(later)), [*CASE.names, "position"])
        loading.send(self.index, source, restored)
        loading.delete(self.index, source, both(ours, brought_at(later, {})))
        loading.delete(self._replaced, source, both(ours, replaced_at(later)))

    def upgrade(self, source: Source) -> None:
        self._refresh()

    def current(self, source: str, case_ids: "pa.ChunkedArray", columns: Sequence[str]) -> "pa.Table":
        import pyarrow as pa
        import pyarrow.compute as pc

        from pharos.records.cases.columns import found_schema
        from pharos.store.engines.elastic.reading import by_id

        if not (len(case_ids) and self.index.count({"term": {"source": source}})):
            return found_schema(columns).empty_table()
        distinct = pa.chunked_array([pc.unique(case_ids)])
        return self._read(source, columns, lambda asked: pa.concat_tables(by_id(self.index, source, distinct, asked)))

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> "pa.Table":
        from pharos.store.engines.elastic.counting import count

        return count(*self._query(selection), by)

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        from pharos.store.engines.elastic.reading import find

        return self._read(selection.source, columns, lambda asked: find(*self._query(selection), asked, limit))

    def batches(self, selection: Selection, columns: Sequence[str] = ()) -> Iterator["pa.Table"]:
        from pharos.records.cases.schema import CASE
        from pharos.store.engines.elastic.reading import flat

        index, query = self._query(selection)
        if size := index.count(query):
            for part in filter(len, flat(index, query, _with_extract(columns or CASE.names), size)):
                yield self._with_positions(selection.source, part, columns)

    def best(self, selection: Selection, columns: Sequence[str], limit: int) -> "pa.Table":
        """As `find`, but in the order of the cluster's BM25 for the selection's text."""
        from pharos.store.engines.elastic.reading import first

        index, query = self._query(selection)
        scored = {"bool": {"filter": query, "should": {"match": {"narrative": selection.text or ""}}}}
        return first(index, scored, columns, limit, ["_score"])

    def answers(self, queries: Sequence[Query]) -> list[list[Json]]:
        """The rows of each of the agents' queries."""
        from pharos.store.engines.elastic.esql import run

        def rows(query: Query) -> list[Json]:
            return list(run(self.index, query.name, None, divisible=False, **query.values).to_pylist())

        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(rows, queries))

    def _query(self, selection: Selection) -> tuple[Index, Json]:
        brought, replaced = selection.log_ranges
        query = selected(selection)
        if brought != range(CURRENT):
            query = both(query, brought_at(brought, self._positions_before_log(selection.source)))
        if replaced == range(CURRENT, CURRENT + 1):
            return self.index, query
        return self._log if CURRENT in replaced else self._replaced, both(query, replaced_at(replaced))

    def _copies(self, source: str, replaced: "pa.Table") -> Iterator["pa.Table"]:
        """The current versions of these cases, with `replaced_at`."""
        import numpy as np
        import pyarrow as pa

        from pharos.records.cases.schema import CASE
        from pharos.store.engines.elastic.reading import by_id

        for position in np.setdiff1d(replaced["replaced_at"], [LEFT_OUT]):
            ids = replaced["case_id"].filter(np.asarray(replaced["replaced_at"]) == position)
            for page in by_id(self.index, source, ids, columns := [*CASE.names, "position"]):
                cases = self._with_positions(source, page, columns)
                yield cases.append_column("replaced_at", pa.repeat(position, len(cases)))

    def _read(self, source: str, columns: Sequence[str], read: Callable[[Sequence[str]], "pa.Table"]) -> "pa.Table":
        return self._with_positions(source, read(_with_extract(columns)), columns)

    def _with_positions(self, source: str, cases: "pa.Table", columns: Sequence[str]) -> "pa.Table":
        """Fill in the positions that documents of formats 1 and 2 lack, and keep only these columns."""
        import pyarrow as pa
        import pyarrow.compute as pc

        if "position" in columns and cases["position"].null_count:
            known = self._positions_before_log(source)
            old = pa.array(known.values(), pa.int32()).take(pc.index_in(cases["extract"], pa.array(known, pa.string())))
            positions = pc.coalesce(cases["position"], old).fill_null(0)
            cases = cases.set_column(cases.column_names.index("position"), "position", positions)
        return cases if "position" not in columns or "extract" in columns else cases.drop_columns("extract")

    def _positions_before_log(self, source: str) -> Mapping[str, int]:
        """They never change once the source's record has them."""
        if source not in self._before_log:
            for row in self._records.scan(Source.kind, {"id": source}, omit=["extracts"]):
                if "before_log" in json.loads(row.json):
                    self._before_log[source] = Source.model_validate_json(row.json).positions_before_log
        return self._before_log.get(source, {})

    def _refresh(self) -> None:
        """An interrupted ingest may have left cases that no search sees yet."""
        self._log.prepare()
        self._log.refresh()


def _with_extract(columns: Sequence[str]) -> Sequence[str]:
    return [*columns, "extract"] if "position" in columns else columns
