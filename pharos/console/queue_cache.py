"""What it takes to filter and rank every signal, kept in memory so that the queue need not read them all each time."""

import threading
from collections.abc import Sequence
from datetime import datetime, timedelta

from pharos.agents.pipeline import renewed
from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.review.queue import ranked
from pharos.store.audit.log import entry_id

# A process that is killed between a change and its audit entry leaves no trace to follow.
_TRUSTED_FOR = timedelta(minutes=1)
_MOST_FOLLOWED = 500

_USED = {
    "deaths",
    "state",
    "history",
    "owner",
    "due",
    "origin",
    "actions",
    "emerging",
    "unanswered_since",
    "held_back",
    "priority",
}

_UNUSED = [name for name, field in Signal.model_fields.items() if name not in _USED and not field.is_required()]


class Roster:
    """A run changes any signal, so all are read again. Every other change names its signal in the audit log."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._renewing = threading.Lock()
        self._entries: dict[str, Signal] = {}
        self._ranked: list[Signal] = []
        self._read_at: datetime | None = None
        self._run: Run | None = None
        self._logged = 0

    def renew(self, ids: Sequence[str]) -> list[Signal]:
        """Whole. People who open the queue together wait for one renewal, and do not each make their own."""
        with self._renewing:
            signals = renewed(self._home, list(self._home.records.scan(Signal, id=ids)))
        # A renewal can move a signal in the ranking, and need leave no audit entry.
        with self._lock:
            self._read(ids)
        return signals

    def entries(self) -> list[Signal]:
        """In order of priority, and with only the fields that rank them."""
        records = self._home.records
        with self._lock:
            # These come first: whatever changes after them is caught the next time.
            head, run, now = self._home.audit.head(), records.last(Run), self._home.clock()
            logged = int(head.id) if head else 0
            trusted = self._read_at and abs(now - self._read_at) < _TRUSTED_FOR and run == self._run
            if not (trusted and 0 <= logged - self._logged <= _MOST_FOLLOWED):
                self._entries, self._read_at = {entry.id: entry for entry in records.scan(Signal, _UNUSED)}, now
                self._ranked = ranked(self._entries.values())
            elif logged > self._logged:
                news = records.scan(AuditEntry, id=[entry_id(n + 1) for n in range(self._logged, logged)])
                self._read(list({event.subject for event in news}))
            self._run, self._logged = run, logged
            return self._ranked

    def _read(self, ids: Sequence[str]) -> None:
        found = {entry.id: entry for entry in self._home.records.scan(Signal, _UNUSED, id=ids)}
        if any(self._entries.get(id) != entry for id, entry in found.items()):
            self._entries |= found
            self._ranked = ranked(self._entries.values())
