"""The indices: made from `mappings/` by the first write, and never by a read."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pharos.common.errors import EngineError
from pharos.common.resources import resource
from pharos.records.base import FORMAT
from pharos.store.engines.base import check_format
from pharos.store.engines.elastic.cluster import Cluster, Json, Refused

CASES = "adverse-events"
SIGNALS = "signals"
REPORTS = "regulatory-reports"
AUDIT = "audit-log"
STATE = "state"
NAMES = (CASES, SIGNALS, REPORTS, AUDIT, STATE)
_MISSING = "index_not_found_exception"
# The default of index.max_terms_count.
_MOST_TERMS = 65_536


class Index:
    def __init__(self, cluster: Cluster, role: str) -> None:
        self.cluster = cluster
        self.role = role
        self.name = f"{cluster.settings.index_prefix}-{role}"

    def exists(self) -> bool:
        """Raises for an index that this PHAROS must not touch. Asked each time, as others may drop or upgrade it."""
        with _unless(_MISSING):
            found = self.cluster.call(
                lambda es: es.indices.get_mapping(index=self.name, filter_path="*.mappings._meta")
            )
            versions = [index["mappings"]["_meta"].get("pharos_format") for index in found.body.values()]
            if not versions or None in versions:
                raise EngineError(
                    f"The index {self.name} was not made by PHAROS. Nothing was changed. "
                    "Choose another [elasticsearch] index_prefix."
                )
            check_format(f"The index {self.name}", max(versions))
            return True
        return False

    def prepare(self) -> None:
        """Comes before each write, which would otherwise make an index with guessed types."""
        if self.exists():
            return
        definition = json.loads(resource("mappings", f"{self.role}.json").read_bytes())
        definition["mappings"]["_meta"] = {"pharos_format": FORMAT}
        if self.role == CASES and self.cluster.settings.shards:
            definition["settings"]["number_of_shards"] = self.cluster.settings.shards
        with _unless("resource_already_exists_exception"):
            self.cluster.call(lambda es: es.indices.create(index=self.name, **definition))

    def search(self, **request: Any) -> Json:
        if not self.exists():
            return {"hits": {"hits": []}}
        found = self.cluster.call(
            lambda es: es.search(index=self.name, allow_partial_search_results=False, track_total_hits=False, **request)
        )
        return dict(found.body)

    def refresh(self) -> None:
        if self.exists():
            self.cluster.call(lambda es: es.indices.refresh(index=self.name))

    def delete(self) -> None:
        if self.exists():
            with _unless(_MISSING):
                self.cluster.call(lambda es: es.indices.delete(index=self.name))


def any_of(field: str, values: Sequence[str]) -> Json:
    """A filter for any number of values."""
    parts = [{"terms": {field: values[n : n + _MOST_TERMS]}} for n in range(0, len(values) or 1, _MOST_TERMS)]
    return parts[0] if len(parts) == 1 else {"bool": {"should": parts}}


@contextmanager
def _unless(error_type: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.type != error_type:
            raise
