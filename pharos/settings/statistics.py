"""[statistics]: where EBGM's prior comes from."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from pharos.settings.base import Section

_Share = Annotated[float, Field(gt=0, lt=1)]


class StatisticsSettings(Section):
    # False fits the prior to reported pairs alone, as openEBGM does. That likelihood may have no maximum on FAERS.
    empty_cells: bool = True
    # alpha1, beta1, alpha2, beta2 and p, to use instead of a fit: to reproduce a paper, or for a small source.
    prior: tuple[PositiveFloat, PositiveFloat, PositiveFloat, PositiveFloat, _Share] | None = None
