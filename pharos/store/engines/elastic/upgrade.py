"""From formats 1 and 2. Each step can be repeated, so an upgrade that was killed goes on at the next command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pharos.common.errors import Damaged, EngineError
from pharos.records.base import FORMAT
from pharos.store.engines.elastic.cluster import Json, Refused
from pharos.store.engines.elastic.documents import (
    OWN_INDEX,
    WAY_BACK,
    as_row,
    begin_floors,
    note_floor,
    of_kind,
    role_of,
)
from pharos.store.engines.elastic.indices import (
    AUDIT,
    CASES,
    NAMES,
    REPLACED,
    REPORTS,
    SIGNALS,
    STATE,
    Index,
    definition,
)
from pharos.store.engines.elastic.records import SIGNAL, ElasticRecords

CURRENT = {"pharos_format": FORMAT}
_FORMAT_2 = {"pharos_format": 2}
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
    with _needing_rights(indices[STATE]):
        (_from_format_2 if found[STATE] == _FORMAT_2 else _from_format_1)(indices, found)


def _from_format_2(indices: Mapping[str, Index], found: Mapping[str, Json]) -> None:
    """The state index is last, since its format says whether an upgrade is due. Other losses are found afterwards."""
    indices[REPLACED].create()
    for role in NAMES:
        if found.get(role, CURRENT) != CURRENT:
            _remap(indices[role], found[role] | CURRENT)


def _from_format_1(indices: Mapping[str, Index], found: Mapping[str, Json]) -> None:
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
        note_floor(indices[STATE], indices[role_of(kind)], kind)
    begin_floors(indices[STATE])
    _remap(indices[STATE], CURRENT)
    indices[STATE].settle()


def cases(index: Index) -> None:
    """Each case is written again, with the fields that it is now counted by."""
    from pharos.store.engines.elastic.loading import reload

    index.refresh()
    older = {"must_not": {"exists": {"field": "seriousness"}}}
    for source in index.distinct("source"):
        reload(index, source, {"bool": older | {"filter": {"term": {"source": source}}}})
    with _needing_rights(index):
        _remap(index, CURRENT)


@contextmanager
def _needing_rights(index: Index) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.status != 403:
            raise
        raise EngineError(
            f"The index {index.name} needs upgrading, and this account may not change its mapping. "
            "Run `pharos doctor` and `pharos kibana roles` once with an account that may manage PHAROS's indices."
        ) from None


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
    index.cluster.call(lambda es: es.indices.put_mapping(index=index.name, meta=meta, **mappings))
