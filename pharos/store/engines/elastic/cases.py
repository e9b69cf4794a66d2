"""Cases in one index: a document for each case's current version, or its tombstone.

Arrow is imported only to count, read or load, since a run with nothing new asks for no more than `state`.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from pharos.common.progress import Progress, silent
from pharos.records.cases.selection import Dimension, Selection
from pharos.store.engines.elastic.cluster import THREADS, Json
from pharos.store.engines.elastic.filters import selected
from pharos.store.engines.elastic.indices import Index
from pharos.store.queries import Query

if TYPE_CHECKING:
    import pyarrow as pa


class ElasticCases:
    def __init__(self, index: Index) -> None:
        self.index = index

    def place(self, source: str) -> str:
        return f"The index {self.index.name}"

    def state(self, source: str) -> str:
        """Changes with any write to the source's cases. Empty if it has none."""
        writes = {"writes": {"sum": {"field": "_seq_no"}}}
        found = self.index.search(query={"term": {"source": source}}, size=0, track_total_hits=True, aggs=writes)
        cases = found["hits"]["total"]["value"]
        return f"{cases}:{found['aggregations']['writes']['value']:.0f}" if cases else ""

    def verify(self, source: str) -> None:
        """The cluster checks its own files, and `state` shows any change made through it."""

    def add(self, source: str, files: Sequence[Path], progress: Progress = silent) -> None:
        from pharos.store.engines.elastic.loading import load

        if files:
            load(self.index, source, files, progress)
        elif self.index.exists():
            # An interrupted ingest may have left cases that no search sees yet.
            self.index.refresh()

    def count(self, selection: Selection, by: Sequence[Dimension] = ()) -> "pa.Table":
        from pharos.store.engines.elastic.counting import count

        return count(self.index, selected(selection), by)

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> "pa.Table":
        from pharos.store.engines.elastic.reading import find

        return find(self.index, selected(selection), columns, limit)

    def best(self, selection: Selection, columns: Sequence[str], limit: int) -> "pa.Table":
        """As `find`, but in the order of the cluster's BM25 for the selection's text."""
        from pharos.store.engines.elastic.reading import first

        scored = {"bool": {"filter": selected(selection), "should": {"match": {"narrative": selection.text or ""}}}}
        return first(self.index, scored, columns, limit, ["_score"])

    def answers(self, queries: Sequence[Query]) -> list[list[Json]]:
        """The rows of each of the agents' queries."""
        from pharos.store.engines.elastic.esql import run

        def rows(query: Query) -> list[Json]:
            return list(run(self.index, query.name, None, divisible=False, **query.values).to_pylist())

        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(rows, queries))

    def export(self, source: str) -> Iterator["pa.Table"]:
        from pharos.store.engines.elastic.reading import documents

        if self.index.exists():
            yield from documents(self.index, {"term": {"source": source}}, ())
