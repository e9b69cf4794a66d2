"""Audit events, the records that carry them until they are logged, and the log's entries."""

import uuid
from datetime import date, datetime
from typing import ClassVar

from pydantic import Field, JsonValue, computed_field

from pharos.records.base import Record, Value


class AuditEvent(Value):
    event_id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    at: datetime
    actor: str
    action: str
    subject: str = ""
    old: JsonValue = None
    new: JsonValue = None
    cutoff: date | None = None
    settings: str


class AuditEntry(AuditEvent, Record):
    """An event that is in the log's hash chain. The id is its sequence number, padded so that it sorts."""

    kind: ClassVar[str] = "audit"
    previous: str
    hash: str = ""


class Audited(Record):
    """A record that carries its audit events until they are logged, so that a crash cannot lose them."""

    pending_audit: list[AuditEvent] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unlogged(self) -> bool:
        return bool(self.pending_audit)
