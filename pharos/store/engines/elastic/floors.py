"""The most records of each kind that the store has held. Fewer than that, and an index was cut."""

from pharos.store.engines.elastic.documents import OWN_INDEX, document_id, of_kind
from pharos.store.engines.elastic.indices import Index, operation

KIND = "floor"
_ABOVE_ANY_COUNT = 1 << 62
_MOST_KINDS = 10_000


def note(state: Index, index: Index, kind: str) -> None:
    """After records were made. A count that misses the newest only leaves the floor lower, so nothing is refreshed."""
    least = index.cluster.call(lambda es: es.count(index=index.name, query=of_kind(kind)))["count"]
    state.write([_floor(kind, least, least)], searched=False)


def begin(state: Index) -> None:
    """The last step in making a store. An index without any floor was emptied."""
    state.write([_floor(KIND, 0, 0)])


def give_up(state: Index, kind: str) -> None:
    """Before PHAROS deletes a record. A kind that it deletes from has no floor."""
    state.write([_floor(kind, 0, _ABOVE_ANY_COUNT)])


def read(state: Index) -> dict[str, int]:
    found = state.search(query=of_kind(KIND), size=_MOST_KINDS)["hits"]["hits"]
    # Writing to another index does not refresh this one, and a read by id needs no refresh.
    ids = [document_id(KIND, kind) for kind in OWN_INDEX]
    found += [
        each for each in state.cluster.call(lambda es: es.mget(index=state.name, ids=ids))["docs"] if each["found"]
    ]
    return {hit["_source"]["pharos"]["id"]: hit["_source"]["least"] for hit in found}


def _floor(kind: str, least: int, version: int) -> bytes:
    """The cluster keeps the highest version, whichever writer comes last."""
    target = {"_id": document_id(KIND, kind), "version": version, "version_type": "external_gte"}
    return operation("index", target, {"least": least, "pharos": {"kind": KIND, "id": kind}})
