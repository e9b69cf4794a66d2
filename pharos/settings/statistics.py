"""[statistics] and [tiers]: where EBGM's prior comes from, and how strong a disproportion each tier needs."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from pharos.settings.base import ConfigSection

_Share = Annotated[float, Field(gt=0, lt=1)]


class StatisticsSettings(ConfigSection):
    # False fits the prior to reported pairs alone, as openEBGM does. That likelihood may have no maximum on FAERS.
    empty_cells: bool = True
    # alpha1, beta1, alpha2, beta2 and p, to use instead of a fit: to reproduce a paper, or for a small source.
    prior: tuple[PositiveFloat, PositiveFloat, PositiveFloat, PositiveFloat, _Share] | None = None


class TierSettings(ConfigSection):
    # CRITICAL needs at least this PRR...
    critical_prr: PositiveFloat = 5
    # ...and this many cases.
    critical_cases: PositiveInt = 5
    # HIGH needs at least this PRR...
    high_prr: PositiveFloat = 2
    # ...and this many cases.
    high_cases: PositiveInt = 3
    # MONITORING needs more than this PRR.
    monitoring_prr: PositiveFloat = 1.5
    # With fewer cases without the drug, there are counts but no ratios.
    min_background: PositiveInt = 500
