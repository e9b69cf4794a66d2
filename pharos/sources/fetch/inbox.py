"""The inbox: a folder into which a team drops its own cases. What is stored moves to `done`; what is refused stays."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from pharos.common.errors import InputError
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.sources.fetch.outcome import Outcome, PartlyDone
from pharos.sources.funnel import Funnel
from pharos.sources.members import is_litter

_DONE = "done"
# As browsers and file transfers name what they are still writing.
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".tmp")


def empty_inbox(home: Home, *, progress: Progress = silent, actor: str = "fetch") -> Funnel:
    named = home.settings.fetch.inbox
    folder = named or home.path / "inbox"
    if named and not folder.is_dir():
        raise InputError(folder, "there is no such folder, though fetch.inbox names it")
    items = [
        path
        for path in folder.glob("*")
        if path.name != _DONE and path.suffix.lower() not in _UNFINISHED and not is_litter(path.name) and _state(path)
    ]
    # Of two files with the same version of a case, the later one should be stored last.
    items.sort(key=lambda path: (path.stat().st_mtime, path.name))
    outcome = Outcome()
    if len(items) > 1:
        with suppress(InputError):
            return _take(home, items, progress, actor)
    # One bad file must not hold up the others.
    for item in items:
        with outcome.step() as funnel:
            funnel.add(_take(home, [item], progress, actor))
    return outcome.result()


def _take(home: Home, items: list[Path], progress: Progress, actor: str) -> Funnel:
    from pharos.sources.ingest import recognise, store

    states = [_state(item) for item in items]
    extracts, unread = recognise(items, home.settings)
    if unread:
        raise InputError(unread[0], "this is in no known format. Remove it, and what came with it will be read")
    for extract in extracts:
        extract.source = home.settings.fetch.inbox_source or extract.source
    funnel = store(home, extracts, progress=progress, actor=actor)
    done = items[0].parent / _DONE / home.clock().date().isoformat()
    done.mkdir(parents=True, exist_ok=True)
    for item, state in zip(items, states, strict=True):
        # One that changed meanwhile was still being written, and is read again next time.
        if _state(item) == state:
            names = (done / (f"{item.stem}-{n}{item.suffix}" if n > 1 else item.name) for n in count(1))
            item.rename(next(name for name in names if not name.exists()))
    # Nobody watches a nightly funnel, and the file has left the inbox.
    if lost := [line for line in funnel.lines_set_aside if line.whole_report]:
        cause = f"{funnel.set_aside:,} reports were set aside. The rest are stored, and the files are in {done}"
        raise PartlyDone([*map(str, lost[:5]), cause], funnel)
    return funnel


def _state(path: Path) -> list[tuple[int, int]]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, filter(Path.is_file, files))]
