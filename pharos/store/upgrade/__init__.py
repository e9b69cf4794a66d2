"""Bringing what an older PHAROS stored up to date, by itself, when a home is first opened.

Each engine upgrades its own files or indices. This does the rest, for both and for backups. A migration changes only
the records that still need it, so one that was killed is simply run again.
"""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from pharos.common.clock import Clock
from pharos.common.errors import Busy, Damaged, ReadOnly
from pharos.records.base import FORMAT, Record
from pharos.records.bookkeeping import Holding, Remark
from pharos.records.source import Source
from pharos.store import lease
from pharos.store.audit.log import AuditLog
from pharos.store.engines.base import Engine, check_format
from pharos.store.engines.repository import Repository
from pharos.store.upgrade.base import Migration, apply

_PATIENCE_SECONDS = 600


class Format(Record):
    """The migrations that a store has been through. One without this record is taken to have had none."""

    kind: ClassVar[str] = "format"
    id: str = "store"
    number: int = 1


def migrations_after(number: int) -> list[Migration]:
    # Every command imports this package, and few have anything to upgrade.
    from pharos.store.upgrade.migrations import MIGRATIONS

    return [migration for target, migration in MIGRATIONS if target > number]


def is_older(engine: Engine) -> bool:
    """An empty store is not, and a newer one is refused."""
    found = Repository(engine.records).get(Format, "store") or Format()
    check_format(f"The store ({engine.description})", found.number)
    return found.number < FORMAT and bool(engine.records.kinds())


def upgrade(engine: Engine, audit: AuditLog, data_folder: Path, clock: Clock) -> None:
    """It waits for another process that is doing the same. A read-only store is read as it is."""
    records, deadline = Repository(engine.records), time.monotonic() + _PATIENCE_SECONDS
    while is_older(engine):
        try:
            # Not the lease `upgrade`, which an engine takes for its own files meanwhile.
            with lease.hold(records, Format.kind, "upgrade", clock):
                _upgrade(engine, audit, data_folder)
        except ReadOnly:
            return
        except Busy:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def mark_as_current(records: Repository) -> None:
    """For a store that was empty when it was opened, and is about to be filled."""
    if not records.get(Format, "store"):
        records.save_all([Format(number=FORMAT)])


def _upgrade(engine: Engine, audit: AuditLog, data_folder: Path) -> None:
    records = Repository(engine.records)
    found = records.get(Format, "store") or Format()
    for migration in migrations_after(found.number):
        apply(engine.records, migration)
    if older := [
        source for source in records.scan(Source) if source.before_log and not _is_taken_over(records, source)
    ]:
        _announce(records, audit, found.number)
        shutil.rmtree(data_folder / "embeddings", ignore_errors=True)
    for source in older:
        shutil.rmtree(data_folder / "cache" / source.id, ignore_errors=True)
        # It is reported to whoever asks for its cases, and must not stop the deliveries.
        with suppress(Damaged):
            engine.cases.upgrade(source)
    found.number = FORMAT
    records.save_all([found])


def _announce(records: Repository, audit: AuditLog, had: int) -> None:
    """Under ids of its own, so that it is said once however often the upgrade is begun."""
    id = f"format {FORMAT}"
    text = (
        f"The store was upgraded from format {had} to {FORMAT}, which an older PHAROS cannot open. "
        "Please make a new backup."
    )
    records.save_all([Remark(id=id, text=text)])
    event = audit.event("pharos", "store upgraded", old={"format": had}, new={"format": FORMAT})
    audit.append(event.model_copy(update={"event_id": id}))


def _is_taken_over(records: Repository, source: Source) -> bool:
    """By an upgrade that was killed later, or by a restore."""
    holding = records.get(Holding, source.id)
    return bool(holding and holding.stamps)
