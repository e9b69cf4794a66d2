"""What a migration is, and how one is applied to a store."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from pharos.common.errors import Conflict
from pharos.store.engines.base import RecordStore, Row
from pharos.store.engines.repository import batches

Json = dict[str, Any]
Read = Callable[[str], Iterable[Json]]
"""Gives the records of a kind."""
Changes = Iterator[tuple[str, Json | str]]
"""A kind, with the content of a new or changed record, or with the id of one to delete. They are made in order."""
Migration = Callable[[Read], Changes]


def apply(store: RecordStore, migration: Migration) -> None:
    """It stops at a record that someone changed after the migration had read it, and can then be applied again."""
    tokens: dict[str, dict[str, str | None]] = {}

    def read(kind: str) -> Iterator[Json]:
        own = tokens.setdefault(kind, {})
        for row in store.scan(kind, {}):
            own.setdefault(row.id, row.token)
            yield json.loads(row.json)

    def known(kind: str) -> dict[str, str | None]:
        if kind not in tokens:
            tokens[kind] = {row.id: row.token for row in store.scan(kind, {})}
        return tokens[kind]

    for (kind, deleting), group in groupby(list(migration(read)), key=lambda each: (each[0], isinstance(each[1], str))):
        own, changes, done = known(kind), [change for _, change in group], True
        if deleting:
            done = all(store.delete(kind, str(id), own.pop(str(id)) or "") for id in changes if id in own)
        records = {change["id"]: change for change in changes if isinstance(change, dict)}
        for batch in batches(Row(id, json.dumps(record), own.get(id)) for id, record in records.items()):
            written = store.write(kind, batch)
            own.update(zip((row.id for row in batch), written, strict=True))
            done = done and all(written)
        if not done:
            raise Conflict(f"Someone changed a {kind} record while it was being migrated. Try again.")
