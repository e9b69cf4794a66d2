"""The figures that a signal is decided on."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from pharos.records.base import Value

UNKNOWN_COUNTRY = "unknown"

Basis = Literal["history", "peers", "lots"]
BASES = {
    "history": "the product's earlier reports",
    "peers": "other products' patients of the same age",
    "lots": "the product's other lots",
}


class Tier(StrEnum):
    NONE = "NONE"
    MONITORING = "MONITORING"
    HIGH = "HIGH"
    CRITICAL = "CRITICAL"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {tier: rank for rank, tier in enumerate(Tier)}


class Measures(Value):
    """One row of `screen`. A measure is None where it is undefined, or the source has no background."""

    cases: int
    drug_cases: int
    reaction_cases: int
    total_cases: int
    expected: float | None = None
    prr: float | None = None
    prr_low: float | None = None
    prr_high: float | None = None
    ror: float | None = None
    ror_low: float | None = None
    ror_high: float | None = None
    chi2: float | None = None
    ic: float | None = None
    ic025: float | None = None
    ic975: float | None = None
    ebgm: float | None = None
    eb05: float | None = None
    eb95: float | None = None


class Rise(Value):
    """The window in which a pair stands out most, counting only cases that were in no earlier page."""

    start: date
    end: date
    cases: int
    expected: float
    p_value: float
    # Only a rise that format 1 stored has the window's own PRR.
    prr: float | None = None
    basis: Basis = "history"
    # False if it opens a signal but is too weak to page.
    beyond_chance: bool = True

    @property
    def basis_text(self) -> str:
        """What `expected` rests on, to follow "from"."""
        return BASES[self.basis]


# A run holds up to a million of these, and a pydantic model would take six times the memory.
@dataclass(slots=True)
class Week:
    """A week from Monday. Weeks that the source does not cover are left out, never given as zero."""

    week: date
    cases: int
    expected: float


class Subgroup(Value):
    """The pair among one kind of patient. `expected` is at the reaction's share of all the source's cases."""

    name: str
    cases: int
    drug_cases: int
    expected: float | None

    @property
    def by(self) -> Literal["age", "sex"]:
        """Which split it belongs to. Within one split, the subgroups add up to the pair's cases."""
        return "sex" if self.name in ("females", "males", "sex unknown") else "age"


class Stage(Value):
    """The PRR on the cases first received up to a date."""

    until: date
    cases: int
    prr: float | None
    prr_low: float | None
    prr_high: float | None


class Reason(Value):
    """One argument about a signal: a sentence, and the figures in it. It holds no patient-level data."""

    code: str
    bearing: Literal["for", "against", "context"]
    text: str
    figures: dict[str, int | float | str | None] = {}
