"""Downloading FDA's name files."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from pharos.common.errors import InputError, PharosError, cause
from pharos.common.files import move, scratch_folder
from pharos.common.http import FetchError, Http
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.sources.fetch.download import download, links
from pharos.sources.name_log import log_names, names_cursor
from pharos.vocabulary.fda_files import NameFileKind, read_name_file

# Drugs@FDA changes weekly, the others monthly.
_FRESH_FOR = timedelta(days=7)
# These lists only grow, so one that has lost this share of its rows was cut short. A guess.
_MOST_LOST = 0.2
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def fetch_names(home: Home, *, progress: Progress = silent, actor: str = "fetch") -> list[str]:
    """Download the three files. Each that fails leaves the one before in use, and gives a sentence that says why."""
    settings, folder = home.settings.fetch, home.name_files.downloads
    lists: dict[NameFileKind, tuple[str, Callable[[Path], object]]] = {
        "unii": ("unii.zip", lambda file: download(settings.unii_url, file, progress)),
        "drugsatfda": ("drugsatfda.zip", lambda file: download(settings.drugsatfda_url, file, progress)),
        "purplebook": ("purplebook.csv", lambda file: file.write_bytes(_purple_book(settings.purplebook_url))),
    }
    failures = []
    with home.lease("names", "fetch"), scratch_folder(folder / ".incoming") as incoming:
        for kind, (name, receive) in lists.items():
            try:
                receive(incoming / name)
                _check(kind, incoming / name, folder / name)
                move(incoming / name, folder / name)
            except (PharosError, OSError) as error:
                failures.append(f"FDA's name file {name} could not be fetched. {cause(error)}")
        if not failures:
            cursor = names_cursor(home)
            cursor.reached = home.clock().date()
            home.records.save(cursor)
    # Compiled now, so that no question waits for it.
    home.name_files.dictionary()
    log_names(home, actor)
    return failures


def refresh_names(home: Home, progress: Progress = silent) -> list[str]:
    """As `fetch_names`, if the downloaded files have aged, or are not those that the store's last run used."""
    cursor, files = names_cursor(home), home.name_files
    if not home.settings.fetch.names or home.settings.vocabulary.drug_names or not (files.paths or cursor.reached):
        return []
    is_fresh = cursor.reached and timedelta(0) <= home.clock().date() - cursor.reached < _FRESH_FOR
    return [] if is_fresh and files.digests == cursor.files else fetch_names(home, progress=progress)


def _check(kind: NameFileKind, new: Path, old: Path) -> None:
    rows, before = len(read_name_file(new).get(kind, ())), 0
    with suppress(InputError):
        before = len(read_name_file(old).get(kind, ())) if old.exists() else 0
    if rows <= before * (1 - _MOST_LOST):
        raise InputError(new.name, f"it has {rows:,} rows of that list, where the one in use has {before:,}")


def _purple_book(page: str) -> bytes:
    """The newest month's file, whose address changes."""
    http = Http(most_bytes=64 << 20)
    files = [link for link in links(page, http.get(page).body) if re.search(r"\.csv(\?|$)", link, re.IGNORECASE)]
    if not files:
        raise FetchError(page, "the page links to no CSV file. Check fetch.purplebook_url")
    return http.get(max(files, key=_month)).body


def _month(link: str) -> tuple[int, int]:
    path = link.lower().split("/", 3)[-1]
    year = max(map(int, re.findall(r"20\d\d", path)), default=0)
    return year, next((number for number, month in enumerate(_MONTHS, 1) if re.search(rf"(?<![a-z]){month}", path)), 0)
