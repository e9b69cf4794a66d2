"""Finding the header among a table's first rows, and the wanted columns in it."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from pharos.common.errors import InputError

LINE = "line"
HEADER_WITHIN = 100
MAX_COLUMNS = 16_384

AcceptedHeaders = Mapping[str, Iterable[str]]


class NoHeader(InputError):
    """The file is not the kind of table that was asked for."""


class Header(NamedTuple):
    # How many rows, the header included, come before the data.
    skip: int
    cells: Sequence[str]
    places: dict[str, int]
    # The first rows of data, for inspecting the columns that are not read.
    sample: Sequence[Sequence[str]] = ()

    def unread(self) -> dict[int, str]:
        """The places and titles of the columns that are not read."""
        read = set(self.places.values())
        return {at: title.strip() for at, title in enumerate(self.cells) if at not in read and title.strip()}

    def table(self, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> pa.Table:
        cells = {name: pa.array([row[at] for row in rows], pa.string()) for name, at in self.places.items()}
        return pa.table(cells | {LINE: pa.array(lines, pa.int64())})


def header_key(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text[:200]).casefold())


class Columns:
    """The columns wanted from one file, and the headers found for them."""

    def __init__(self, file: str, wanted: AcceptedHeaders, required: Collection[str], bare: str | None = None) -> None:
        self.file = file
        self.bare = bare
        # The required columns' headers, as the file spells them.
        self.titles: dict[str, str] = {}
        # The headers accepted so far, and the row that came closest, for the error if there is none.
        self.headers: list[Header] = []
        self.closest: Header | None = None
        self._wanted = {name: list(headers) for name, headers in wanted.items()}
        self.keys = {name: [(header_key(h), h.endswith("*")) for h in hs] for name, hs in self._wanted.items()}
        self._required = required

    def find(self, rows: Iterable[Sequence[str]]) -> Header | None:
        """The first row that has the required columns."""
        rows = iter(rows)
        for skip, cells in enumerate(rows, 1):
            places = self.places([header_key(cell) for cell in cells[:MAX_COLUMNS]])
            if places and all(name in places for name in self._required):
                return Header(skip, cells, places, list(rows))
            if len(places) > len(self.closest.places if self.closest else ()):
                self.closest = Header(skip, cells, places)
        return None

    def accept(self, header: Header | None) -> Header:
        """Check and remember the header that was found. With none, read the file as a plain list if that is allowed."""
        if header is None:
            if self.bare is None:
                raise self._lacking()
            return Header(0, [""], {self.bare: 0})
        keys = list(map(header_key, header.cells))
        for at in header.places.values():
            if keys.count(keys[at]) > 1:
                raise InputError(self.file, f"two columns are headed `{header.cells[at]}`; rename one", header.skip)
        self.titles = {name: header.cells[header.places[name]].strip() for name in self._required}
        self.headers.append(header)
        return header

    def places(self, keys: list[str]) -> dict[str, int]:
        """Each wanted column's position in a row of these header keys."""
        places: dict[str, int] = {}
        present = {key: at for at, key in enumerate(keys) if key}
        for name, accepted in self.keys.items():
            for key, prefix in accepted:
                found = (
                    next((at for k, at in present.items() if k.startswith(key)), None) if prefix else present.get(key)
                )
                if found is not None:
                    places[name] = found
                    break
        return places

    def _lacking(self) -> NoHeader:
        found = self.closest.places if self.closest else {}
        missing = [name for name in self._required if name not in found] or self._required
        titles = {name: list(dict.fromkeys(self._wanted[name]))[:4] for name in missing}
        lacks = "; ".join(f"{name} (headed {' or '.join(titles[name])})" for name in missing)
        return NoHeader(self.file, f"no column was found for {lacks.replace('*', '…')}")
