"""[[products]] and [vocabulary]: what is watched, under which names, and how much of it was used."""

from datetime import date
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pharos.common.wording import one_line, product_key
from pharos.settings.base import ConfigSection, HomePath, MailAddress, Many
from pharos.settings.interval import CalendarSpan, Every


class Exposure(ConfigSection):
    # The period's first day.
    start: date
    # Its last day.
    end: date
    # How much was used in it, from your sales data.
    amount: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    # What the amount counts, such as "doses". All of a product's periods have the same.
    unit: Annotated[str, Field(min_length=1)] = "patient-years"


def _in_order(periods: tuple[Exposure, ...]) -> tuple[Exposure, ...]:
    ordered = sorted(periods, key=lambda period: period.start)
    for period in ordered:
        if period.end < period.start:
            raise ValueError(f"the period from {period.start} ends before it begins")
    for before, after in pairwise(ordered):
        if after.start <= before.end:
            raise ValueError(f"the periods from {before.start} and {after.start} overlap; both days are included")
        if after.unit != before.unit:
            raise ValueError(f"{before.unit} and {after.unit} cannot be added up; give all periods one unit")
    return tuple(ordered)


Exposures = Annotated[tuple[Exposure, ...], AfterValidator(_in_order)]


class Product(ConfigSection):
    # An ingredient, a brand, a combination or a vaccine's code.
    name: Annotated[str, Field(min_length=1), AfterValidator(one_line)]
    # More names that count as this product: misspellings, study codes, foreign brands.
    synonyms: Many[str] = ()
    # Count only reports that use this brand name, instead of all reports of its ingredient.
    brand_only: bool = False
    # Who gets this product's pages and notices, instead of people.safety_lead.
    safety_lead: Many[MailAddress] = ()
    # To whom this product's pages escalate, instead of people.vp.
    vp: Many[MailAddress] = ()
    # This product's Slack channel, instead of the default one.
    slack_channel: str | None = None
    # The team's own label: an SPL XML file, or a list of terms.
    label: HomePath | None = None
    # Terms or groups to be noticed from their first case.
    targeted: Many[str] = ()
    # When it came on the market. Without this, its reports say.
    launched: date | None = None
    # How often its periodic review is due: "3 months", "30d", "quarterly", or a number of days.
    review_every: Every = CalendarSpan(months=1)
    # How much of it was used in each period, which gives reporting rates in its PSUR and assessments.
    exposure: Exposures = ()

    @property
    def key(self) -> str:
        return product_key(self.name)


class VocabularySettings(ConfigSection):
    # A table of reaction groups and their terms, such as FDA's Medical Queries.
    queries: HomePath | None = None
    # The folder of your licensed MedDRA's ASCII files, for codes, synonyms and organ classes.
    meddra: HomePath | None = None
    # A list of designated medical events, instead of the built-in one.
    dme: HomePath | None = None
    # Which of a query's terms belong to its group: the narrow ones, or the broad ones too.
    scope: Literal["narrow", "broad"] = "narrow"
    # Your own reaction groups: each name, and its terms.
    groups: dict[str, Many[str]] = {}
    # Classes of drugs, which can be screened like one drug: each name, and its drugs.
    classes: dict[str, Annotated[Many[str], Field(min_length=1)]] = {}
    # False leaves out the built-in reaction groups.
    builtin: bool = True
    # Your copies of FDA's name files (UNII names, Drugs@FDA, Purple Book), instead of the downloaded ones.
    drug_names: Many[HomePath] = ()
