"""[detection]: what is beyond chance. `docs/methods.md` gives the reasons for the defaults."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pharos.settings.base import ConfigSection


class DetectionSettings(ConfigSection):
    # The lengths of the windows in which new cases are counted.
    window_weeks: tuple[PositiveInt, ...] = Field((1, 4, 14, 52), min_length=1)
    # The longest history that a window is compared with.
    history_weeks: PositiveInt = 104
    # The fewest cases that can page.
    min_cases: PositiveInt = 3
    # Each test's allowance of chance pages, for a quarter and all products together. Raise it for more pages.
    alpha: PositiveFloat = 0.8
    # No p-value above this pages, however few products and reactions share `alpha`.
    max_p: float = Field(1e-3, gt=0, lt=1)
    # How many shares of `alpha` a grave reaction gets.
    grave_weight: PositiveFloat = 100
    # How much an ordinary pair's share wanders beyond chance, as a squared coefficient of variation.
    overdispersion: NonNegativeFloat = 0.02
    # The same for a pair with a level of its own, and between a product and its peers.
    standing_overdispersion: NonNegativeFloat = 0.1
    # An excess whose p-value is up to this many times too large for a page still opens a signal.
    opening_margin: float = Field(10, ge=1)
    # A reaction on the label pages at this multiple of its expected cases.
    listed_ratio: PositiveFloat = 5
    # The volume rule: a product's reports of all kinds in this many days...
    spike_days: PositiveInt = 7
    # ...are compared with those of this many days before.
    baseline_days: PositiveInt = 90
    # A spike is at least this many times the baseline.
    spike_ratio: PositiveFloat = 3
    # A spike has at least this many reports.
    spike_min_cases: PositiveInt = 10
