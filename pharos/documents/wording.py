"""How codes, dates and figures are put into words. The templates use the functions as filters."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cached_property

from pharos.common.countries import country_name
from pharos.common.wording import counted, figure, number, one_line
from pharos.home import Home
from pharos.records.cases import codes
from pharos.records.signal import Figures
from pharos.review.history import WHY_OPENED

AGE_GROUPS, OUTCOMES, REPORTERS, SEXES = (
    {code: name.capitalize() for code, name in names.items()}
    for names in (codes.AGE_GROUPS, codes.OUTCOMES, codes.REPORTERS, codes.SEXES)
)


# Not `strftime`, whose months follow the locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

# Terms are stored in capitals. In a sentence these words keep them, and these names keep the first.
_ABBREVIATION = re.compile(
    r".*\d.*|[A-Z]|[IVX]{2,4}|HIV|AIDS|DNA|RNA|QT|QRS|ST|SARS|COV|BK|JC|HLA|ANCA|ADAMTS|IG[AEGM]"
)
_EPONYM = re.compile(
    r".*'S|STEVENS|JOHNSON|GUILLAIN|BARRE|MILLER|FISHER|KAWASAKI|EPSTEIN|BARR|HENOCH|SCHONLEIN|FANCONI|KOUNIS|EVANS"
    r"|BRUGADA|LYME|RAMSAY|HUNT|BUDD|CHIARI|CREUTZFELDT|JAKOB|MALLORY|WEISS|PRINZMETAL|MERKEL|COOMBS|FOURNIER"
)
_OWN_DATABASE = "the company's safety database"


class SourceNames:
    """Turns a source's id into the name that an outside reader knows, fit for the middle of a sentence."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def __call__(self, source: str) -> str:
        return self._home.settings.documents.source_names.get(source) or self._names.get(source, source)

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {}
        for source in self._home.sources():
            names[source.id] = (not source.own and source.public_database) or _OWN_DATABASE
        shared = {name for name in names.values() if list(names.values()).count(name) > 1}
        return {id: f"{name} “{id}”" if name in shared else name for id, name in names.items()}


def day(value: date | str | None) -> str:
    """A date as the forms want it: `09-Mar-2024`. A partial date stays partial: `Mar-2024`, `2024`."""
    parts = str(value or "")[:10].split("-")
    if len(parts) > 1:
        parts[1] = _MONTHS[int(parts[1]) - 1]
    return "-".join(reversed(parts))


def prose(name: str) -> str:
    """A term or a substance as it is written in mid-sentence: `Stevens-Johnson syndrome`, `hepatitis B`."""

    def cased(word: re.Match[str]) -> str:
        if _ABBREVIATION.fullmatch(word[0]):
            return word[0]
        return word[0].capitalize() if _EPONYM.fullmatch(word[0]) else word[0].lower()

    return re.sub(r"[\w']+", cased, name.replace("^", "'"))


def sentence(text: str) -> str:
    """The text with its first letter in upper case, and the rest unchanged."""
    return text[:1].upper() + text[1:]


def and_list(values: Iterable[object]) -> str:
    """Join the values that are not empty, as in `a, b and c`."""
    *others, last = [str(value) for value in values if value] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def month(value: date) -> str:
    return day(str(value)[:7])


def percent(part: int, whole: int) -> str:
    """A whole percentage. It gives "<1%" and ">99%" instead of rounding to 0 or 100."""
    share = 100 * part / (whole or 1)
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def age(years: float | None, in_decades: bool | None = False) -> str:
    if years is None:
        return ""
    if in_decades:
        return counted(round(years / 10), "decade")
    if years >= 2:
        return counted(int(years), "year")
    return counted(round(years * 12), "month") if years >= 1 / 12 else counted(round(years * 365.25), "day")


def by_cases(figures: Iterable[Figures]) -> list[Figures]:
    """A signal's sources, the one with most cases first."""
    return sorted(figures, key=lambda each: (-each.measures.cases, each.source))


def country(code: str | None) -> str:
    return country_name(code) if code else ""


def listed(values: Iterable[object], separator: str = "; ") -> str:
    """Join the distinct values that are not empty."""
    return separator.join(dict.fromkeys(str(value) for value in values if value))


_DATES = (day, month, age)
_NUMBERS = (number, figure, counted, percent)
_WORDS = (prose, sentence, one_line, and_list, listed, country)
FILTERS = {function.__name__: function for function in (*_DATES, *_NUMBERS, *_WORDS, by_cases)}
CODES = {
    "OUTCOMES": OUTCOMES,
    "REPORTERS": REPORTERS,
    "PROFESSIONALS": codes.PROFESSIONALS,
    "SEXES": SEXES,
    "WHY_OPENED": WHY_OPENED,
}
