"""Where the cases come from."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pharos.charts.canvas import BLUE, INK, RULE, Chart, blank, is_narrow
from pharos.common.countries import CENTROIDS, country_name
from pharos.common.wording import commonest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Land on a grid of three degrees, from 79.5°N and 180°W. Sampled from Natural Earth, which is in the public domain.
_LAND = Path(__file__).with_name("land.txt")
_NORTH, _WEST, _DEGREES = 79.5, -180, 3
_NAMED = 6


def countries(counts: Mapping[str, int]) -> Chart:
    """A world map with a circle for each country, its area by its cases, and the leading countries as bars."""
    ranked = [(code, n) for code, n in commonest(counts) if n]
    if not ranked:
        return blank("No case names its country.")
    bars = [(country_name(code), cases) for code, cases in ranked]
    if len(bars) > _NAMED + 1:
        bars[_NAMED:] = [(f"{len(bars) - _NAMED} others", sum(cases for _, cases in bars[_NAMED:]))]

    def draw(figure: "Figure") -> None:
        figure.set_layout_engine("constrained")
        if narrow := is_narrow(figure):
            figure.set_figheight(1.6 + 0.22 * len(bars))
            parts = figure.subfigures(2, squeeze=False, height_ratios=[1.5, 0.22 * len(bars)])
            world, ranking = (part.subplots() for part in parts.flat)
        else:
            world, ranking = figure.subplots(1, 2, width_ratios=[5, 1])
        _map(world, ranked, 0.6 if narrow else 1)
        drawn = ranking.barh(range(len(bars)), [cases for _, cases in bars], height=0.6, color=BLUE)
        ranking.bar_label(drawn, fmt="{:,.0f}", padding=3, fontsize=8)
        ranking.set_yticks(range(len(bars)), [name[:22] for name, _ in bars], fontsize=8, color=INK)
        spare = 0 if narrow else (_NAMED + 1 - len(bars)) / 2
        ranking.set(xticks=[], ylim=(len(bars) - 0.5 + spare, -0.5 - spare), frame_on=False)
        ranking.tick_params(length=0)
        ranking.margins(x=0.25)

    return Chart("Cases by country: " + ", ".join(f"{name} {cases:,}" for name, cases in bars) + ".", 2.0, draw)


def _map(axes: "Axes", ranked: Sequence[tuple[str, int]], scale: float) -> None:
    import numpy as np
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Outline

    strips = [
        np.asarray(Outline.unit_rectangle().vertices) * (len(run[0]), -1) + (run.start(), -row)
        for row, line in enumerate(_LAND.read_text().split())
        for run in re.finditer("#+", line)
    ]
    land = Outline.make_compound_path(*(Outline(strip * _DEGREES + (_WEST, _NORTH), closed=True) for strip in strips))
    axes.add_artist(PathPatch(land, color=RULE, linewidth=0.8, joinstyle="round"))
    for code, cases in ranked:
        if code in CENTROIDS:
            latitude, longitude = CENTROIDS[code]
            size = scale * max(3.5, 20 * (cases / ranked[0][1]) ** 0.5)
            axes.plot(longitude, latitude, "o", color=BLUE, alpha=0.8, markersize=size, mec="white", clip_on=False)
    axes.set(xlim=(-170, 182), ylim=(-58, 81), aspect=1.1)
    axes.set_axis_off()
