"""[[products.exposure]]: how much of a product was used in each period."""

from datetime import date
from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, Field

from pharos.settings.base import Section


class Exposure(Section):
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
