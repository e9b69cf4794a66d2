"""What each tool can be given, and the same in words, to stand beside its result."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from pharos.common.countries import country_name
from pharos.records.base import Value
from pharos.records.cases.codes import AGE_GROUPS, OUTCOMES, SEXES

Name = Annotated[str, Field(min_length=1, max_length=200)]
Reaction = Annotated[Name | None, Field(description="A MedDRA preferred term, or a group's name.")]

_WORDS: dict[str, Any] = {
    "id": "signal {}".format,
    "case_id": "case {}".format,
    "drug": lambda name: f"suspect drug {name.upper()}",
    "brand_only": lambda _: "reported under that name",
    "reaction": lambda name: f"reaction {name.upper()}",
    "without": lambda name: f"without the reaction {name.upper()}",
    "since": "first received from {}".format,
    "until": "first received up to {}".format,
    "country": lambda code: f"country {country_name(code)}",
    "sex": lambda code: f"sex {SEXES[code]}",
    "age_group": lambda code: f"age {AGE_GROUPS[code]}",
    "outcome": lambda code: f"outcome {OUTCOMES[code]}",
    "seriousness": "{} cases".format,
}


class ToolArguments(Value):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    @property
    def in_words(self) -> list[str]:
        return [words(value) for name, words in _WORDS.items() if (value := getattr(self, name, None))]


class FilterArguments(ToolArguments):
    """The filters are those of Explore. It has none by exact age, which could single a patient out."""

    drug: Name | None = None
    brand_only: bool | None = Field(None, description="Count a brand alone, and not as its ingredient.")
    reaction: Reaction = None
    since: date | None = None
    until: date | None = None
    country: str | None = Field(None, pattern="^[A-Z]{2}$")
    sex: Literal["F", "M"] | None = None
    age_group: Literal["child", "adult", "elderly"] | None = None
    outcome: Literal["DE", "LT", "HO", "DS", "CA"] | None = Field(None, description="DE is death, HO hospitalisation.")

    @property
    def filters(self) -> dict[str, Any]:
        """As `pharos.screen` names them."""
        coded = {"countries": self.country, "sexes": self.sex, "age_groups": self.age_group, "outcomes": self.outcome}
        given = {"since": self.since, "until": self.until, "brand_only": bool(self.brand_only)}
        return given | {name: code for name, code in coded.items() if code}


class ScreenArguments(FilterArguments):
    order: Literal["strength", "cases"] = "strength"


class CountArguments(FilterArguments):
    without: Reaction = None
    seriousness: Literal["serious", "non-serious", "non-fatal"] | None = None

    @property
    def filters(self) -> dict[str, Any]:
        return super().filters | {"serious": {"serious": True, "non-serious": False}.get(self.seriousness or "")}


class SeriesArguments(CountArguments):
    by: Literal["week", "month", "year"] = "month"


class CasesArguments(CountArguments):
    case_id: Name | None = None


class SignalArguments(ToolArguments):
    id: Name | None = None
    drug: Name | None = None
    reaction: Reaction = None


class LabelArguments(ToolArguments):
    drug: Name
    reaction: Name


TOOLS: dict[str, type[ToolArguments]] = {
    "count": CountArguments,
    "screen": ScreenArguments,
    "series": SeriesArguments,
    "signal": SignalArguments,
    "label": LabelArguments,
    "literature": SignalArguments,
    "cases": CasesArguments,
}
