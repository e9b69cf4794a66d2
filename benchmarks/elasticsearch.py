"""The Elasticsearch engine beside the bare client and the bare query.

    python -m benchmarks.elasticsearch ingest QUARTER.zip    into indices of its own, which it deletes
    python -m benchmarks.elasticsearch screen                on the cases that the home holds

The cluster is the home's: see docs/elasticsearch.md.
"""

import argparse
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Callable
from pathlib import Path

from elasticsearch import Elasticsearch, helpers
from elasticsearch.serializer import OrjsonSerializer

from benchmarks.timing import pharos
from pharos.home import Home
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.store.engines.elastic import ElasticEngine
from pharos.store.engines.elastic.cluster import credentials
from pharos.store.engines.elastic.indices import CASES

_PAIRS = """FROM {} | STATS n = COUNT(*) BY suspect_drugs, terms
    | STATS cells = VALUES(CONCAT(suspect_drugs, "\\t", terms, "\\t", n::keyword)) BY LEFT(terms, 2) | LIMIT 10000"""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", choices=["ingest", "screen"])
    parser.add_argument("quarter", nargs="?", type=Path)
    parser.add_argument("--rounds", type=int, default=2)
    asked = parser.parse_args(arguments)
    settings = Home().settings.elasticsearch
    if not settings.url:
        print("Elasticsearch: skipped, as PHAROS_ELASTICSEARCH_URL is not set.")
        return
    if asked.work == "ingest" and not asked.quarter:
        parser.error("name the quarter to ingest")
    client = Elasticsearch(settings.nodes, request_timeout=900, serializer=OrjsonSerializer(), **credentials())
    for _ in range(asked.rounds):
        with tempfile.TemporaryDirectory() as folder:
            if asked.work == "ingest":
                _ingest(client, settings, asked.quarter, folder)
            else:
                _screen(client, settings, folder)


def _ingest(client: Elasticsearch, settings: ElasticsearchSettings, quarter: Path, folder: str) -> None:
    ours, bare = (
        ElasticEngine(settings.model_copy(update={"index_prefix": f"bench-{uuid.uuid4().hex[:8]}"})) for _ in range(2)
    )
    try:
        seconds = _pharos(ours.settings, folder, "ingest", quarter)
        index = bare.indices[CASES]
        index.prepare()
        hits = helpers.scan(client, index=ours.indices[CASES].name, size=5000)
        actions = [{"_id": hit["_id"], "_source": hit["_source"]} for hit in hits]

        def bulk() -> None:
            deque(helpers.parallel_bulk(client, actions, thread_count=3, chunk_size=4000, index=index.name), 0)
            index.refresh()

        floor = _timed(bulk)
    finally:
        ours.drop()
        bare.drop()
    print(
        f"ingest of {len(actions):,} cases: from the zip {len(actions) / seconds:,.0f} a second, "
        f"bare parallel_bulk of ready documents {len(actions) / floor:,.0f}: {floor / seconds:.2f}x its rate"
    )


def _screen(client: Elasticsearch, settings: ElasticsearchSettings, folder: str) -> None:
    """Each round has a new home, and so nothing kept from the last."""
    query = _PAIRS.format(f"{settings.index_prefix}-{CASES}")
    floor = _timed(lambda: client.esql.query(query=query, format="arrow"))
    seconds = _pharos(settings, folder, "screen", "--all", "--out", Path(folder, "all.parquet"))
    print(f"screen --all {seconds:.1f} s, bare pair query {floor:.1f} s: {seconds / floor:.2f}x its time")


def _pharos(settings: ElasticsearchSettings, home: str, *words: object) -> float:
    return pharos(Path(home), *words, cluster=settings.url or "", prefix=settings.index_prefix).seconds


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
