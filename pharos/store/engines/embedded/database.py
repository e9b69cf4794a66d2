"""Connections to the records' SQLite file. It is made by the first write, and never in place of one that was lost."""

import os
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pharos.common.errors import Damaged, EngineError, ReadOnly
from pharos.common.files import FileStatus, status_of
from pharos.records.base import FORMAT
from pharos.store.engines.base import check_format
from pharos.store.engines.embedded import seal

INDEXED = (
    *("event_id", "subject", "signal_id", "series", "unlogged", "undelivered", "escalating", "ticket_open"),
    *("announced", "actions_open", "adds_reactions", "rejects_reactions", "opened_as"),
    *("wave_waiting", "has_merged", "case_id", "notice_id", "waiting", "subject_key"),
)
"""Asked about for a signal's page, or when there is nothing to do, which must not cost a read of every record."""
# The first format with a ledger and a seal.
_SEALED_SINCE = 2
_BUSY_SECONDS = 60
_OUTSIDE_CAUSES = ("BUSY", "LOCKED", "NOMEM", "READONLY", "IOERR", "FULL", "CANTOPEN", "PERM", "PROTOCOL", "TOOBIG")


class Connection(sqlite3.Connection):
    # False in a database of format 1 that cannot be upgraded, and when its damage is what is being looked at.
    checked = True
    indexed: frozenset[str] = frozenset()
    inode = 0


class Database:
    def __init__(self, path: Path, checked: bool = True) -> None:
        self.path = path
        self._checked = checked
        self._threads = threading.local()
        self._inspecting = threading.Lock()
        self._trusted: FileStatus | None = None

    def verify(self) -> None:
        with self.reading() as db:
            if db.checked:
                seal.inspect(db, self.path, thorough=True)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explaining():
            if not (status := self._status()):
                # Looking at an empty home leaves nothing behind in it.
                with closing(sqlite3.connect(":memory:", factory=Connection)) as db:
                    _prepare(db)
                    db.checked = False
                    yield db
            elif self._checked and self._writable():
                yield self._inspected(self._own_connection(status), status)
            else:
                with closing(self._read_only_connection()) as db:
                    yield self._inspected(db, status)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._explaining():
            status = self._status()
            if not self._writable():
                raise ReadOnly(f"{self.path.parent} is read-only, so nothing new can be stored.")
            db = self._inspected(self._own_connection(status), status)
            with db:
                db.execute("UPDATE ledger SET writes = writes + 1")
                yield db
            seal.renew(db, self.path)

    def _status(self) -> FileStatus | None:
        """None in a home that has never been written to."""
        # In this order, since another process may be making all three just now.
        folder = self.path.parent
        if (status := status_of(self.path)) and status.size:
            return status
        used = seal.seal_path(self.path).exists() or any(folder.glob("cases/*/*"))
        if (status := status_of(self.path)) and status.size:
            return status
        if used:
            raise Damaged(self.path, "is empty" if status else "is missing")
        return None

    def _writable(self) -> bool:
        nearest = next(folder for folder in self.path.parents if folder.exists())
        return os.access(nearest, os.W_OK) and (os.access(self.path, os.W_OK) or not self.path.exists())

    def _own_connection(self, status: FileStatus | None) -> Connection:
        db: Connection | None = getattr(self._threads, "db", None)
        if db is None or not status or db.inode != status.inode:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level="IMMEDIATE", factory=Connection)
            db.inode = self.path.stat().st_ino
            if self._format(db) < FORMAT or _indices(db) < set(INDEXED):
                if self._format(db) >= _SEALED_SINCE:
                    self._inspected(db, status)
                _prepare(db)
            db.indexed, self._threads.db = frozenset(INDEXED), db
        return db

    def _read_only_connection(self) -> Connection:
        """It serves one query, since without a write-ahead log it would never learn of another user's writes."""
        logged = self.path.with_name(f"{self.path.name}-wal").exists()
        db = sqlite3.connect(
            f"{self.path.as_uri()}?{'mode=ro' if logged else 'immutable=1'}", uri=True, factory=Connection
        )
        db.checked, db.indexed = self._checked and self._format(db) >= _SEALED_SINCE, _indices(db)
        return db

    def _format(self, db: Connection) -> int:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        check_format(self.path, found)
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if self._checked and found < _SEALED_SINCE and ("ledger" in tables or seal.seal_path(self.path).exists()):
            # Unless another process has just upgraded it.
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found < _SEALED_SINCE:
                raise Damaged(self.path, "is an older copy, or has been altered")
        return int(found)

    def _inspected(self, db: Connection, status: FileStatus | None) -> Connection:
        with self._inspecting:
            if db.checked and (not status or status != self._trusted):
                seal.inspect(db, self.path)
                self._trusted = status
        return db

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_OUTSIDE_CAUSES):
                advice = "Check that the disk has room and that the folder is writable."
                raise EngineError(f"{self.path}: {error}. {advice}") from error
            # An error's own text may quote a record.
            raise Damaged(
                self.path, f"has been cut or altered ({getattr(error, 'sqlite_errorname', 'text')})"
            ) from error


def field_path(field: str) -> str:
    if not field.isidentifier():
        raise ValueError(f"{field!r} is not a field name")
    return f"'$.{field}'"


def _indices(db: Connection) -> frozenset[str]:
    names = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    return frozenset(field for field in INDEXED if f"by_{field}" in names)


def _prepare(db: Connection) -> None:
    """Make the tables, or bring older ones up to date: all of it in one transaction, or none."""
    db.execute("PRAGMA journal_mode = WAL")
    db.create_function("token_for", 3, seal.token_for)
    with db:
        db.execute("BEGIN IMMEDIATE")
        if db.execute("PRAGMA user_version").fetchone()[0] < _SEALED_SINCE:
            db.execute(
                "CREATE TABLE IF NOT EXISTS records (kind TEXT, id TEXT, token TEXT, json TEXT, PRIMARY KEY (kind, id))"
            )
            db.execute("UPDATE records SET token = token_for(kind, id, CAST(json AS BLOB))")
            db.execute(
                "CREATE TABLE ledger AS SELECT ? AS store, 0 AS writes, count(*) AS records FROM records",
                [uuid.uuid4().hex],
            )
        db.execute(f"PRAGMA user_version = {FORMAT}")
        for name in INDEXED:
            db.execute(
                f"CREATE INDEX IF NOT EXISTS by_{name} ON records (kind, json_extract(json, {field_path(name)}))"
            )
