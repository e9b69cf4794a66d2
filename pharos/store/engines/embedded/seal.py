"""Knowing that the records' database is the one that PHAROS last wrote, without reading all of it each time.

The database counts its writes and its records. After each write, a small file beside it notes the count and the
database's size and times. A database with fewer writes is an older copy. One that has changed without a write was
touched by something else, and is read through before it is believed. Losing the seal costs only that reading.
"""

import json
import secrets
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64, xxh3_64_hexdigest

from pharos.common.errors import Damaged
from pharos.common.files import replacing, status_of

# A failing disk changes no file's times.
_READ_THROUGH_SECONDS = 24 * 60 * 60
_SALT = 16


class Seal(NamedTuple):
    store: str
    writes: int
    status: list[int]
    read_through_at: float


def seal_path(database: Path) -> Path:
    return database.with_suffix(".seal")


def token_for(kind: str, id: str, content: bytes, salt: str | None = None) -> str:
    """A record's token is a random part, and a checksum of that and the record."""
    salt = salt or secrets.token_hex(_SALT // 2)
    checksum = xxh3_64(f"{salt}\n{kind}\n{id}\n".encode(errors="replace"))
    checksum.update(content)
    return salt + checksum.hexdigest()


def check_record(database: Path, kind: str, id: str, content: bytes, token: str) -> None:
    if (
        not isinstance(token, str)
        or not isinstance(content, bytes)
        or token != token_for(kind, id, content, token[:_SALT])
    ):
        raise Damaged(database, f"has an altered record ({kind} {id})")


def inspect(db: sqlite3.Connection, database: Path, thorough: bool = False) -> None:
    # In this order, a write by another process can never look like damage.
    seal, status = _read(database), list(status_of(database) or ())
    store, writes, _ = _ledger(db, database)
    if seal and (seal.store != store or seal.writes > writes):
        way_back = (
            "Put back the newer file, or `pharos restore` a backup into an empty home. To go on from this one, "
            f"without what was recorded since, delete {seal_path(database)}."
        )
        raise Damaged(database, "is an older copy" if seal.store == store else "is another home's", way_back)
    touched = not seal or (seal.writes == writes and seal.status != status)
    if thorough or touched or (seal and abs(time.time() - seal.read_through_at) > _READ_THROUGH_SECONDS):
        _read_through(db, database)
        _write(database, Seal(store, writes, status, time.time()))


def renew(db: sqlite3.Connection, database: Path) -> None:
    """After a write. The checkpoint comes now, so that closing the database later leaves its file as it is."""
    db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    store, writes, _ = _ledger(db, database)
    earlier = _read(database)
    _write(database, Seal(store, writes, list(status_of(database) or ()), earlier.read_through_at if earlier else 0))


def _ledger(db: sqlite3.Connection, database: Path) -> tuple[str, int, int]:
    match db.execute("SELECT store, writes, records FROM ledger").fetchall():
        case [(str(store), int(writes), int(records))]:
            return store, writes, records
    raise Damaged(database, "has been altered")


def _read_through(db: sqlite3.Connection, database: Path) -> None:
    db.execute("BEGIN")
    try:
        if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise Damaged(database, f"has been cut or altered ({verdict.splitlines()[-1]})")
        found, (_, _, expected) = 0, _ledger(db, database)
        for row in db.execute("SELECT kind, id, CAST(json AS BLOB), token FROM records"):
            check_record(database, *row)
            found += 1
        if found != expected:
            raise Damaged(database, f"has {found:,} records, and should have {expected:,}")
    finally:
        db.rollback()


def _read(database: Path) -> Seal | None:
    with suppress(OSError):
        checksum, _, content = seal_path(database).read_bytes().partition(b" ")
        if checksum == xxh3_64_hexdigest(content).encode():
            return Seal(*json.loads(content))
    return None


def _write(database: Path, seal: Seal) -> None:
    content = json.dumps(seal).encode()
    # In a read-only home, the database is read through by each command.
    with suppress(OSError), replacing(seal_path(database), durable=False) as scratch:
        scratch.write_bytes(b"%s %s" % (xxh3_64_hexdigest(content).encode(), content))
