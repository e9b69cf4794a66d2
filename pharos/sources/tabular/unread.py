"""Columns that no header names, and that would change a count if they were read."""

import re
from collections.abc import Iterator
from typing import Any

from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.tables.read.header import Header, header_key
from pharos.settings.sources import TableSettings
from pharos.sources import words

# A header that is empty or ends in a number, in whatever language.
_NO_NAME_OF_ITS_OWN = r"^$|\d$"


def misgivings(file: str, header: Header, settings: TableSettings) -> Iterator[InputError]:
    """Also a header that the settings name and the file lacks."""
    present, ignored = set(map(header_key, header.cells)), set(map(header_key, settings.ignore))
    for name, titles in settings.columns.items():
        # A header that PHAROS knows anyway stands in for it, so that one home can read two kinds of table.
        lacking = [title for title in titles if header_key(title) not in present]
        if lacking and (name not in header.places or len(lacking) < len(titles)):
            yield InputError(file, f"there is no column `{lacking[0]}`, which [table.columns] gives for {name}")
    for at, title in header.unread().items():
        if header_key(title) not in ignored and (sign := _looks_like(title, header, at)):
            name, given = sign["column"], f'"{title}"'
            if name in header.places:
                given = f'["{header.cells[header.places[name]].strip()}", {given}]'
            cause = (
                f"the column `{title}` would not be read, yet seems to hold {sign['holds']}. In pharos.toml, set "
                f'{name} = {given} under [table.columns], or else ignore = ["{title}"] under [table]'
            )
            yield InputError(file, cause, header.skip)
    for at in (at for at, title in enumerate(header.cells) if not title.strip()):
        if sign := _looks_like("", header, at):
            yield InputError(file, f"column {at + 1} has no header, yet seems to hold {sign['holds']}", header.skip)


def _looks_like(title: str, header: Header, at: int) -> dict[str, Any] | None:
    spaced, column = words.spaced(title), _column(header, at)
    cells = set(filter(None, column))
    of_cases = {
        pair for pair in zip(_column(header, header.places.get("case_id", at)), column, strict=True) if all(pair)
    }
    for sign in ingest_data("table")["signs"]:
        if (
            not any(name in header.places for name in sign.get("unless", ()))
            and re.search(sign.get("header", ""), spaced)
            and not re.search(sign.get("not_header", "(?!)"), spaced)
            and all(re.fullmatch(sign.get("cells", ".*"), cell, re.DOTALL) for cell in cells)
            and ("any_cell" not in sign or any(re.fullmatch(sign["any_cell"], cell, re.DOTALL) for cell in cells))
            and ("varies" not in sign or len(of_cases) > len(dict(of_cases)))
        ):
            return dict(sign)
    for name, holds in (("reaction", "further reactions"), ("drug", "further suspect drugs")):
        if name in header.places and re.search(_NO_NAME_OF_ITS_OWN, spaced) and _is_more_of(header, name, at):
            return {"column": name, "holds": holds}
    return None


def _is_more_of(header: Header, name: str, at: int) -> bool:
    """It stands right after that column, and has the same names, but in other rows."""
    place = max(place for each, place in header.places.items() if each.partition("#")[0] == name)
    named = _column(header, header.places[name])
    pairs = [(first, more) for first, more in zip(named, _column(header, at), strict=True) if more]
    elsewhere = sum(more != first and more in named for first, more in pairs)
    return at == place + 1 and elsewhere > len(pairs) / 4 and all(more != first for first, more in pairs)


def _column(header: Header, at: int) -> list[str]:
    """Its first cells. One that says nothing is empty."""
    texts = (row[at].strip().upper() for row in header.sample if len(row) == len(header.cells))
    return ["" if words.is_unknown(text) else text for text in texts]
