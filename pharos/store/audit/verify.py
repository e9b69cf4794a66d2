"""Verifying and exporting the audit log."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from pharos.common.errors import Damaged, EngineError, UsageError
from pharos.common.files import check_ending, replacing
from pharos.records.audit import AuditEntry
from pharos.store.audit.log import GENESIS, entry_hash, entry_id
from pharos.store.engines.base import Engine, RecordStore
from pharos.store.engines.embedded import EmbeddedEngine

_COLUMNS = (
    "id",
    "at",
    "actor",
    "action",
    "subject",
    "old",
    "new",
    "cutoff",
    "settings",
    "event_id",
    "previous",
    "hash",
)


@dataclass
class Verdict:
    entries: int = 0
    head: str | None = None
    faults: list[str] = field(default_factory=list)


def verify_store(engine: Engine, head: str | None = None) -> Verdict:
    """A damaged store is a fault too. What is left of its log is still read, to say which entries were touched."""
    try:
        return verify(engine.records, head)
    except Damaged as damage:
        verdict = Verdict()
        with suppress(EngineError):
            verdict = verify(engine.unchecked_records(), head) if isinstance(engine, EmbeddedEngine) else verdict
        verdict.faults.append(str(damage))
        return verdict


def verify(store: RecordStore, head: str | None = None) -> Verdict:
    """`head` is a hash noted earlier. Only with one can a cut-off tail or a wholly rewritten chain be noticed."""
    verdict, last, previous = Verdict(), 0, GENESIS
    wanted = head.strip().lower() if head is not None else None
    if wanted is not None and (len(wanted) != len(GENESIS) or wanted.strip("0123456789abcdef")):
        raise UsageError("A head hash is 64 hexadecimal digits. The weekly digest carries one.")
    for row in store.scan(AuditEntry.kind, {}):
        verdict.entries += 1
        if not row.id.isdecimal() or row.id != entry_id(number := int(row.id)):
            verdict.faults.append(f"An entry is stored under {row.id!r}, which is not a sequence number.")
            continue
        entry = _parsed(row.json)
        if number > last + 1:
            gone = f"Entry {last + 1} was" if number == last + 2 else f"Entries {last + 1} to {number - 1} were"
            verdict.faults.append(f"{gone} removed.")
        if entry.get("hash") != entry_hash(entry):
            verdict.faults.append(f"Entry {number} was edited: its content does not match its hash.")
        elif entry.get("id") != row.id:
            verdict.faults.append(f"Entry {number} is out of order: it was written as {entry.get('id')}.")
        elif number == last + 1 and entry.get("previous") != previous:
            verdict.faults.append(f"Entry {number} does not follow from entry {last}: one of them was replaced.")
        last, previous = number, entry.get("hash", "")
        verdict.head = previous
        wanted = None if previous == wanted else wanted
    if wanted:
        verdict.faults.append("No entry has that head hash: the log's end was cut off, or the log was rewritten.")
    return verdict


def entries(store: RecordStore, subjects: Sequence[str] = (), since: date | None = None) -> Iterator[dict[str, Any]]:
    """As they are stored, so that their hashes can be checked elsewhere."""
    for row in store.scan(AuditEntry.kind, {"subject": subjects} if subjects else {}):
        entry = _parsed(row.json) or {"id": row.id}
        if not since or str(entry.get("at")) >= since.isoformat():
            yield entry


def export(found: Iterator[dict[str, Any]], path: Path) -> int:
    """As JSON Lines or a table, by the path's ending. Returns how many were written."""
    if check_ending(path, (".csv", ".jsonl", ".ndjson", ".xlsx", ".parquet")) in (".jsonl", ".ndjson"):
        count = 0
        with replacing(path) as scratch, scratch.open("w", encoding="ascii") as file:
            for count, entry in enumerate(found, 1):  # noqa: B007
                print(json.dumps(entry), file=file)
        return count
    import pyarrow as pa

    from pharos.common.tables.write import write_table

    rows = [{name: _cell(entry.get(name)) for name in _COLUMNS} for entry in found]
    write_table(pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(_COLUMNS, pa.string()))), path)
    return len(rows)


def _parsed(text: str) -> dict[str, Any]:
    """An entry that is no longer a JSON object is read as empty, and so matches no hash."""
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        return {}


def _cell(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
