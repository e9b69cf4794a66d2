"""Columns that no header names, and that would change a count if they were read."""

import re
from collections.abc import Iterator

from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.tables.read.header import Header, header_key
from pharos.settings.sources import TableSettings
from pharos.sources import words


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


def _looks_like(title: str, header: Header, at: int) -> dict[str, str] | None:
    # DrugRole and drug_role are both two words.
    spaced = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", title))).lower()
    texts = {row[at].strip().upper() for row in header.sample if len(row) == len(header.cells)}
    cells = [text for text in texts if not words.is_unknown(text)]
    for sign in ingest_data("table")["signs"]:
        if any(name in header.places for name in sign.get("unless", ())):
            continue
        named = re.search(sign["header"], spaced) and not re.search(sign.get("not_header", "$^"), spaced)
        fitting = all(re.fullmatch(sign.get("cells", ".*"), cell, re.DOTALL) for cell in cells)
        telling = "any_cell" in sign and any(re.fullmatch(sign["any_cell"], cell) for cell in cells)
        if (named and fitting) or telling:
            return dict(sign)
    return None
