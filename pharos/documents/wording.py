"""How codes, dates and figures are put into words. The templates use the functions as filters."""

from collections.abc import Iterable
from datetime import date

from pharos.common.countries import country_name
from pharos.common.wording import counted, figure, number, one_line
from pharos.records.cases import codes
from pharos.review.history import WHY_OPENED

AGE_GROUPS, OUTCOMES, REPORTERS, SEXES = (
    {code: name.capitalize() for code, name in names.items()}
    for names in (codes.AGE_GROUPS, codes.OUTCOMES, codes.REPORTERS, codes.SEXES)
)
PROFESSIONALS = ("MD", "PH", "HP")

# Not `strftime`, whose months follow the locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def day(value: date | str | None) -> str:
    """`09-Mar-2024`, as the forms ask. A partial date stays partial: `Mar-2024`, `2024`."""
    parts = str(value or "")[:10].split("-")
    if len(parts) > 1:
        parts[1] = _MONTHS[int(parts[1]) - 1]
    return "-".join(reversed(parts))


def month(value: date) -> str:
    return day(str(value)[:7])


def percent(part: int, whole: int) -> str:
    """Never rounds some to none, or most to all."""
    share = 100 * part / (whole or 1)
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def age(years: float | None) -> str:
    if years is None:
        return ""
    if years >= 2:
        return counted(int(years), "year")
    return counted(round(years * 12), "month") if years >= 1 / 12 else counted(round(years * 365.25), "day")


def country(code: str | None) -> str:
    return country_name(code) if code else ""


def listed(values: Iterable[object], separator: str = "; ") -> str:
    """Those that are given, each once."""
    return separator.join(dict.fromkeys(str(value) for value in values if value))


FILTERS = {f.__name__: f for f in (day, month, number, figure, counted, percent, age, country, listed, one_line)}
CODES = {
    "OUTCOMES": OUTCOMES,
    "REPORTERS": REPORTERS,
    "PROFESSIONALS": PROFESSIONALS,
    "SEXES": SEXES,
    "WHY_OPENED": WHY_OPENED,
}
