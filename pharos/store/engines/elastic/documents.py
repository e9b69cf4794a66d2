"""A record as a document: its own JSON and one more field, `pharos`, by which it is filed and checked.

`pharos.keys` has `field=value` for each top-level string and boolean, so that any field can be asked about with no
mapping of its own, and kinds that share an index cannot disagree about a type.
"""

import hashlib
import json
import zlib

from pharos.common.errors import Damaged
from pharos.store.engines.base import Row
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import AUDIT, REPORTS, STATE, operation

OWN_INDEX = {"report": REPORTS, "audit": AUDIT}
WAY_BACK = (
    "Restore a snapshot of all of PHAROS's indices, or `pharos restore` a backup under a new [elasticsearch] "
    "index_prefix."
)
_LONGEST_KEY = 256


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
