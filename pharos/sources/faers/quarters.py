"""Calendar quarters, as FDA names them."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from pharos.records.source import Period, Source

SOURCE = "fda"
FORMAT = "FAERS ASCII"
# Nothing marks a sample but its size. FDA's quarters have had more reports than this since 2014.
_SURELY_WHOLE = 250_000
_NAME = re.compile(r"(?<!\d)(?:20)?(\d\d)[ _-]?q([1-4])(?!\d)", re.IGNORECASE | re.ASCII)


class Quarter(NamedTuple):
    year: int
    number: int

    @classmethod
    def named_in(cls, text: str) -> "Quarter | None":
        """`DEMO26Q2.txt` and `faers_ascii_2026q2.zip` both name 2026Q2."""
        match = _NAME.search(text)
        return cls(2000 + int(match[1]), int(match[2])) if match else None

    @classmethod
    def of(cls, day: date) -> "Quarter":
        return cls(day.year, (day.month + 2) // 3)

    def __str__(self) -> str:
        return f"{self.year}Q{self.number}"

    def after(self, quarters: int) -> "Quarter":
        year, number = divmod(self.year * 4 + self.number - 1 + quarters, 4)
        return Quarter(year, number + 1)

    def through(self, last: "Quarter") -> list["Quarter"]:
        return [self.after(n) for n in range((last.year - self.year) * 4 + last.number - self.number + 1)]

    @property
    def start(self) -> date:
        return date(self.year, self.number * 3 - 2, 1)

    @property
    def period(self) -> Period:
        return Period(start=self.start, end=self.after(1).start - timedelta(days=1))


def whole_quarters(source: Source) -> set[Quarter]:
    """Those whose stored ASCII extract cannot be a sample or a part. A smaller one may be whole too."""
    large = (each for each in source.extracts if each.format == FORMAT and each.reports >= _SURELY_WHOLE)
    periods = (period for extract in large for period in extract.periods)
    return {quarter for period in periods if (quarter := Quarter.of(period.start)).period == period}
