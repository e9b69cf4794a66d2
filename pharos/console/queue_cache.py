"""What it takes to filter and rank every signal, kept in memory so that the queue need not read them all each time."""

import threading
from datetime import datetime, timedelta
from typing import ClassVar

from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.base import Record, Value
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.store.audit.log import entry_id

# A process that is killed between a change and its audit entry leaves no trace to follow.
_TRUSTED_FOR = timedelta(minutes=1)
_MOST_FOLLOWED = 500


class _Strength(Value):
    cases: int
    prr: float | None = None


class Entry(Record):
    kind: ClassVar[str] = Signal.kind
    source: str
    drug: str
    reaction: str
    tier: Tier
    state: State
    owner: str | None = None
    opened_at: datetime
    unanswered_since: datetime | None = None
    held_back: str | None = None
    priority: float = 0
    measures: _Strength


_UNUSED = [name for name in Signal.model_fields if name not in Entry.model_fields]


class Roster:
    """A run changes any signal, so all are read again. Every other change names its signal in the audit log."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._entries: dict[str, Entry] = {}
        self._read_at: datetime | None = None
        self._run: Run | None = None
        self._logged = 0

    def entries(self) -> list[Entry]:
        records = self._home.records
        with self._lock:
            # These come first: whatever changes after them is caught the next time.
            head, run, now = self._home.audit.head(), records.last(Run), self._home.clock()
            logged = int(head.id) if head else 0
            trusted = self._read_at and abs(now - self._read_at) < _TRUSTED_FOR and run == self._run
            if not (trusted and 0 <= logged - self._logged <= _MOST_FOLLOWED):
                self._entries, self._read_at = {entry.id: entry for entry in records.scan(Entry, _UNUSED)}, now
            elif logged > self._logged:
                news = records.scan(AuditEntry, id=[entry_id(n + 1) for n in range(self._logged, logged)])
                subjects = list({event.subject for event in news})
                self._entries |= {entry.id: entry for entry in records.scan(Entry, _UNUSED, id=subjects)}
            self._run, self._logged = run, logged
            return [self._entries[id] for id in sorted(self._entries)]
