"""Typed records on top of an engine's record store."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from pharos.common.errors import Conflict, NotFound
from pharos.records.base import Record
from pharos.store.engines.base import RecordStore, Row

R = TypeVar("R", bound=Record)
_ATTEMPTS = 50
_BATCH_BYTES = 16 << 20
# With more changed records than this, all are read again.
_MOST_NAMED = 500


class Repository:
    def __init__(self, store: RecordStore) -> None:
        self.store = store
        self._remembered: dict[object, tuple[dict[str, str], tuple[Any, ...]]] = {}
        self._remembering = threading.Lock()

    def get(self, model: type[R], id: str) -> R | None:
        row = self.store.read(model.kind, id)
        return _parse(model, row) if row else None

    def require(self, model: type[R], id: str) -> R:
        if record := self.get(model, id):
            return record
        raise NotFound(f"There is no {model.kind} {id}.")

    def last(self, model: type[R]) -> R | None:
        row = self.store.last(model.kind)
        return _parse(model, row) if row else None

    def scan(self, model: type[R], omit: Sequence[str] = (), **where: str | bool | Sequence[str]) -> Iterator[R]:
        """In the order of their ids. One read without the fields in `omit` cannot be saved."""
        for row in self.store.scan(model.kind, where, omit):
            yield _parse(model, row._replace(token=None) if omit else row)

    def remembered(self, model: type[R], omit: Sequence[str] = ()) -> tuple[R, ...]:
        """As a scan of all, for a process that asks often: only those whose token has changed are read again.

        Callers share the records, and must not change them.
        """
        key = (model, *omit)
        with self._remembering:
            known, records = self._remembered.get(key, ({}, ()))
            # The tokens come first, so a record that changes meanwhile is read again next time.
            if (tokens := self.store.tokens(model.kind)) != known:
                changed = [id for id, token in tokens.items() if known.get(id) != token]
                fresh = self.scan(model, omit) if len(changed) > _MOST_NAMED else self.scan(model, omit, id=changed)
                found = {each.id: each for each in (*records, *fresh) if each.id in tokens}
                records = tuple(found[id] for id in sorted(found))
                self._remembered[key] = tokens, records
            return records

    def save(self, record: Record) -> None:
        if self.save_all([record]):
            raise Conflict(f"Someone else changed {record.kind} {record.id} first.")

    def save_all(self, records: Sequence[R]) -> list[R]:
        """Save records of one kind, each on its own. Returns those that someone else changed first."""
        rows = (Row(record.id, record.model_dump_json(), record.token) for record in records)
        tokens = [token for batch in batches(rows) for token in self.store.write(records[0].kind, batch)]
        for record, token in zip(records, tokens, strict=True):
            record._token = token or record.token
        return [record for record, token in zip(records, tokens, strict=True) if token is None]

    def update(self, model: type[R], id: str, change: Callable[[R], object]) -> R:
        """Apply `change` to the stored record, and afresh whenever someone else's write comes between."""
        for _ in range(_ATTEMPTS):
            record = self.require(model, id)
            change(record)
            if not self.save_all([record]):
                return record
        raise Conflict(f"Others keep changing {model.kind} {id}; try again.")

    def delete(self, record: Record) -> bool:
        """False if someone else changed it first."""
        return record.token is not None and self.store.delete(record.kind, record.id, record.token)


def batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """As many as should be held and written at once."""
    batch, size = list[Row](), 0
    for row in rows:
        batch.append(row)
        if (size := size + len(row.json)) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse(model: type[R], row: Row) -> R:
    record = model.model_validate_json(row.json)
    record._token = row.token
    return record
