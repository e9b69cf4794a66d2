"""Dates as people and spreadsheets write them. Whether 03/04/2024 is in March or April is never guessed."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.tables.read import LINE

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_TIME = re.compile(r"(?:T|,? +|:)\d\d?:\d\d[\d:.]* ?(?:[AP]M)? ?(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?$")
_COMPACT = re.compile(r"((?:19|20)\d\d)(?:(\d\d)(?:(\d\d)(?:\d{4}|\d{6})?)?)?(?:\.0)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_DAY_MONTH = re.compile(
    r"(?:(?P<day>\d\d?)(?:ST|ND|RD|TH)?|UNK?)?[-/. ]*(?P<month>[A-Z]{3,9})[-/., ]*(?P<year>\d{4}|\d\d)"
)
_MONTH_DAY = re.compile(r"(?P<month>[A-Z]{3,9})[-/. ]+(?P<day>\d\d?)(?:ST|ND|RD|TH)?[-/, ]+(?P<year>\d{4}|\d\d)")
_SERIAL = re.compile(r"([2-6]\d{4})(?:\.\d+)?")
_ADVICE = 'Set date_order = "day-first" or "month-first" under [table] in pharos.toml, or write dates as 2024-03-31'


class Dates:
    """Reads one file's dates, once it has seen them all: a single 25/03/2024 settles the order for the rest."""

    def __init__(self, file: object, order: str | None) -> None:
        self._file, self._order = file, order
        # The first line that shows each order, or could be either.
        self._seen: dict[str, int] = {}

    def observe(self, part: pa.Table, columns: list[str]) -> None:
        for column in columns:
            texts = part[column].unique().drop_null()
            for text in texts.filter(pc.match_substring_regex(texts, r"^\pN\pN?\PN")).to_pylist():
                if (match := _YEAR_LAST.fullmatch(_bare(text))) and (kind := _shows(match)) and kind not in self._seen:
                    self._seen[kind] = part[LINE][pc.index(part[column], text).as_py()].as_py()

    def settle(self) -> None:
        if self._order:
            return
        shown = [order for order in ("day-first", "month-first") if order in self._seen]
        if len(shown) == 2:
            self._order = "either"
            cause = f"this date has the day first, and the one in line {self._seen['month-first']} has the month first"
            raise InputError(self._file, cause, self._seen["day-first"])
        if not shown and "either" in self._seen:
            raise InputError(
                self._file, f"this date could be day-first or month-first. {_ADVICE}", self._seen["either"]
            )
        # No one who writes dates with full stops puts the month first.
        self._order = shown[0] if shown else "day-first"

    def whole(self, texts: pa.Array) -> pa.Array | None:
        """The fast path: all the texts as dates if each is like 2024-03-31 or 31/03/2024, and otherwise None."""
        coded = texts.dictionary_encode()
        rewritten = r"\3-\1-\2" if self._order == "month-first" else r"\3-\2-\1"
        iso = pc.replace_substring_regex(coded.dictionary, r"^(\d\d)/(\d\d)/(\d{4})$", rewritten)
        with suppress(pa.ArrowInvalid):
            if not pc.any(pc.less(iso, "1900")).as_py():
                return iso.cast(pa.date32()).take(coded.indices)
        return None

    def iso(self, text: str) -> str | None:
        """`2024-03-09`, or as much of it as is given."""
        if parts := self._parts(_bare(text)):
            with suppress(ValueError):
                whole = date(*(*parts, 1, 1)[:3])
                return whole.isoformat()[: 1 + 3 * len(parts)] if whole.year >= 1900 else None
        return None

    def day(self, text: str) -> date | None:
        iso = self.iso(text)
        return date.fromisoformat(iso) if iso and len(iso) == 10 else None

    def _parts(self, text: str) -> tuple[int, ...]:
        if match := _COMPACT.fullmatch(text) or _YEAR_FIRST.fullmatch(text):
            return tuple(int(part) for part in match.groups() if part)
        if match := _YEAR_LAST.fullmatch(text):
            day, month = (match[1], match[3]) if self._order == "day-first" else (match[3], match[1])
            # Such a file is refused, and reading goes on only to find its other faults.
            if self._order == "either" and int(month) > 12:
                day, month = month, day
            return _year(match[4]), int(month), int(day)
        if (match := _DAY_MONTH.fullmatch(text) or _MONTH_DAY.fullmatch(text)) and match["month"][:3] in _MONTHS:
            days = [int(match["day"])] if match["day"] else []
            return _year(match["year"]), _MONTHS.index(match["month"][:3]) + 1, *days
        if match := _SERIAL.fullmatch(text):
            return (date(1899, 12, 30) + timedelta(int(match[1]))).timetuple()[:3]
        return ()


def _bare(text: str) -> str:
    return _TIME.sub("", unicodedata.normalize("NFKC", text[:60]).upper())


def _shows(match: re.Match[str]) -> str | None:
    first, second = int(match[1]), int(match[3])
    if max(first, second) > 31 or min(first, second) > 12 or first == second:
        return None
    return "day-first" if first > 12 else "month-first" if second > 12 else None if match[2] == "." else "either"


def _year(text: str) -> int:
    return int(text) + (0 if len(text) == 4 else 2000 if int(text) < 60 else 1900)
