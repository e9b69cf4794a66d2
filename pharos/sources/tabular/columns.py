"""Which of a team's columns are read as what. Numbered ones, such as Reaction 1 and Reaction 2, are one list."""

import re
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.resources import ingest_data
from pharos.common.tables.read import LINE
from pharos.common.tables.read.header import Columns, Header, Wanted, header_key
from pharos.settings.sources import TableSettings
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


class CaseColumns(Columns):
    def __init__(self, file: str, settings: TableSettings, last: Wanted | None = None, **first: list[str]) -> None:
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
