"""The engine for teams: cases and records in Elasticsearch, counted by ES|QL."""

from functools import cached_property

from pharos.common.errors import EngineError
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.store.engines.base import CaseStore, RecordStore
from pharos.store.engines.elastic.cluster import Cluster
from pharos.store.engines.elastic.indices import CASES, NAMES, Index
from pharos.store.engines.elastic.records import ElasticRecords

OLDEST_VERSION = (8, 19)


class ElasticEngine:
    def __init__(self, settings: ElasticsearchSettings) -> None:
        self.settings = settings
        self.cluster = Cluster(settings)
        self.indices = {name: Index(self.cluster, name) for name in NAMES}

    @property
    def description(self) -> str:
        return f"Elasticsearch at {self.settings.place}, indices {self.settings.index_prefix}-*"

    @cached_property
    def cases(self) -> CaseStore:
        from pharos.store.engines.elastic.cases import ElasticCases

        return ElasticCases(self.indices[CASES])

    @cached_property
    def records(self) -> RecordStore:
        return ElasticRecords(self.indices)

    def check(self) -> str:
        version = self.cluster.call(lambda es: es.info())["version"]
        number = version["number"]
        # Serverless is always current, yet gives a fixed old number.
        if version.get("build_flavor") != "serverless" and tuple(map(int, number.split(".")[:2])) < OLDEST_VERSION:
            raise EngineError(f"Elasticsearch at {self.settings.place} is {number}. PHAROS needs 8.19 or later.")
        for index in self.indices.values():
            index.search(size=0)
        return f"{self.description}, version {number}"

    def drop(self) -> None:
        for index in self.indices.values():
            index.delete()
