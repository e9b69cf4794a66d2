"""Records, by kind and id."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from pharos.records.embedding import Embedding
from pharos.store.engines.base import Row, Where
from pharos.store.engines.elastic import documents, published
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.documents import (
    FLOOR,
    OWN_INDEX,
    as_row,
    give_up_floor,
    key,
    note_floor,
    of_kind,
)
from pharos.store.engines.elastic.indices import SIGNALS, STATE, Index, any_of, operation

SIGNAL = "signal"
_JOURNAL = "journal"
_LEASE = "lease"
# Read by id alone, and of no worth once their process has ended.
_PASSING = (_JOURNAL, _LEASE)
_PAGE = 2000


class ElasticRecords:
    def __init__(self, indices: Mapping[str, Index]) -> None:
        self._indices = indices

    def kinds(self) -> list[str]:
        shared = self._indices[STATE].distinct("pharos.kind").keys() - {*_PASSING, FLOOR}
        return sorted(shared | {kind for kind in OWN_INDEX if self.last(kind)})

    def read(self, kind: str, id: str) -> Row | None:
        return self._read_all(kind, [id])[0]

    def scan(self, kind: str, where: Where, omit: Sequence[str] = ()) -> Iterator[Row]:
        tests = [
            any_of("pharos.keys", [key(name, v) for v in ([wanted] if isinstance(wanted, str | bool) else wanted)])
            for name, wanted in where.items()
        ]
        hits = self._hits(kind, tests, source_excludes=["pharos.keys", *omit] if omit else None)
        return (as_row(hit, whole=not omit) for hit in hits)

    def tokens(self, kind: str) -> dict[str, str]:
        return {hit["sort"][0]: documents.token_of(hit) for hit in self._hits(kind, source=False)}

    def last(self, kind: str) -> Row | None:
        return next(map(as_row, self._search(kind, "desc", size=1)), None)

    def write(self, kind: str, rows: Sequence[Row]) -> list[str | None]:
        if not rows:
            return []
        index = self._index(kind)
        outcomes = index.write([documents.writing(kind, row) for row in rows], searched=kind not in _PASSING)
        tokens: list[str | None] = []
        for row, (item, resent) in zip(rows, outcomes, strict=True):
            if item["status"] != 409:
                tokens.append(documents.token_of(item))
            elif resent and (stored := self.read(kind, row.id)) and json.loads(stored.json) == json.loads(row.json):
                # The first attempt was stored, and only its reply was lost.
                tokens.append(stored.token)
            else:
                tokens.append(None)
        written = [row._replace(token=token) for row, token in zip(rows, tokens, strict=True) if token]
        if kind == SIGNAL:
            self._publish(written, urgent=not all(row.token for row in rows))
        elif kind == Embedding.kind:
            self.publish({"reaction": [row.id for row in written]})
        if kind not in _PASSING and any(token and not row.token for row, token in zip(rows, tokens, strict=True)):
            note_floor(self._indices[STATE], index, kind)
        return tokens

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
            if rows:
                # A rival may not have refreshed yet, and the caller's next search must see its rows.
                self._index(kind).refresh()
            return 0
        claim = Row(kind, json.dumps({"rows": [row[:2] for row in fresh]}), journal.token if journal else None)
        (token,) = self.write(_JOURNAL, [claim])
        if not token:
            return 0
        self.write(kind, fresh)
        self.write(_JOURNAL, [Row(kind, '{"rows": []}', token)])
        return len(fresh)

    def delete(self, kind: str, id: str, token: str) -> bool:
        index = self._index(kind)
        if not index.exists():
            return False
        if kind == _LEASE:
            # The next holder must see the work of this one.
            for each in self._indices.values():
                each.settle()
        else:
            give_up_floor(self._indices[STATE], kind)
        (outcome,) = index.write([operation("delete", documents.target(kind, id, token))], searched=kind != _LEASE)
        deleted = outcome.item["status"] == 200 or (outcome.resent and not self.read(kind, id))
        if deleted and kind == SIGNAL:
            self._indices[SIGNALS].write([operation("delete", {"_id": id})])
        return deleted

    def publish(self, where: Where, *, only_lost: bool = False) -> None:
        """Write the public copies of these signals afresh."""
        signals = self.scan(SIGNAL, where)
        while batch := list(islice(signals, _PAGE)):
            self._publish(batch, only_lost)

    def _publish(self, signals: Sequence[Row], only_lost: bool = False, urgent: bool = True) -> None:
        """A new copy is `urgent`, since another process that missed it would take it for lost."""

        def embeddings(reactions: Sequence[str]) -> list[Embedding]:
            return [Embedding.model_validate_json(row.json) for row in self._read_all(Embedding.kind, reactions) if row]

        if signals:
            self._indices[SIGNALS].write(published.writing(signals, embeddings, only_lost=only_lost), urgent=urgent)

    def _index(self, kind: str) -> Index:
        return self._indices[documents.role_of(kind)]

    def _read_all(self, kind: str, ids: Sequence[str]) -> list[Row | None]:
        index = self._index(kind)
        if not (ids and index.exists()):
            return [None] * len(ids)
        wanted = [documents.document_id(kind, id) for id in ids]
        found = index.cluster.call(lambda es: es.mget(index=index.name, ids=wanted))
        return [as_row(document) if document["found"] else None for document in found["docs"]]

    def _hits(self, kind: str, tests: Sequence[Json] = (), **request: Any) -> Iterator[Json]:
        while True:
            hits = self._search(kind, "asc", tests, size=_PAGE, **request)
            yield from hits
            if len(hits) < _PAGE:
                return
            request["search_after"] = hits[-1]["sort"]

    def _search(self, kind: str, order: str, tests: Sequence[Json] = (), **request: Any) -> list[Json]:
        query = {"bool": {"filter": [of_kind(kind), *tests]}}
        found = self._index(kind).search(query=query, sort=[{"pharos.id": order}], seq_no_primary_term=True, **request)
        return list(found["hits"]["hits"])
