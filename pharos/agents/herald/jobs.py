"""When each recurring job was last done. It is stored, so that a job missed during downtime is done afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import ClassVar

from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.base import Record
from pharos.settings.workflows import When
from pharos.store.audit.log import entry_id


class Duty(Record):
    kind: ClassVar[str] = "duty"
    done_at: datetime


def last_done(home: Home, name: str) -> datetime:
    """A job that was never done counts from the home's first audit entry, or else from now."""
    if not (duty := home.records.get(Duty, name)):
        first = home.records.get(AuditEntry, entry_id(1))
        duty = Duty(id=name, done_at=first.at if first else home.clock())
        home.records.save_all([duty])
    return duty.done_at


def is_due(home: Home, name: str, when: When) -> bool:
    return last_done(home, name) < when.latest(home.clock())


@contextmanager
def doing(home: Home, name: str) -> Iterator[None]:
    """The job counts as done, as of its start, only if the block succeeds."""
    started = home.clock()
    yield
    duty = home.records.get(Duty, name) or Duty(id=name, done_at=started)
    duty.done_at = started
    home.records.save_all([duty])
