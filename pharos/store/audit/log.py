"""The audit log: a hash chain that only grows."""

import hashlib
import json
from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import JsonValue

from pharos.common.clock import Clock
from pharos.records.audit import Audited, AuditEntry, AuditEvent
from pharos.store.engines.base import Row
from pharos.store.engines.repository import Repository

GENESIS = "0" * 64
_BATCH = 500


def entry_id(sequence: int) -> str:
    return f"{sequence:012d}"


def entry_hash(entry: dict[str, Any]) -> str:
    """Hashes the stored fields rather than the model's, so that adding a field does not invalidate old hashes."""
    content = {name: value for name, value in entry.items() if name != "hash"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


class AuditLog:
    def __init__(self, records: Repository, clock: Clock, settings_fingerprint: str) -> None:
        self._records = records
        self._clock = clock
        self._settings = settings_fingerprint

    def event(
        self,
        actor: str,
        action: str,
        subject: str = "",
        *,
        old: JsonValue = None,
        new: JsonValue = None,
        cutoff: date | None = None,
    ) -> AuditEvent:
        """An event as of now, for `append` or a record's `pending_audit`. Its values hold no patient-level data.

        An action is a thing and what happened to it, in plain lower-case words: `report signed`.
        """
        return AuditEvent(
            at=self._clock(),
            actor=actor,
            action=action,
            subject=subject,
            old=old,
            new=new,
            cutoff=cutoff,
            settings=self._settings,
        )

    def head(self) -> AuditEntry | None:
        return self._records.last(AuditEntry)

    def append(self, *events: AuditEvent) -> None:
        """Log each event that is not logged already."""
        for start in range(0, len(events), _BATCH):
            self._append_batch(events[start : start + _BATCH])

    def settle(self, records: Sequence[Audited]) -> None:
        """Move the pending events of saved records of one kind into the log.

        A record that someone else has changed keeps its events, and they are not logged a second time.
        """
        pending = [record for record in records if record.pending_audit]
        self.append(*(event for record in pending for event in record.pending_audit))
        for record in pending:
            record.pending_audit = []
        self._records.save_all(pending)

    def recover(self, *models: type[Audited]) -> None:
        """Log what a killed process left pending."""
        for model in models:
            self.settle(list(self._records.scan(model, unlogged=True)))

    def _append_batch(self, events: Sequence[AuditEvent]) -> None:
        while events:
            # Read the head first. If another process then logs anything, the append conflicts and we try again.
            head = self.head()
            logged = {e.event_id for e in self._records.scan(AuditEntry, event_id=[e.event_id for e in events])}
            events = [event for event in events if event.event_id not in logged]
            events = events[self._records.store.append(AuditEntry.kind, _chained(events, head)) :]


def _chained(events: Sequence[AuditEvent], head: AuditEntry | None) -> list[Row]:
    last, previous = (int(head.id), head.hash) if head else (0, GENESIS)
    rows = []
    for sequence, event in enumerate(events, last + 1):
        entry = {"id": entry_id(sequence), **event.model_dump(mode="json"), "previous": previous}
        previous = entry["hash"] = entry_hash(entry)
        rows.append(Row(entry["id"], json.dumps(entry)))
    return rows
