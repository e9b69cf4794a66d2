"""The engine for teams: cases and records in Elasticsearch, counted by ES|QL."""

from functools import cached_property
from pathlib import Path

from pharos.common.clock import utc_now
from pharos.common.errors import EngineError
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.store import lease
from pharos.store.engines.base import RecordStore
from pharos.store.engines.elastic import upgrade
from pharos.store.engines.elastic.cases import ElasticCases
from pharos.store.engines.elastic.cluster import Cluster
from pharos.store.engines.elastic.indices import CASES, NAMES, REPLACED, Index
from pharos.store.engines.elastic.parts import Parts
from pharos.store.engines.elastic.records import ElasticRecords
from pharos.store.engines.repository import Repository
from pharos.store.held import HeldCases

OLDEST_VERSION = (8, 19)


class ElasticEngine:
    def __init__(self, settings: ElasticsearchSettings, data_folder: Path | None = None) -> None:
        self.settings = settings
        self.cluster = Cluster(settings)
        self._data_folder = data_folder
        self._parts = Parts(self.cluster, data_folder)
        self.indices = {name: Index(self.cluster, name, self._parts.guard) for name in NAMES}

    @property
    def description(self) -> str:
        return f"Elasticsearch at {self.settings.place}, indices {self.settings.index_prefix}-*"

    @cached_property
    def cases(self) -> HeldCases:
        self._upgrade_cases()
        stored = ElasticCases(self.indices[CASES], self.indices[REPLACED], self.records)
        return HeldCases(stored, self.records, self._data_folder)

    @cached_property
    def records(self) -> RecordStore:
        return ElasticRecords(self.indices)

    def check(self) -> str:
        number = self.cluster.version["number"]
        # Serverless is always current, yet gives a fixed old number.
        if not self.cluster.serverless and tuple(map(int, number.split(".")[:2])) < OLDEST_VERSION:
            raise EngineError(f"Elasticsearch at {self.settings.place} is {number}. PHAROS needs 8.19 or later.")
        self._parts.doubt()
        self._upgrade_cases()
        for index in self.indices.values():
            index.search(size=0)
        for kind in self.records.kinds():
            # Reading a record checks it.
            for _ in self.records.scan(kind, {}):
                pass
        return f"{self.description}, version {number}"

    def begin_afresh(self) -> None:
        """Accept the loss of every index, so that a backup can be restored in their place."""
        self._parts.begin_afresh()

    def drop(self) -> None:
        self._parts.drop()

    def _upgrade_cases(self) -> None:
        if self._parts.cases_await_upgrade():
            with lease.hold(Repository(self.records), "upgrade", "upgrade of the cases", utc_now):
                upgrade.cases(self.indices[CASES])
