"""Which cases an engine is asked about, and by what it should count them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

DrugColumn = Literal["suspect_drugs", "primary_drugs", "all_drugs", "spellings"]
Keyword = Literal[
    DrugColumn, "terms", "outcomes", "case_id", "extract", "country", "sex", "age_group", "reporter", "sender"
]


@dataclass(frozen=True, init=False)
class AnyOf:
    """Cases with any of these values in a column."""

    column: Keyword
    values: tuple[str, ...]

    def __init__(self, column: Keyword, values: Iterable[str]) -> None:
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
    # All of these words are in the narrative.
    text: str | None = None
    # complete: live, with a drug and a reaction. withdrawn: the tombstones.
    scope: Literal["complete", "live", "withdrawn"] = "complete"

    def where(self, *conditions: AnyOf) -> "Selection":
        return replace(self, having=self.having + conditions)

    def without(self, *conditions: AnyOf) -> "Selection":
        return replace(self, lacking=self.lacking + conditions)


@dataclass(frozen=True)
class Sets:
    """Count by named sets, such as products or reaction groups. A case counts once in each set that it is in."""

    name: str
    members: Mapping[str, AnyOf]


Dimension = Keyword | Literal["day", "week", "year"] | Sets
"""`day`, `week` (its Monday) and `year` (its first day) are dates, from the first receipt."""


def dimension_name(dimension: Dimension) -> str:
    return dimension.name if isinstance(dimension, Sets) else dimension
