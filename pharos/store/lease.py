"""One process at a time for a piece of work, across hosts. A lease outlives its holder only briefly."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import ClassVar

from pharos.common.clock import Clock
from pharos.common.errors import Busy, EngineError
from pharos.records.base import Record
from pharos.store.engines.repository import Repository

TERM = timedelta(minutes=5)
_RENEW_SECONDS = 30


class Lease(Record):
    kind: ClassVar[str] = "lease"
    purpose: str
    host: str
    pid: int
    renewed_at: datetime

    def lapsed(self, now: datetime) -> bool:
        # A renewal far in the future means that the clock was set back, not that the holder lives.
        return abs(now - self.renewed_at) > TERM or (self.host == _host() and not _alive(self.pid))


@contextmanager
def hold(records: Repository, name: str, purpose: str, clock: Clock) -> Iterator[None]:
    """Hold the named lease for the block, or raise `Busy` at once."""
    held = records.get(Lease, name)
    if held and held.lapsed(clock()):
        records.delete(held)
    lease = Lease(id=name, purpose=purpose, host=_host(), pid=os.getpid(), renewed_at=clock())
    if records.save_all([lease]):
        other = records.get(Lease, name) or lease
        raise Busy(f"Another {other.purpose} is at work (process {other.pid} on {other.host}). Try again when it ends.")
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_RENEW_SECONDS):
            lease.renewed_at = clock()
            with suppress(EngineError):
                records.save_all([lease])

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        with suppress(EngineError):
            records.delete(lease)


def _host() -> str:
    """Containers can share a host name, yet not see each other's processes."""
    namespace = Path("/proc/self/ns/pid")
    return socket.gethostname() + (f"/{namespace.stat().st_ino}" if namespace.exists() else "")


def _alive(pid: int) -> bool:
    if os.name != "posix":
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
