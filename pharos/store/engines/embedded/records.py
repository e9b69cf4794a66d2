"""Records in SQLite. Each is checked against its token as it is read."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pharos.store.engines.base import Row, Where
from pharos.store.engines.embedded.database import Connection, Database, field_path
from pharos.store.engines.embedded.seal import check_record, token_for

_PAGE = 2000
_PAGE_BYTES = 32 << 20


class SqliteRecords:
    def __init__(self, path: Path, checked: bool = True) -> None:
        """Unless `checked`, it only reads, and gives what a damaged file still holds."""
        self.database = Database(path, checked)

    def kinds(self) -> list[str]:
        with self.database.reading() as db:
            return [kind for (kind,) in db.execute("SELECT DISTINCT kind FROM records ORDER BY kind")]

    def read(self, kind: str, id: str) -> Row | None:
        with self.database.reading() as db:
            return next(self._rows(db, kind, "records WHERE kind = ? AND id = ?", [id]), None)

    def last(self, kind: str) -> Row | None:
        with self.database.reading() as db:
            return next(self._rows(db, kind, "records WHERE kind = ? ORDER BY id DESC LIMIT 1"), None)

    def scan(self, kind: str, where: Where, omit: Sequence[str] = ()) -> Iterator[Row]:
        fields = (name if name == "id" else f"json_extract(json, {field_path(name)})" for name in where)
        tests = "".join(f" AND {field} IN (SELECT value FROM json_each(?))" for field in fields)
        values = [json.dumps([value] if isinstance(value, str | bool) else list(value)) for value in where.values()]
        after, more = "", True
        while more:
            with self.database.reading() as db:
                # Without statistics, SQLite would sooner walk all records in order than use an index and sort.
                table = next((f"records INDEXED BY by_{name}" for name in where if name in db.indexed), "records")
                query = f"{table} WHERE kind = ? AND id > ?{tests} ORDER BY id LIMIT {_PAGE}"
                rows, more = _page(self._rows(db, kind, query, [after, *values], omit))
            yield from rows
            after = rows[-1].id if rows else after

    def tokens(self, kind: str) -> dict[str, str]:
        # As one row, since the thread gives up the interpreter for each.
        with self.database.reading() as db:
            (found,) = db.execute("SELECT json_group_object(id, token) FROM records WHERE kind = ?", [kind]).fetchone()
        return dict(json.loads(found))

    def write(self, kind: str, rows: Sequence[Row]) -> list[str | None]:
        with self.database.writing() as db:
            return [_write(db, kind, row) for row in rows]

    def append(self, kind: str, rows: Sequence[Row]) -> int:
        with self.database.writing() as db:
            return next((n for n, row in enumerate(rows) if not _write(db, kind, row)), len(rows))

    def delete(self, kind: str, id: str, token: str) -> bool:
        with self.database.writing() as db:
            deleted = db.execute("DELETE FROM records WHERE (kind, id, token) = (?, ?, ?)", (kind, id, token)).rowcount
            db.execute("UPDATE ledger SET records = records - ?", [deleted])
            return deleted > 0

    def _rows(
        self, db: Connection, kind: str, source: str, values: Sequence[str] = (), omit: Sequence[str] = ()
    ) -> Iterator[Row]:
        shortened = f"json_remove(json, {', '.join(map(field_path, omit))})" if omit else "NULL"
        found = db.execute(f"SELECT id, CAST(json AS BLOB), token, {shortened} FROM {source}", [kind, *values])
        for id, content, token, short in found:
            if db.checked:
                check_record(self.database.path, kind, id, content, token)
            yield Row(id, short or content.decode(), token)


def _page(rows: Iterator[Row]) -> tuple[list[Row], bool]:
    """As many as should be held at once, and whether there may be more."""
    page, size = [], 0
    for row in rows:
        page.append(row)
        if (size := size + len(row.json)) > _PAGE_BYTES:
            return page, True
    return page, len(page) == _PAGE


def _write(db: Connection, kind: str, row: Row) -> str | None:
    token = token_for(kind, row.id, row.json.encode())
    if row.token is None:
        done = db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", (kind, row.id, token, row.json)).rowcount
        db.execute("UPDATE ledger SET records = records + ?", [done])
    else:
        done = db.execute(
            "UPDATE records SET token = ?, json = ? WHERE (kind, id, token) = (?, ?, ?)",
            (token, row.json, kind, row.id, row.token),
        ).rowcount
    return token if done else None
