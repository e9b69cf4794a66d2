"""A file's conventions, which only all its rows show: words for a missing value, list separators, and counts."""

import re
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.tables.read import LINE
from pharos.common.tables.read.header import Header
from pharos.sources import words
from pharos.sources.tabular.cells import Cells

# Namibia, Nicaragua and Nauru; or not available, no information and not reported.
_COUNTRY_OR_NOTHING = ("NA", "NI", "NR")
# These columns should hold no words. A word in two of them, or a short word in one, must mean "missing".
_WITHOUT_NAMES = ("age", "weight", "sex", "event_date", "start_date", "death_date")
_ABBREVIATION = 4
# Each seriousness criterion that may have a column of its own.
CRITERIA = {"DE": "death", "LT": "life_threatening", "HO": "hospitalised", "DS": "disabled", "CA": "congenital_anomaly"}
# In such a column 2 may be E2B's "no", with one of the others for "unknown". Any other number shows a count.
_CODES = {0, 1, 2, 3, 8, 9, 88, 98, 99, 999}
_HEADER_OF_A_COUNT = re.compile(
    r"\b(?:n|nr|no|num|number|count|total|sum|animals|patients|persons|people|deaths|fatalities|days|nights)\b"
)


class Conventions:
    def __init__(self, stated: Sequence[str] | None = None) -> None:
        """`stated` is the setting `table.missing`. If it is given, nothing is inferred about country codes."""
        self._is_stated = stated is not None
        self._stated = pa.array([word.upper() for word in stated or ()], pa.string())
        self._words: dict[str, set[str]] = defaultdict(set)
        self._codes: set[str] = set()
        self._elsewhere: set[str] = set()
        self._numbers: dict[str, set[int]] = defaultdict(set)
        # The columns of `CRITERIA` that hold a count, such as the number of animals that died.
        self.counts: set[str] = set()
        self._empty_countries = False
        self._roles_by_line = self._roles_otherwise = False

    def emptied(self, part: pa.Table) -> pa.Table:
        for at, name in enumerate(part.column_names[:-1] if self._stated else ()):
            said = pc.is_in(pc.utf8_upper(part[name]), self._stated)
            part = part.set_column(at, name, pc.if_else(said, None, part[name]))
        return part

    def observe(self, part: pa.Table) -> None:
        if "role" in part.column_names:
            self._roles_by_line |= any_match(part["role"], r"\n")
            self._roles_otherwise |= any_match(part["role"], r"[;|]")
        for name in (name for name in _WITHOUT_NAMES if name in part.column_names):
            for word in _texts(part[name], r"^\PN*\pL\PN*\pL\PN*$"):
                self._words[word].add(name)
        for name in (name for name in CRITERIA.values() if name in part.column_names):
            self._numbers[name] |= {int(float(text)) for text in _texts(part[name], r"^[0-9]{1,9}(\.0+)?$")}
        if "country" in part.column_names:
            countries = part["country"]
            self._codes |= _texts(countries, r"^\w\w$")
            self._empty_countries |= countries.null_count > 0
            for column in part.drop_columns(["country", LINE]).columns:
                self._elsewhere |= _texts(column, r"^\pL\pL$")

    def settle(self, file: str, headers: Sequence[Header]) -> None:
        """Called after the last part. The columns that are not read are evidence too."""
        for header in headers:
            unread = (row[at] for row in header.sample for at in header.unread() if at < len(row))
            self._elsewhere |= {"NA"}.intersection(unread) if not self._empty_countries else set()
            for name in filter(header.places.__contains__, self._numbers):
                self._settle_count(file, header, name)

    def _settle_count(self, file: str, header: Header, name: str) -> None:
        title, numbers = header.cells[header.places[name]].strip(), self._numbers[name]
        # "Died (yes/no)" and "Died (1=yes, 2=no)" are not headed "no. died".
        spoken = re.sub(r"\b(?:y|yes)\b.*\b(?:n|no)\b|\b(?:n|no)\b.*\b(?:y|yes)\b", "", words.spaced(title))
        if numbers - _CODES or title.startswith("#") or _HEADER_OF_A_COUNT.search(spoken):
            self.counts.add(name)
        elif 3 in numbers or {0, 2} <= numbers:
            cause = (
                f"the column `{title}` holds {', '.join(map(str, sorted(numbers)))}, which may be counts or codes. "
                "If they are counts, put the word Number in its header. Otherwise write yes or no"
            )
            raise InputError(file, cause, header.skip)

    @property
    def nothing(self) -> set[str]:
        """The file's words for a missing value. "Unknown" is not one: a case with an unknown drug still counts."""
        found = (word for word, columns in self._words.items() if len(columns) > 1 or len(word) <= _ABBREVIATION)
        return {word for word in found if not words.is_unknown(word)}.union(self._stated.to_pylist())

    @property
    def drugs_by_line(self) -> bool:
        """Each drug has a line in its cell, and a semicolon joins the ingredients of one."""
        return self._roles_by_line and not self._roles_otherwise

    def countries(self, cells: Cells) -> Cells:
        nothing = pa.array(self._no_countries, pa.string())
        missing = pc.is_in(pc.utf8_upper(cells.text("country")), nothing)
        cells.note(cells.rows[LINE].filter(missing), "the country is taken to be missing, and not to be a code")
        if not self._is_stated and "NA" not in self._no_countries:
            namibia = cells.rows[LINE].filter(pc.equal(cells.text("country"), "NA"))
            cells.note(namibia, 'the country NA is read as Namibia. If it is missing, set table.missing = ["NA"]')
        return cells.replacing(country=pc.if_else(missing, None, cells.text("country")))

    @property
    def _no_countries(self) -> set[str]:
        """NA is a country only among other codes, in a file that does not write it for what is missing."""
        if self._is_stated:
            return set()
        no_codes = self._codes.intersection(self._words)
        among_codes = bool(self._codes.difference(no_codes, _COUNTRY_OR_NOTHING))
        return no_codes.union(each for each in _COUNTRY_OR_NOTHING if each in self._elsewhere or not among_codes)


def any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts.unique(), pattern)).as_py())


def _texts(column: pa.ChunkedArray, pattern: str) -> set[str]:
    """The column's distinct texts that match, in upper case."""
    texts = column.unique().drop_null()
    return set(pc.utf8_upper(texts.filter(pc.match_substring_regex(texts, pattern))).to_pylist())
