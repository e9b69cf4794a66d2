"""A record as a document: its own JSON and one more field, `pharos`, by which it is filed and checked.

`pharos.keys` has `field=value` for each top-level string and boolean, so that any field can be asked about with no
mapping of its own, and kinds that share an index cannot disagree about a type.

A floor is the most records of a kind that the store has held. Fewer than that, and an index was cut.
"""

import hashlib
import json
import zlib

from pharos.common.errors import Damaged
from pharos.store.engines.base import Row
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import AUDIT, REPORTS, STATE, Index, operation

OWN_INDEX = {"report": REPORTS, "audit": AUDIT}
WAY_BACK = (
    "Restore a snapshot of all of PHAROS's indices, or `pharos restore` a backup under a new [elasticsearch] "
    "index_prefix."
)
_LONGEST_KEY = 256
FLOOR = "floor"
_ABOVE_ANY_COUNT = 1 << 62
_MOST_KINDS = 10_000


def role_of(kind: str) -> str:
    """A kind is in the index that no person reads, unless it is known to belong elsewhere."""
    return OWN_INDEX.get(kind, STATE)


def of_kind(kind: str) -> Json:
    return {"term": {"pharos.kind": kind}}


def writing(kind: str, row: Row) -> bytes:
    record = json.loads(row.json)
    if "pharos" in record:
        raise ValueError(f"a {kind} cannot have a field named `pharos`")
    keys = [key(name, value) for name, value in record.items() if isinstance(value, str | bool)]
    filing = {"kind": kind, "id": row.id, "keys": keys, "digest": _digest(json.dumps(record))}
    if kind == "duty":
        # For the watchdog in Elastic Workflows.
        filing["done_at"] = record.get("done_at")
    return operation("index" if row.token else "create", target(kind, row.id, row.token), record | {"pharos": filing})


def as_row(document: Json, *, whole: bool = True) -> Row:
    """A `whole` document is checked, but for an audit entry: `pharos audit verify` says more of that."""
    record = document["_source"]
    filing, text = record.pop("pharos", {}), json.dumps(record)
    digest = filing.get("digest") if whole and filing.get("kind") != "audit" else None
    if "id" not in filing or (digest is not None and digest != _digest(text)):
        raise Damaged(f"The document {document['_id']} in the index {document['_index']}", "was altered", WAY_BACK)
    return Row(filing["id"], text, token_of(document))


def key(name: str, value: str | bool) -> str:
    return _shortened(f"{name}={json.dumps(value)}")


def document_id(kind: str, id: str) -> str:
    return _shortened(id if id and kind in OWN_INDEX else f"{kind}:{id}")


def target(kind: str, id: str, token: str | None) -> Json:
    version = dict(zip(("if_primary_term", "if_seq_no"), map(int, token.split(":")), strict=True)) if token else {}
    return {"_id": document_id(kind, id), **version}


def token_of(document: Json) -> str:
    return f"{document['_primary_term']}:{document['_seq_no']}"


def _shortened(text: str) -> str:
    encoded = text.encode(errors="replace")
    return text if len(encoded) <= _LONGEST_KEY else hashlib.sha256(encoded).hexdigest()


def _digest(text: str) -> int:
    return zlib.crc32(text.encode())


def note_floor(state: Index, index: Index, kind: str) -> None:
    """After records were made. A count that misses the newest only leaves the floor lower, so nothing is refreshed."""
    least = index.cluster.call(lambda es: es.count(index=index.name, query=of_kind(kind)))["count"]
    state.write([_floor(kind, least, least)], searched=False)


def begin_floors(state: Index) -> None:
    """The last step in making a store. An index without any floor was emptied."""
    state.write([_floor(FLOOR, 0, 0)])


def give_up_floor(state: Index, kind: str) -> None:
    """Before PHAROS deletes a record. A kind that it deletes from has no floor."""
    state.write([_floor(kind, 0, _ABOVE_ANY_COUNT)])


def read_floors(state: Index) -> dict[str, int]:
    found = state.search(query=of_kind(FLOOR), size=_MOST_KINDS)["hits"]["hits"]
    # Writing to another index does not refresh this one, and a read by id needs no refresh.
    ids = [document_id(FLOOR, kind) for kind in OWN_INDEX]
    found += [
        each for each in state.cluster.call(lambda es: es.mget(index=state.name, ids=ids))["docs"] if each["found"]
    ]
    return {hit["_source"]["pharos"]["id"]: hit["_source"]["least"] for hit in found}


def _floor(kind: str, least: int, version: int) -> bytes:
    """The cluster keeps the highest version, whichever writer comes last."""
    target = {"_id": document_id(FLOOR, kind), "version": version, "version_type": "external_gte"}
    return operation("index", target, {"least": least, "pharos": {"kind": FLOOR, "id": kind}})
