"""Which of FDA's name files are in use. A run notes this, and need not load what downloads them."""

from contextlib import suppress

from pharos.common.errors import Conflict
from pharos.home import Home
from pharos.records.bookkeeping import Cursor

_CURSOR = "names"


def log_names(home: Home, actor: str = "fetch") -> None:
    """Write an audit entry if the name files are not those last logged."""
    files, cursor = home.name_files, names_cursor(home)
    now = files.digests
    if now == cursor.files:
        return
    home.audit.append(home.audit.event(actor, "drug names changed", old=dict(cursor.files), new=dict(now)))
    cursor.files = now
    # Another process has logged the same.
    with suppress(Conflict):
        home.records.save(cursor)


def names_cursor(home: Home) -> Cursor:
    return home.records.get(Cursor, _CURSOR) or Cursor(id=_CURSOR)
