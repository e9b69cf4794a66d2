"""What a screen is asked for: which drugs and reactions, among which cases, with which measures."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from pharos.common.countries import exact_country_code
from pharos.common.errors import UsageError
from pharos.records.cases.codes import AGE_GROUPS, OUTCOMES, REPORTERS, SEXES
from pharos.records.cases.selection import DrugColumn
from pharos.records.signal import Level
from pharos.settings.base import ConfigSection, Many

Role = Literal["suspect", "primary", "any"]
_ROLES: dict[Role, DrugColumn] = {"suspect": "suspect_drugs", "primary": "primary_drugs", "any": "all_drugs"}


def _codes(code_of: Callable[[str], str | None], choices: str) -> AfterValidator:
    """One text may list several, with commas."""

    def read(texts: tuple[str, ...]) -> tuple[str, ...]:
        codes = []
        for text in texts:
            words = [word.strip() for word in text.split(",")]
            # A name may hold a comma: Korea, Republic of.
            if not all(map(code_of, words)) and code_of(text):
                words = [text]
            for word in words:
                if not (code := code_of(word)):
                    raise ValueError(f"`{word}` is not known; give {choices}")
                codes.append(code)
        return tuple(dict.fromkeys(codes))

    return AfterValidator(read)


def _among(known: Mapping[str, str]) -> AfterValidator:
    """Each is given by its code or its name, in any letter case."""
    codes = {spelling.lower(): code for code, name in known.items() for spelling in (code, name)}
    return _codes(lambda text: codes.get(text.lower()), ", ".join(f"{code} ({name})" for code, name in known.items()))


def _day(value: object) -> object:
    """pydantic would take a bare number for seconds since 1970."""
    if isinstance(value, date) or re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        return value
    raise ValueError(f"write `{value}` as YYYY-MM-DD")


_Day = Annotated[date, BeforeValidator(_day)]
_Names = Many[Annotated[str, StringConstraints(min_length=1)]]
# Kept as pairs, so that a request can be the key of a cache.
_Classes = Annotated[
    tuple[tuple[str, Annotated[_Names, Field(min_length=1)]], ...],
    BeforeValidator(lambda given: tuple(given.items()) if isinstance(given, Mapping) else given),
]


class Filters(ConfigSection):
    """They narrow the whole table, the background too. A case that lacks a value is left out by a filter on it."""

    # By first receipt, both days included.
    since: _Day | None = None
    until: _Day | None = None
    countries: Annotated[Many[str], _codes(exact_country_code, "a code such as JP, or an English name")] = ()
    sexes: Annotated[Many[str], _among(SEXES)] = ()
    age_groups: Annotated[Many[str], _among(AGE_GROUPS)] = ()
    min_age: NonNegativeFloat | None = None
    max_age: NonNegativeFloat | None = None
    reporters: Annotated[Many[str], _among(REPORTERS)] = ()
    outcomes: Annotated[Many[str], _among(OUTCOMES)] = ()
    # Cases in which any drug was given for one of these terms, or for a term of one of these groups.
    indications: _Names = ()
    # True for the serious cases, the fatal ones among them; False for the non-serious ones.
    serious: bool | None = None
    # One case for each patient: see `pharos.duplicates`.
    deduplicate: bool = False
    # In which role a drug counts.
    role: Role = "suspect"
    # A brand counts only where it is reported by name, instead of standing for its ingredient.
    brand_only: bool = False
    # Classes of drugs besides those in pharos.toml, given as a mapping from each name to its drugs.
    classes: _Classes = ()

    @classmethod
    def of(cls, **values: Any) -> Self:
        """As the constructor, but a wrong value raises `UsageError`."""
        try:
            return cls(**values)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            where = f"{first['loc'][0]}: " if first["loc"] else ""
            raise UsageError(f"{where}{first['msg'].removeprefix('Value error, ')}.") from None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"The period ends ({self.until}) before it begins ({self.since})")
        if self.max_age is not None and (self.min_age or 0) > self.max_age:
            raise ValueError("The lowest age is above the highest")
        return self

    @property
    def drug_column(self) -> DrugColumn:
        return _ROLES[self.role]


class Request(Filters):
    # With neither, the watched products.
    drugs: _Names = ()
    all_drugs: bool = False
    # With none, every preferred term or, with `groups`, every group.
    reactions: _Names = ()
    groups: bool = False
    # Unset: 3, but every pair whose reaction is named.
    min_cases: NonNegativeInt | None = None
    # Compare with the cases of these drugs, instead of with all other cases.
    comparators: _Names = ()
    fisher: bool = False
    # EBGM on expected counts summed over age group, sex and year.
    stratify: bool = False
    # The odds ratio adjusted for age group, sex and these co-reported drugs.
    adjust: bool = False
    adjust_for: _Names = ()
    # Omega for each drug together with each of these, instead of the usual measures.
    together_with: _Names = ()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.all_drugs and (self.drugs or self.comparators or self.adjusts or self.together_with):
            raise ValueError("A screen of all drugs takes no named drug, comparator, adjustment or second drug")
        if self.together_with and (self.comparators or self.fisher or self.stratify or self.adjusts):
            raise ValueError("Omega comes alone: with no comparator, Fisher's test, strata or adjustment")
        if self.comparators and self.stratify:
            raise ValueError("Strata are for EBGM, which is not given against a comparator")
        return self

    @property
    def level(self) -> Level:
        return "group" if self.groups else "term"

    @property
    def adjusts(self) -> bool:
        return self.adjust or bool(self.adjust_for)

    @property
    def fewest_cases(self) -> int:
        return (0 if self.reactions else 3) if self.min_cases is None else self.min_cases
