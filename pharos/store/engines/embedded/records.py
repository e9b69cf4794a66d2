"""Records in SQLite."""

import json
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pharos.common.errors import EngineError
from pharos.records.base import FORMAT
from pharos.store.engines.base import Row, Where, check_format

# Asked about for a signal's page, or when there is nothing to do, which must not cost a read of every record.
_INDEXED = ("event_id", "subject", "signal_id", "series", "unlogged", "undelivered", "escalating", "ticket_open")
_PAGE = 2000


class SqliteRecords:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._threads = threading.local()

    def kinds(self) -> list[str]:
        with self._connection() as db:
            return [kind for (kind,) in db.execute("SELECT DISTINCT kind FROM records ORDER BY kind")]

    def clear(self) -> None:
        with self._connection(writing=True) as db:
            db.execute("DELETE FROM records")

    def read(self, kind: str, id: str) -> Row | None:
        return self._one("SELECT id, json, token FROM records WHERE kind = ? AND id = ?", kind, id)

    def last(self, kind: str) -> Row | None:
        return self._one("SELECT id, json, token FROM records WHERE kind = ? ORDER BY id DESC LIMIT 1", kind)

    def scan(self, kind: str, where: Where, omit: Sequence[str] = ()) -> Iterator[Row]:
        body = f"json_remove(json, {', '.join(map(_path, omit))})" if omit else "json"
        fields = (name if name == "id" else f"json_extract(json, {_path(name)})" for name in where)
        tests = "".join(f" AND {field} IN (SELECT value FROM json_each(?))" for field in fields)
        values = [json.dumps([value] if isinstance(value, str | bool) else list(value)) for value in where.values()]
        # Without statistics, SQLite would sooner walk all records in order than use an index and sort.
        table = next((f"records INDEXED BY by_{name}" for name in where if name in _INDEXED), "records")
        query = f"SELECT id, {body}, token FROM {table} WHERE kind = ? AND id > ?{tests} ORDER BY id LIMIT {_PAGE}"
        after = ""
        while True:
            with self._connection() as db:
                rows = db.execute(query, (kind, after, *values)).fetchall()
            yield from map(Row._make, rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1][0]

    def write(self, kind: str, rows: Sequence[Row]) -> list[str | None]:
        with self._connection(writing=True) as db:
            return [_write(db, kind, row) for row in rows]

    def append(self, kind: str, rows: Sequence[Row]) -> int:
        with self._connection(writing=True) as db:
            return next((n for n, row in enumerate(rows) if not _write(db, kind, row)), len(rows))

    def delete(self, kind: str, id: str, token: str) -> bool:
        with self._connection(writing=True) as db:
            return db.execute("DELETE FROM records WHERE (kind, id, token) = (?, ?, ?)", (kind, id, token)).rowcount > 0

    def _one(self, query: str, *values: str) -> Row | None:
        with self._connection() as db:
            row = db.execute(query, values).fetchone()
        return Row(*row) if row else None

    @contextmanager
    def _connection(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._threads, "db"):
                if not (writing or self.path.exists()):
                    # Looking at an empty home leaves nothing behind in it.
                    yield _prepared(sqlite3.connect(":memory:"), self.path)
                    return
                self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                self._threads.db = _prepared(sqlite3.connect(self.path, 60, isolation_level="IMMEDIATE"), self.path)
            with self._threads.db as db:
                yield db
        except sqlite3.Error as error:
            raise EngineError(
                f"{self.path}: {error}. Check that the disk has room and that the folder is writable."
            ) from error


def _path(field: str) -> str:
    if not field.isidentifier():
        raise ValueError(f"{field!r} is not a field name")
    return f"'$.{field}'"


def _prepared(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    check_format(path, found)
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if not present >= {f"by_{name}" for name in _INDEXED}:
        indices = "".join(
            f"CREATE INDEX IF NOT EXISTS by_{name} ON records (kind, json_extract(json, {_path(name)}));"
            for name in _INDEXED
        )
        db.executescript(
            "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
            "CREATE TABLE IF NOT EXISTS records (kind TEXT, id TEXT, token TEXT, json TEXT, PRIMARY KEY (kind, id));"
            f"{indices} PRAGMA user_version = {FORMAT}; COMMIT;"
        )
    return db


def _write(db: sqlite3.Connection, kind: str, row: Row) -> str | None:
    token = uuid.uuid4().hex
    if row.token is None:
        done = db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", (kind, row.id, token, row.json))
    else:
        done = db.execute(
            "UPDATE records SET token = ?, json = ? WHERE (kind, id, token) = (?, ?, ?)",
            (token, row.json, kind, row.id, row.token),
        )
    return token if done.rowcount else None
