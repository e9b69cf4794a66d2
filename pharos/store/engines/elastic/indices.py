"""One index: its definition in `mappings/`, and the requests that read and write it."""

import atexit
import copy
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from pharos.common.errors import EngineError
from pharos.common.resources import resource
from pharos.records.base import FORMAT
from pharos.store.engines.elastic.cluster import MISSING, BulkResult, Cluster, Json, Refused

CASES = "adverse-events"
# The versions that have been replaced. It has the mapping of `CASES`.
REPLACED = "replaced-cases"
SIGNALS = "signals"
REPORTS = "regulatory-reports"
AUDIT = "audit-log"
STATE = "state"
NAMES = (CASES, REPLACED, SIGNALS, REPORTS, AUDIT, STATE)
# The default of index.max_terms_count.
_MOST_TERMS = 65_536
REQUEST_BYTES = 8 << 20


class Index:
    def __init__(self, cluster: Cluster, role: str, guard: Callable[[bool], bool] = lambda writing: True) -> None:
        """`guard` comes before each request. It says whether there is a store, and raises if that is not whole."""
        self.cluster = cluster
        self.role = role
        self.name = f"{cluster.settings.index_prefix}-{role}"
        self._guard = guard
        self._unseen = False

    def together_with(self, other: "Index") -> "Index":
        """For reading both at once."""
        both = copy.copy(self)
        both.name = f"{self.name},{other.name}"
        return both

    def exists(self) -> bool:
        return self._guard(False)

    def prepare(self) -> None:
        """Comes before each write, which would otherwise make an index with guessed types."""
        self._guard(True)

    def create(self) -> None:
        body = definition(self.role)
        body["mappings"]["_meta"] = {"pharos_format": FORMAT}
        if self.role == CASES and self.cluster.settings.shards and not self.cluster.serverless:
            body["settings"]["number_of_shards"] = self.cluster.settings.shards
        with unless("resource_already_exists_exception"):
            self.cluster.call(lambda es: es.indices.create(index=self.name, **body))

    def search(self, **request: Any) -> Json:
        if not self.exists():
            return {"hits": {"hits": [], "total": {"value": 0}}}
        self.settle()
        request = {"allow_partial_search_results": False, "track_total_hits": False} | request
        return dict(self.cluster.call(lambda es: es.search(index=self.name, **request)).body)

    def count(self, query: Json | None = None) -> int:
        return int(self.search(query=query, size=0, track_total_hits=True)["hits"]["total"]["value"])

    def distinct(self, field: str, query: Json | None = None) -> dict[str, int]:
        """The documents with each value of a field that has at most some ten thousand."""
        values = {"values": {"terms": {"field": field, "size": _MOST_TERMS - 1}}}
        found = self.search(query=query, size=0, aggs=values).get("aggregations")
        return {bucket["key"]: bucket["doc_count"] for bucket in found["values"]["buckets"]} if found else {}

    def write(self, operations: Sequence[bytes], *, searched: bool = True, urgent: bool = True) -> list[BulkResult]:
        """Documents that are only ever read by id are not `searched`, and need no refresh.

        If they are not `urgent`, other processes find them only after the cluster's own refresh, in a second or so.
        """
        self.prepare()
        requests = list(_requests(operations))
        at_once = searched and urgent and len(requests) == 1 and not self.cluster.serverless
        outcomes = [each for request in requests for each in self.cluster.bulk(self.name, request, refresh=at_once)]
        if searched and not at_once:
            self._unseen = True
            if self.cluster.serverless:
                # It throttles forced refreshes, so there is one only before a search, or when the work ends.
                atexit.unregister(self._settle_at_exit)
                atexit.register(self._settle_at_exit)
            elif urgent:
                self.settle()
        return outcomes

    def settle(self) -> None:
        """Let every search see what this process has written."""
        if self._unseen:
            self.refresh()

    def refresh(self) -> None:
        self._unseen = False
        self.cluster.call(lambda es: es.indices.refresh(index=self.name))

    def delete(self) -> None:
        self._unseen = False
        with unless(MISSING):
            self.cluster.call(lambda es: es.indices.delete(index=self.name))

    def _settle_at_exit(self) -> None:
        # The cluster refreshes by itself within seconds.
        with suppress(EngineError):
            self.settle()


def definition(role: str) -> Json:
    return dict(json.loads(resource("mappings", f"{CASES if role == REPLACED else role}.json").read_bytes()))


def any_of(field: str, values: Sequence[str]) -> Json:
    """A filter for any number of values."""
    parts = [{"terms": {field: values[n : n + _MOST_TERMS]}} for n in range(0, len(values) or 1, _MOST_TERMS)]
    return parts[0] if len(parts) == 1 else {"bool": {"should": parts}}


def operation(action: str, target: Json, document: Json | None = None) -> bytes:
    """One item of a bulk request."""
    lines = [{action: target}] if document is None else [{action: target}, document]
    return b"".join(json.dumps(line, separators=(",", ":")).encode() + b"\n" for line in lines)


@contextmanager
def unless(error_type: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.type != error_type:
            raise


def _requests(operations: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    start = size = 0
    for n, each in enumerate(operations, 1):
        size += len(each)
        if size >= REQUEST_BYTES or n == len(operations):
            yield operations[start:n]
            start, size = n, 0
