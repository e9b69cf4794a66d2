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

Wanted = Mapping[str, Iterable[str]]


class NoHeader(InputError):
    """The file is not the kind of table that was asked for."""


class Header(NamedTuple):
    # How many rows, the header included, come before the data.
    skip: int
    cells: Sequence[str]
    places: dict[str, int]

    def table(self, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> pa.Table:
        cells = {name: pa.array([row[at] for row in rows], pa.string()) for name, at in self.places.items()}
        return pa.table(cells | {LINE: pa.array(lines, pa.int64())})


def header_key(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text[:200]).casefold())


class Columns:
    """What is asked of one file."""

    def __init__(self, file: str, wanted: Wanted, required: Collection[str], bare: str | None) -> None:
        self.file = file
        self.bare = bare
        # The required columns' headers, as the file spells them.
        self.titles: dict[str, str] = {}
        self._wanted = {name: list(headers) for name, headers in wanted.items()}
        self._keys = {name: [(header_key(h), h.endswith("*")) for h in hs] for name, hs in self._wanted.items()}
        self._required = required
        self._closest: dict[str, int] = {}

    def find(self, rows: Iterable[Sequence[str]]) -> Header | None:
        """The first row that has the required columns."""
        for skip, cells in enumerate(rows, 1):
            places = self._places([header_key(cell) for cell in cells[:MAX_COLUMNS]])
            if places and all(name in places for name in self._required):
                return Header(skip, cells, places)
            self._closest = max(self._closest, places, key=len)
        return None

    def accept(self, header: Header | None) -> Header:
        if header is None:
            if self.bare is None:
                raise self._lacking()
            return Header(0, [""], {self.bare: 0})
        keys = list(map(header_key, header.cells))
        for at in header.places.values():
            if keys.count(keys[at]) > 1:
                raise InputError(self.file, f"two columns are headed `{header.cells[at]}`; rename one", header.skip)
        self.titles = {name: header.cells[header.places[name]].strip() for name in self._required}
        return header

    def _places(self, keys: list[str]) -> dict[str, int]:
        places: dict[str, int] = {}
        present = {key: at for at, key in enumerate(keys) if key}
        for name, accepted in self._keys.items():
            for key, prefix in accepted:
                found = (
                    next((at for k, at in present.items() if k.startswith(key)), None) if prefix else present.get(key)
                )
                if found is not None:
                    places[name] = found
                    break
        return places

    def _lacking(self) -> NoHeader:
        missing = [name for name in self._required if name not in self._closest] or self._wanted
        lacks = "; ".join(f"{name} (headed {' or '.join(self._wanted[name][:4])})" for name in missing)
        return NoHeader(self.file, f"no column was found for {lacks.replace('*', '…')}")
