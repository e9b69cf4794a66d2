"""From format 1 to format 2. Each step can be repeated, so an upgrade that was killed goes on at the next command."""

from collections.abc import Mapping

from pharos.common.errors import Damaged, EngineError
from pharos.records.base import FORMAT
from pharos.store.engines.elastic import floors
from pharos.store.engines.elastic.cluster import Json, Refused
from pharos.store.engines.elastic.documents import OWN_INDEX, WAY_BACK, as_row, of_kind, role_of
from pharos.store.engines.elastic.indices import AUDIT, CASES, NAMES, REPORTS, SIGNALS, STATE, Index, definition
from pharos.store.engines.elastic.records import SIGNAL, ElasticRecords

CURRENT = {"pharos_format": FORMAT}
# From this mark on, the older PHAROS refuses the index.
_BEGUN = CURRENT | {"upgrading": True}
# Format 1 made an index at its first write. These entries in the audit log show that there was one.
_WITNESSES = {CASES: "ingest finished", SIGNALS: "signal opened", REPORTS: "report drafted"}
_BATCH = 500


def is_due(found: Mapping[str, Json]) -> bool:
    return found.get(STATE, CURRENT) != CURRENT


def is_begun(meta: Json) -> bool:
    return meta == _BEGUN


def records(indices: Mapping[str, Index], found: Mapping[str, Json]) -> None:
    """Takes seconds. The cases wait for a command that needs them, so that no page is held up meanwhile."""
    _refuse_losses(indices, found)
    for role in reversed(NAMES):
        if role not in found:
            indices[role].create()
        elif found[role] != CURRENT:
            _remap(indices[role], _BEGUN if role in (STATE, CASES) else CURRENT)
    store = ElasticRecords(indices)
    while hits := indices[SIGNALS].search(query=of_kind(SIGNAL), size=_BATCH, seq_no_primary_term=True)["hits"]["hits"]:
        rows = [as_row(hit)._replace(token=None) for hit in hits]
        # Each one's copy takes its place. One that an earlier attempt had moved is not written again.
        if None in store.write(SIGNAL, rows):
            indices[STATE].refresh()
            store.publish({"id": [row.id for row in rows]})
        indices[SIGNALS].settle()
    store.write("duty", list(store.scan("duty", {})))
    for kind in {*store.kinds(), *OWN_INDEX}:
        floors.note(indices[STATE], indices[role_of(kind)], kind)
    floors.begin(indices[STATE])
    _remap(indices[STATE], CURRENT)
    indices[STATE].settle()


def cases(index: Index) -> None:
    """Each case is written again, with the fields that it is now counted by."""
    from pharos.store.engines.elastic.loading import reload

    index.refresh()
    older = {"must_not": {"exists": {"field": "seriousness"}}}
    for source in index.distinct("source"):
        reload(index, source, {"bool": older | {"filter": {"term": {"source": source}}}})
    _remap(index, CURRENT)


def _refuse_losses(indices: Mapping[str, Index], found: Mapping[str, Json]) -> None:
    if AUDIT in found:
        actions = indices[AUDIT].distinct("action")
        needed = [role for role, action in _WITNESSES.items() if action in actions]
    else:
        needed = [AUDIT] if indices[STATE].count(of_kind("run")) else []
    if lost := [role for role in needed if role not in found]:
        raise Damaged(f"The index {indices[lost[0]].name}", "is missing", WAY_BACK)


def _remap(index: Index, meta: Json) -> None:
    mappings = definition(index.role)["mappings"]
    try:
        index.cluster.call(lambda es: es.indices.put_mapping(index=index.name, meta=meta, **mappings))
    except Refused as refusal:
        if refusal.status != 403:
            raise
        raise EngineError(
            f"The index {index.name} needs upgrading, and this account may not change its mapping. "
            "Run `pharos doctor` once with an account that may manage PHAROS's indices."
        ) from None
