"""[tiers]: how strong a disproportion must be for each tier."""

from pydantic import PositiveFloat, PositiveInt

from pharos.settings.base import Section


class TierSettings(Section):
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
