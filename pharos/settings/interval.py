"""A span of the calendar, as people write one: "3 months", "30d", "quarterly", or a number of days."""

import calendar
import re
from datetime import date, timedelta
from typing import Annotated, NamedTuple

from pydantic import PlainSerializer, PlainValidator

from pharos.common.wording import counted

_WORDS = {
    "daily": "1 d",
    "weekly": "1 w",
    "fortnightly": "2 w",
    "monthly": "1 m",
    "quarterly": "3 m",
    "six-monthly": "6 m",
    "half-yearly": "6 m",
    "yearly": "1 y",
    "annual": "1 y",
    "annually": "1 y",
}
# Each unit's spellings, and its months and days.
_UNITS = {
    "d|days?|": (0, 1),
    "w|wks?|weeks?": (0, 7),
    "fortnights?": (0, 14),
    "m|mos?|months?": (1, 0),
    "q|quarters?": (3, 0),
    "y|yrs?|years?": (12, 0),
}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_LONGEST_DAYS = 3700


class CalendarSpan(NamedTuple):
    """A number of calendar months and days. With calendar months, a quarterly date keeps its day of the month."""

    months: int = 0
    days: int = 0

    def after(self, day: date, times: int = 1) -> date:
        """The date `times` intervals after `day`, or before it if negative. A short month gives its last day."""
        year, month = divmod(day.year * 12 + day.month - 1 + self.months * times, 12)
        moved = date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
        return moved + timedelta(days=self.days * times)

    def __str__(self) -> str:
        return counted(self.months, "month") if self.months else counted(self.days, "day")


def _read(value: object) -> CalendarSpan:
    text = " ".join(str(value).lower().split()).removeprefix("every ")
    # The P is ISO 8601's, as in P3M.
    if found := re.fullmatch(rf"(?:p?([\d,]*\d)|({'|'.join(_NUMBERS)}))?[ -]?([a-z]*)", _WORDS.get(text, text)):
        digits, word, unit = found.groups()
        times = int(digits.replace(",", "")) if digits else _NUMBERS.index(word) + 1 if word else int(bool(unit))
        for spellings, (months, days) in _UNITS.items():
            if re.fullmatch(spellings, unit) and 0 < times * (30 * months + days) <= _LONGEST_DAYS:
                return CalendarSpan(months * times, days * times)
    raise ValueError('write a period of a day to ten years, such as "3 months", "30d", "quarterly" or a number of days')


Every = Annotated[CalendarSpan, PlainValidator(_read), PlainSerializer(str)]
"""A setting that is an `CalendarSpan`."""
