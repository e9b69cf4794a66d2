"""Records as documents.

A document is the record's own JSON and one more field, `pharos`, by which it is filed. `pharos.keys` has
`field=value` for each top-level string and boolean, so that any field can be asked about with no mapping of its own,
and kinds that share an index cannot disagree about a type. What `mappings/` adds to that is for Kibana.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pharos.store.engines.base import Row, Where
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import AUDIT, REPORTS, SIGNALS, STATE, Index, any_of

_OWN_INDEX = {"signal": SIGNALS, "report": REPORTS, "audit": AUDIT}
_JOURNAL = "journal"
_PAGE = 2000
_REQUEST_BYTES = 8 << 20
_LONGEST_KEY = 256


class ElasticRecords:
    def __init__(self, indices: Mapping[str, Index]) -> None:
        self._indices = indices

    def kinds(self) -> list[str]:
        kinds = {"kinds": {"terms": {"field": "pharos.kind", "size": 10_000}}}
        shared = self._indices[STATE].search(size=0, aggs=kinds).get("aggregations")
        found = {bucket["key"] for bucket in shared["kinds"]["buckets"]} if shared else set()
        return sorted((found - {_JOURNAL}) | {kind for kind in _OWN_INDEX if self.last(kind)})

    def read(self, kind: str, id: str) -> Row | None:
        return self._read_all(kind, [id])[0]

    def scan(self, kind: str, where: Where, omit: Sequence[str] = ()) -> Iterator[Row]:
        tests = [
            any_of("pharos.keys", [_key(name, v) for v in ([wanted] if isinstance(wanted, str | bool) else wanted)])
            for name, wanted in where.items()
        ]
        request: Json = {"size": _PAGE, "source_excludes": ["pharos.keys", *omit] if omit else None}
        while True:
            rows = self._search(kind, "asc", tests, **request)
            yield from rows
            if len(rows) < _PAGE:
                return
            request["search_after"] = [rows[-1].id]

    def last(self, kind: str) -> Row | None:
        return next(iter(self._search(kind, "desc", size=1)), None)

    def write(self, kind: str, rows: Sequence[Row]) -> list[str | None]:
        return self._write(kind, rows, refresh=True)

    def append(self, kind: str, rows: Sequence[Row]) -> int:
        """A bulk request cannot stop at a conflict, so a writer first claims its rows in a journal, all in one write.

        Whoever finds rows in the journal creates them, in case their writer has died.
        """
        journal = self.read(_JOURNAL, kind)
        if journal:
            self.write(kind, [Row(*claimed) for claimed in json.loads(journal.json)["rows"]])
        stored = self._read_all(kind, [row.id for row in rows])
        fresh = rows[: next((n for n, row in enumerate(stored) if row), len(rows))]
        if not fresh:
            # A rival may not have refreshed yet, and the caller's next search must see its rows.
            self._index(kind).refresh()
            return 0
        claim = Row(kind, json.dumps({"rows": [row[:2] for row in fresh]}), journal.token if journal else None)
        (token,) = self._write(_JOURNAL, [claim], refresh=False)
        if not token:
            return 0
        self.write(kind, fresh)
        self._write(_JOURNAL, [Row(kind, '{"rows": []}', token)], refresh=False)
        return len(fresh)

    def delete(self, kind: str, id: str, token: str) -> bool:
        index = self._index(kind)
        if not index.exists():
            return False
        (outcome,) = index.cluster.bulk(index.name, [_line({"delete": _target(kind, id, token)})], refresh=True)
        return outcome.item["status"] == 200 or (outcome.resent and not self.read(kind, id))

    def _index(self, kind: str) -> Index:
        return self._indices[_OWN_INDEX.get(kind, STATE)]

    def _read_all(self, kind: str, ids: Sequence[str]) -> list[Row | None]:
        index = self._index(kind)
        if not (ids and index.exists()):
            return [None] * len(ids)
        found = index.cluster.call(lambda es: es.mget(index=index.name, ids=[_document_id(kind, id) for id in ids]))
        return [_row(document) if document["found"] else None for document in found["docs"]]

    def _search(self, kind: str, order: str, tests: Sequence[Json] = (), **request: Any) -> list[Row]:
        query = {"bool": {"filter": [{"term": {"pharos.kind": kind}}, *tests]}}
        found = self._index(kind).search(query=query, sort=[{"pharos.id": order}], seq_no_primary_term=True, **request)
        return [_row(hit) for hit in found["hits"]["hits"]]

    def _write(self, kind: str, rows: Sequence[Row], refresh: bool) -> list[str | None]:
        if not rows:
            return []
        index = self._index(kind)
        index.prepare()
        outcomes = [
            outcome
            for request in _requests([_operation(kind, row) for row in rows])
            for outcome in index.cluster.bulk(index.name, request, refresh=refresh)
        ]
        tokens: list[str | None] = []
        for row, (item, resent) in zip(rows, outcomes, strict=True):
            if item["status"] != 409:
                tokens.append(_token(item))
            elif resent and (stored := self.read(kind, row.id)) and json.loads(stored.json) == json.loads(row.json):
                # The first attempt was stored, and only its reply was lost.
                tokens.append(stored.token)
            else:
                tokens.append(None)
        return tokens


def _requests(operations: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    start = size = 0
    for n, operation in enumerate(operations, 1):
        size += len(operation)
        if size >= _REQUEST_BYTES or n == len(operations):
            yield operations[start:n]
            start, size = n, 0


def _operation(kind: str, row: Row) -> bytes:
    record = json.loads(row.json)
    if "pharos" in record:
        raise ValueError(f"a {kind} cannot have a field named `pharos`")
    keys = [_key(name, value) for name, value in record.items() if isinstance(value, str | bool)]
    action = {"index" if row.token else "create": _target(kind, row.id, row.token)}
    return _line(action) + _line(record | {"pharos": {"kind": kind, "id": row.id, "keys": keys}})


def _row(document: Json) -> Row:
    record = document["_source"]
    return Row(record.pop("pharos")["id"], json.dumps(record), _token(document))


def _key(name: str, value: str | bool) -> str:
    return _shortened(f"{name}={json.dumps(value)}")


def _document_id(kind: str, id: str) -> str:
    return _shortened(id if id and kind in _OWN_INDEX else f"{kind}:{id}")


def _shortened(text: str) -> str:
    encoded = text.encode(errors="replace")
    return text if len(encoded) <= _LONGEST_KEY else hashlib.sha256(encoded).hexdigest()


def _target(kind: str, id: str, token: str | None) -> Json:
    version = dict(zip(("if_primary_term", "if_seq_no"), map(int, token.split(":")), strict=True)) if token else {}
    return {"_id": _document_id(kind, id), **version}


def _token(document: Json) -> str:
    return f"{document['_primary_term']}:{document['_seq_no']}"


def _line(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
