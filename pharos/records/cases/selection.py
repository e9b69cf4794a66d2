"""Which cases an engine is asked about, and by what it should count them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

DrugColumn = Literal["suspect_drugs", "primary_drugs", "all_drugs", "spellings"]
Keyword = Literal[
    DrugColumn,
    "terms",
    "indications.term",
    "outcomes",
    "case_id",
    "extract",
    "country",
    "sex",
    "age_group",
    "reporter",
    "sender",
]
FlagColumn = Literal["serious"]
"""A column that can be filtered on, as "true" or "false", but not counted by."""
Category = Literal["age_band", "seriousness"]
"""Computed at query time. Every case has exactly one value of each, so the counts add up to the total."""
CalendarUnit = Literal["day", "week", "quarter", "year"]
"""A unit for counting by first receipt. Each is identified by its first day, and a week begins on Monday."""
PERIODS: tuple[CalendarUnit, ...] = get_args(CalendarUnit)

AGE_EDGES = (0, 1, 6, 18, 45, 65)
"""The age in years at which each band begins."""
AGE_BANDS = (
    *(f"{low} to {high - 1}" if low else f"under {high}" for low, high in pairwise(AGE_EDGES)),
    f"{AGE_EDGES[-1]} and over",
)
UNKNOWN_AGE = "unknown"
FATAL, SERIOUS, NON_SERIOUS = SERIOUSNESS = ("fatal", "serious", "non-serious")
"""A case is fatal if its outcomes hold DE, else non-serious if the source says so, else serious."""

CURRENT = 2**31 - 1
"""The value of `replaced_at` for a version that has not been replaced."""

_QUOTES = '"“”„'
_SOUGHT = re.compile(f"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]|([^\\s{_QUOTES}]+)")


class Sought(NamedTuple):
    """A word to look for in narratives or, if it was in quotes, a phrase: whole words, side by side and in order."""

    text: str
    quoted: bool


def sought(text: str | None) -> list[Sought]:
    """The words and "quoted phrases" of a search. A quotation mark without its partner is passed over."""
    found = _SOUGHT.findall(text or "")
    return [Sought(word or " ".join(phrase.split()), not word) for phrase, word in found if word or phrase.strip()]


@dataclass(frozen=True, init=False)
class AnyOf:
    """Cases with any of these values in a column."""

    column: Keyword | Category | FlagColumn
    values: tuple[str, ...]

    def __init__(self, column: Keyword | Category | FlagColumn, values: Iterable[str]) -> None:
        object.__setattr__(self, "column", column)
        object.__setattr__(self, "values", tuple(sorted(set(values))))


@dataclass(frozen=True)
class Selection:
    """Current versions of a source's cases. Bounds are inclusive, and leave out cases that lack the value."""

    source: str
    having: tuple[AnyOf, ...] = ()
    lacking: tuple[AnyOf, ...] = ()
    since: date | None = None
    until: date | None = None
    min_age: float | None = None
    max_age: float | None = None
    # All of these words and "quoted phrases" are in the narrative: see `sought`.
    text: str | None = None
    # complete: live, with a drug and a reaction. withdrawn: the tombstones. log: every version, replaced ones too.
    scope: Literal["complete", "live", "withdrawn", "log"] = "complete"
    # Only cases that have a narrative.
    narrated: bool = False
    # The cases as they stood at this position of the change log.
    at: int | None = None
    # Only cases that changed after this position, and by `at` if that is later. With the same position in `at`, these
    # are the versions that have been replaced since.
    changed_after: int | None = None
    # Answer as if the log ended at this position.
    log_end: int | None = None

    def __post_init__(self) -> None:
        if self.at is not None and self.changed_after is not None and self.at < self.changed_after:
            raise ValueError("`at` cannot be before `changed_after`")

    @property
    def log_ranges(self) -> tuple[range, range]:
        """The positions that may have brought a selected version, and those that may have replaced it."""
        end = CURRENT - 1 if self.log_end is None else self.log_end
        at = end if self.at is None else min(self.at, end)
        first = 0 if self.changed_after is None else self.changed_after + 1
        if self.scope == "log":
            return range(first, at + 1), range(1, CURRENT + 1)
        if first > at:
            return range(at + 1), range(first, end + 1)
        return range(first, at + 1), range(at + 1, CURRENT + 1)

    def where(self, *conditions: AnyOf) -> "Selection":
        return replace(self, having=self.having + conditions)

    def without(self, *conditions: AnyOf) -> "Selection":
        return replace(self, lacking=self.lacking + conditions)


@dataclass(frozen=True)
class Sets:
    """Count by named sets, such as products or reaction groups. A case counts once in each set that it is in."""

    name: str
    members: Mapping[str, AnyOf]
    # A cache name for sets whose members change as cases arrive. Only the changed members are then recounted.
    kept_as: str | None = None


Dimension = Keyword | Category | CalendarUnit | Sets


def dimension_name(dimension: Dimension) -> str:
    return dimension.name if isinstance(dimension, Sets) else dimension
