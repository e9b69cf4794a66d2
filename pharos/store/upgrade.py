"""Bringing what an older PHAROS stored up to date, by itself, when a home is first opened.

Each engine upgrades its own files or indices. This does the rest, for both and for backups. A migration changes only
the records that still need it, so one that was killed is simply run again. Add a new one; never edit an old one.
"""

import hashlib
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from pharos.common.clock import Clock
from pharos.common.errors import Busy, Damaged, ReadOnly
from pharos.records.base import FORMAT, Record
from pharos.records.holding import Holding
from pharos.records.narrative import NarrativeReview
from pharos.records.remark import Remark
from pharos.records.source import Source
from pharos.store import lease
from pharos.store.audit.log import AuditLog
from pharos.store.checkpoints import watches_as_checkpoints
from pharos.store.engines.base import Engine, check_format
from pharos.store.engines.repository import Repository
from pharos.store.merging import merge_signals, signals_as_facts
from pharos.store.migration import Changes, Json, Migration, Read, apply
from pharos.store.notice_rows import notices_as_rows

_PATIENCE_SECONDS = 600


class Format(Record):
    """The migrations that a store has been through. One without this record is taken to have had none."""

    kind: ClassVar[str] = "format"
    id: str = "store"
    number: int = 1


def _what_the_last_run_saw(read: Read) -> Iterator[tuple[str, Json]]:
    """A watch named its extracts only by their data cut. Their cases are a baseline, and later ones are news."""
    sources = {source["id"]: source for source in read("source")}
    for watch in read("watch"):
        if watch.get("extracts") or "checkpoints" in watch or not (source := sources.get(watch["id"])):
            continue
        fingerprints = [extract["fingerprint"] for extract in source["extracts"]]
        for seen in range(len(fingerprints), 0, -1):
            if hashlib.sha256(" ".join(sorted(fingerprints[:seen])).encode()).hexdigest()[:16] == watch["data_cut"]:
                then = Source.model_validate(source | {"extracts": source["extracts"][:seen]})
                coverage = [period.model_dump(mode="json") for period in then.coverage]
                yield "watch", watch | {"extracts": fingerprints[:seen], "coverage": coverage}
                break


def _narrative_lookup_fields(read: Read) -> Iterator[tuple[str, Json]]:
    """Reviews are looked up by `adds_reactions` and `rejects_reactions`, which are computed when one is saved."""
    for review in read("narrative"):
        if "rejects_reactions" not in review:
            fields = NarrativeReview.model_validate(review).model_dump(include={"adds_reactions", "rejects_reactions"})
            yield "narrative", review | fields


def _positions_of_extracts(read: Read) -> Iterator[tuple[str, Json]]:
    """Each extract gets a position of its own. Unfinished and abandoned ones may have left cases, so they do too."""
    for source in read("source"):
        if "position" not in source:
            extracts = [extract | {"position": n} for n, extract in enumerate(source["extracts"], 1)]
            names = [each["fingerprint"].removesuffix("-abandoned") for each in extracts + source.get("unfinished", [])]
            yield "source", source | {"extracts": extracts, "position": len(names), "before_log": names}


def _used_channels(read: Read) -> Iterator[tuple[str, Json]]:
    """A record for each channel that has delivered, so that a job which lacks it is noticed from the first night."""
    deliveries = (each for kind in ("signal", "bulletin") for record in read(kind) for each in record["deliveries"])
    for channel in sorted({each["channel"] for each in deliveries if each["state"] == "delivered"}):
        yield "used_channel", {"id": channel}


def _reassignments(read: Read) -> Changes:
    """The earlier owners and due dates of a signal's actions were only in the audit log."""
    changes = defaultdict(list)
    for entry in (each for each in read("audit") if each["action"] == "action reassigned"):
        old, new = entry["old"], entry["new"]
        change = {"old_owner": old["owner"], "old_due": old["due"], "owner": new["owner"], "due": new["due"]}
        changes[entry["subject"], new["number"]].append(change | {"at": entry["at"], "actor": entry["actor"]})
    for signal in read("signal") if changes else ():
        actions = signal.get("actions", [])
        if lacking := [a for a in actions if (signal["id"], a["number"]) in changes and "reassignments" not in a]:
            for action in lacking:
                action["reassignments"] = changes[signal["id"], action["number"]]
            yield "signal", signal


MIGRATIONS: tuple[tuple[int, Migration], ...] = (
    (2, _what_the_last_run_saw),
    (3, _positions_of_extracts),
    (3, _narrative_lookup_fields),
    (3, notices_as_rows),
    (3, _reassignments),
    (3, signals_as_facts),
    (3, merge_signals),
    (3, watches_as_checkpoints),
    (3, _used_channels),
)
"""In order, each with the format that it leads to."""


def migrations_after(number: int) -> list[Migration]:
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
