"""The inbox: a folder into which a team drops its own cases. What is stored moves to `done`; what is refused stays."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from pharos.common.errors import InputError
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.records.bookkeeping import Cursor
from pharos.sources.fetch.outcome import FetchSteps, PartlyDone
from pharos.sources.funnel import Funnel
from pharos.sources.ingest import recognise, store
from pharos.sources.members import is_litter

_DONE = "done"
_CURSOR = "inbox"
# As browsers and file transfers name what they are still writing.
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".tmp")


def empty_inbox(home: Home, *, progress: Progress = silent, actor: str = "fetch") -> Funnel:
    """First read again whatever is in `done` that the store has no record of, as after a restore."""
    named = home.settings.fetch.inbox
    folder = named or home.path / "inbox"
    if named and not folder.is_dir():
        raise InputError(folder, "there is no such folder, though fetch.inbox names it")
    steps, done = FetchSteps(), folder / _DONE
    cursor = home.records.get(Cursor, _CURSOR) or Cursor(id=_CURSOR)
    known, unread = cursor.files or _before_last_ingest(home, done), set()
    for day, contents in _days(done).items():
        if known.get(day) != contents:
            again = partial(_store, home, progress=progress, actor=actor)
            unread |= set() if _each(_items(done / day), again, steps) else {day}
    _each(_items(folder), partial(_take, home, progress=progress, actor=actor), steps)
    read = {day: "" if day in unread else contents for day, contents in _days(done).items()}
    if read != cursor.files:
        cursor.files = read
        home.records.save_all([cursor])
    return steps.result()


def _items(folder: Path) -> list[Path]:
    items = [
        path
        for path in folder.glob("*")
        if path.name != _DONE and path.suffix.lower() not in _UNFINISHED and not is_litter(path.name) and _state(path)
    ]
    # Of two files with the same version of a case, the later one should be stored last.
    return sorted(items, key=lambda path: (path.stat().st_mtime, path.name))


def _each(items: list[Path], read: Callable[[list[Path]], Funnel], steps: FetchSteps) -> bool:
    """Reads the items together or, if that is refused, one by one. True if all were read."""
    failures, is_settled = len(steps.failures), False
    if len(items) > 1:
        with steps.step() as funnel, suppress(InputError):
            funnel.add(read(items))
            is_settled = True
    for item in () if is_settled or len(steps.failures) > failures else items:
        with steps.step() as funnel:
            funnel.add(read([item]))
    return len(steps.failures) == failures


def _days(done: Path) -> dict[str, str]:
    """Each day's folder, oldest first, with a digest of the names in it."""
    names = {day.name: sorted(path.name for path in day.glob("*")) for day in sorted(done.glob("????-??-??"))}
    return {day: hashlib.sha256(ascii(files).encode()).hexdigest()[:16] for day, files in names.items()}


def _before_last_ingest(home: Home, done: Path) -> dict[str, str]:
    """For an older store with no cursor: the folders in `done` that are older than its last ingest from the inbox."""
    days = [
        day
        for source in home.sources()
        for extract in source.extracts
        if (done / (day := extract.at.date().isoformat()) / extract.name).exists()
    ]
    return {day: contents for day, contents in _days(done).items() if day < max(days, default="")}


def _store(home: Home, items: list[Path], progress: Progress, actor: str) -> Funnel:
    extracts, unread = recognise(items, home.settings)
    if unread:
        raise InputError(unread[0], "this is in no known format. Remove it, and what came with it will be read")
    for extract in extracts:
        extract.source = home.settings.fetch.inbox_source or extract.source
    return store(home, extracts, progress=progress, actor=actor)


def _take(home: Home, items: list[Path], progress: Progress, actor: str) -> Funnel:
    states = [_state(item) for item in items]
    funnel = _store(home, items, progress, actor)
    done = items[0].parent / _DONE / home.clock().date().isoformat()
    done.mkdir(parents=True, exist_ok=True)
    for item, state in zip(items, states, strict=True):
        # One that changed meanwhile was still being written, and is read again next time.
        if _state(item) == state:
            names = (done / (f"{item.stem}-{n}{item.suffix}" if n > 1 else item.name) for n in count(1))
            item.rename(next(name for name in names if not name.exists()))
    # Raise, so that the operator is told: nobody reads the nightly summary, and the file has left the inbox.
    if lost := [line for line in funnel.lines_set_aside if line.whole_report]:
        cause = f"{funnel.set_aside:,} reports were set aside. The rest are stored, and the files are in {done}"
        raise PartlyDone([*map(str, lost[:5]), cause], funnel)
    return funnel


def _state(path: Path) -> list[tuple[int, int]]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, filter(Path.is_file, files))]
