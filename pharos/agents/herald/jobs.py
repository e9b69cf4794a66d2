"""When each recurring job was last done. It is stored, so that a job missed during downtime is done afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import ClassVar, NamedTuple

from pharos.common.clock import is_ahead
from pharos.common.wording import moment
from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.base import Record
from pharos.settings.workflows import When
from pharos.store.audit.log import entry_id

# The longest period of any job. A wrong clock is reported for this long, so that a digest mentions it.
_WEEK = timedelta(days=7)


class JobRecord(Record):
    kind: ClassVar[str] = "duty"
    done_at: datetime
    done_before: datetime | None = None
    # When PHAROS found that `done_at` lay in the future, and what `done_at` then was.
    put_right_at: datetime | None = None
    false_time: datetime | None = None

    def last_done(self, now: datetime) -> datetime:
        """When the job was last done, ignoring times in the future. If there is no other, a week ago."""
        return next((at for at in (self.done_at, self.done_before) if at and not is_ahead(at, now)), now - _WEEK)


class DueJob(NamedTuple):
    """When a job was last done, and the scheduled time at which it is now due."""

    since: datetime
    slot: datetime

    @property
    def key(self) -> str:
        """Identifies this turn across retries. The slot alone could have been used already under a wrong clock."""
        return f"{self.since} {self.slot}"


def last_done(home: Home, name: str) -> datetime:
    """When the job was last done. If it never was, the time of the home's first audit entry, or else now."""
    if not (duty := home.records.get(JobRecord, name)):
        first = home.records.get(AuditEntry, entry_id(1))
        duty = JobRecord(id=name, done_at=first.at if first else home.clock())
        home.records.save_all([duty])
    return duty.last_done(home.clock())


def due(home: Home, name: str, when: When) -> DueJob | None:
    """The job's turn, if its scheduled time has passed since it was last done."""
    turn = DueJob(last_done(home, name), when.latest(home.clock()))
    return turn if turn.since < turn.slot else None


@contextmanager
def recording(home: Home, name: str) -> Iterator[None]:
    """Record the job as done, with its starting time, if the block succeeds."""
    started = home.clock()
    yield
    duty = home.records.get(JobRecord, name) or JobRecord(id=name, done_at=started)
    duty.done_before, duty.done_at = duty.last_done(started), started
    home.records.save_all([duty])


def reset_future_times(home: Home) -> bool:
    """Reset the jobs that were marked as done while the clock was ahead. True if there were any."""
    now = home.clock()
    wrong = [duty for duty in home.records.scan(JobRecord) if is_ahead(duty.done_at, now)]
    for duty in wrong:
        duty.put_right_at, duty.false_time, duty.done_at = now, duty.done_at, duty.last_done(now)
    home.records.save_all(wrong)
    return bool(wrong)


def clock_faults(home: Home) -> list[str]:
    """A warning, if a job is or was lately recorded as done at a time in the future."""
    now, duties = home.clock(), list(home.records.scan(JobRecord))
    times = [duty.done_at for duty in duties if is_ahead(duty.done_at, now)]
    times += [d.false_time for d in duties if d.false_time and d.put_right_at and abs(now - d.put_right_at) <= _WEEK]
    return [
        f"The clock has been wrong. A job was done at {moment(latest)}, which then turned out to lie in the future. "
        "Reminders and digests go on by the present clock: check it. Pages may have been escalated early."
        for latest in sorted(times)[-1:]
    ]
