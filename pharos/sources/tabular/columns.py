"""Which of a table's columns are read as what, and which unread ones would change a count.

Numbered columns, such as Reaction 1 and Reaction 2, are read as one list.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.tables.read import LINE
from pharos.common.tables.read.header import AcceptedHeaders, Columns, Header, header_key
from pharos.settings.sources import TableSettings
from pharos.sources import words
from pharos.sources.extract import ColumnsRead

REQUIRED = ("case_id", "drug", "reaction")
OF_A_DRUG = (
    *("role", "suspected", "ingredients", "indication", "route", "dose", "lot"),
    *("dechallenge", "rechallenge", "start_date", "end_date"),
)
OF_A_REACTION = ("reaction_outcome", "reaction_serious", "listed", "related", "organ_class")
# Columns whose lists are in the same order.
_ALIGNED = (("drug", *OF_A_DRUG), ("reaction", *OF_A_REACTION), ("concomitant",), ("outcome",), ("serious",))
BETWEEN_COLUMNS = "\x1e"
_NUMBERED = re.compile(r"(\D*)(\d{1,3})(\D*)")
# A header that is empty or ends in a number, in whatever language.
_NO_NAME_OF_ITS_OWN = r"^$|\d$"


class CaseColumns(Columns):
    def __init__(
        self, file: str, settings: TableSettings, last: AcceptedHeaders | None = None, **first: list[str]
    ) -> None:
        """`first` has headers that come before the usual ones, and `last` those that come after."""
        taken = {header_key(each) for headers in (*settings.columns.values(), settings.ignore) for each in headers}
        wanted = {
            name: [*settings.columns.get(name, ()), *(h for h in (*usual, name) if header_key(h) not in taken)]
            for name, usual in ingest_data("table")["headers"].items()
        }
        for name, headers in first.items():
            wanted[name] = [*settings.columns.get(name, ()), *headers, *wanted.get(name, ())]
        wanted |= {name: [*wanted.get(name, ()), *headers] for name, headers in (last or {}).items()}
        super().__init__(file, wanted, REQUIRED)
        self._taken = taken
        self._stems = {name: [_stem(key) for key, _ in keys] for name, keys in self.keys.items()}
        self._mapped = {name: list(map(header_key, headers)) for name, headers in settings.columns.items()}

    def places(self, keys: list[str]) -> dict[str, int]:
        """The members of a numbered family are also under names such as `reaction#2`."""
        places, families = super().places(keys), defaultdict[str, list[tuple[str, int]]](list)
        for at, key in enumerate(keys):
            families[_stem(key)].append((key, at))
        for name in (name for group in _ALIGNED for name in group):
            if family := self._family(name, keys, families):
                places[name] = family[min(family)]
                places |= {f"{name}#{number}": at for number, at in family.items()}
        return places

    def _family(self, name: str, keys: list[str], families: dict[str, list[tuple[str, int]]]) -> dict[int, int]:
        """Each member's number, and its place."""
        mapped = self._mapped.get(name, [])
        if len(mapped) > 1:
            return {number: keys.index(key) for number, key in enumerate(mapped, 1) if key in keys}
        for stem in filter(families.__contains__, self._stems[name]):
            members = [(k, at) for k, at in families[stem] if k in mapped or k not in self._taken]
            if members:
                numbers = {int(match[2]): at for each, at in members if (match := _NUMBERED.fullmatch(each))}
                # After Reaction, people write Reaction 2, and pandas Reaction.1.
                plain = {min(min(numbers, default=2) - 1, 1): at for each, at in members if each == _stem(each)}
                return numbers | plain if numbers else {}
        return {}


def _stem(key: str) -> str:
    return match[1] + match[3] if (match := _NUMBERED.fullmatch(key)) else key


def joined(part: pa.Table) -> pa.Table:
    """Each numbered family as one column of lists, with a place for each number that its group has."""
    numbered = [column.split("#") for column in part.column_names if "#" in column]
    cells = {name: part[name] for name in part.column_names if "#" not in name}
    for group in _ALIGNED:
        numbers = sorted({int(number) for name, number in numbered if name in group})
        for name in {name for name, _ in numbered if name in group}:
            members = (f"{name}#{number}" for number in numbers)
            texts = [part[each] if each in part.column_names else pa.scalar(None, pa.string()) for each in members]
            whole = pc.binary_join_element_wise(*texts, BETWEEN_COLUMNS, null_handling="replace")
            cells[name] = pc.if_else(pc.coalesce(*texts).is_valid(), whole, None)
    return pa.table(cells | {LINE: part[LINE]})


def columns_read(headers: list[Header]) -> ColumnsRead:
    """A workbook has a header on each of its sheets."""
    used: dict[str, dict[str, None]] = defaultdict(dict)
    for header in headers:
        for name, at in sorted(header.places.items(), key=lambda place: place[1]):
            used[name.partition("#")[0]][header.cells[at].strip()] = None
    ignored = (title for header in headers for title in header.unread().values())
    return ColumnsRead(used={name: list(titles) for name, titles in used.items()}, ignored=list(dict.fromkeys(ignored)))


def unread_column_errors(file: str, header: Header, settings: TableSettings) -> Iterator[InputError]:
    """An error for each unread column that would change a count, and each header in the settings that is missing."""
    present, ignored = set(map(header_key, header.cells)), set(map(header_key, settings.ignore))
    for name, titles in settings.columns.items():
        # It is no fault if a usual header supplies the column, so that one home can read two kinds of table.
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
    """Whether the column at `at` continues the column `name`: it comes next, and has names from its other rows."""
    place = max(place for each, place in header.places.items() if each.partition("#")[0] == name)
    named = _column(header, header.places[name])
    pairs = [(first, more) for first, more in zip(named, _column(header, at), strict=True) if more]
    elsewhere = sum(more != first and more in named for first, more in pairs)
    return at == place + 1 and elsewhere > len(pairs) / 4 and all(more != first for first, more in pairs)


def _column(header: Header, at: int) -> list[str]:
    """A column's first cells, in upper case. Words such as UNKNOWN become empty."""
    texts = (row[at].strip().upper() for row in header.sample if len(row) == len(header.cells))
    return ["" if words.is_unknown(text) else text for text in texts]
