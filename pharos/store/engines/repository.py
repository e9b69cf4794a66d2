"""Typed records on top of an engine's record store."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pharos.common.errors import Conflict, NotFound
from pharos.records.base import Record
from pharos.store.engines.base import RecordStore, Row

R = TypeVar("R", bound=Record)
_ATTEMPTS = 50


class Repository:
    def __init__(self, store: RecordStore) -> None:
        self.store = store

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

    def save(self, record: Record) -> None:
        if self.save_all([record]):
            raise Conflict(f"Someone else changed {record.kind} {record.id} first.")

    def save_all(self, records: Sequence[R]) -> list[R]:
        """Save records of one kind, each on its own. Returns those that someone else changed first."""
        if not records:
            return []
        tokens = self.store.write(records[0].kind, [Row(r.id, r.model_dump_json(), r.token) for r in records])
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


def _parse(model: type[R], row: Row) -> R:
    record = model.model_validate_json(row.json)
    record._token = row.token
    return record
