"""Ratios with their intervals, on a logarithmic scale: side by side, and over time."""

import math
import textwrap
from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from pharos.charts.canvas import BLUE, GREY, PALE, Chart, blank, date_axis, framed, is_narrow, legend

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_BESIDE = timedelta(days=14)


class ForestRow(NamedTuple):
    label: str
    estimate: float | None
    low: float | None
    high: float | None
    cases: int | None = None
    # It heads the rows below it, and its label is bold.
    strong: bool = False


class CoursePoint(NamedTuple):
    """A ratio as it stood on a day."""

    day: date
    estimate: float | None
    low: float | None
    high: float | None


def forest(rows: Sequence[ForestRow], measure: str = "PRR (95% interval)") -> Chart:
    """One line a row, in the order given. A square is filled where its interval lies above 1."""
    if not rows:
        return blank("Nothing to compare.")

    def draw(figure: "Figure") -> None:
        figure.set_layout_engine("constrained")
        axes, narrow = figure.subplots(), is_narrow(figure)
        axes.set_xscale("log")
        axes.set_xlim(*_log_scale(axes.xaxis, [value for row in rows for value in row[1:4]], 3 if narrow else 6))
        axes.axvline(1, color=GREY, linestyle=":")
        for line, row in enumerate(rows):
            estimate, low, high = map(_drawable, row[1:4])
            axes.plot([low, high], [line, line], color=BLUE)
            axes.plot(estimate, line, "s", color=BLUE, markerfacecolor=BLUE if low > 1 else "white", markersize=5)
        width = 17 if narrow else 32
        labels = [textwrap.fill(row.label, width, max_lines=2, placeholder="…") for row in rows]
        axes.set_yticks(range(len(rows)), labels, fontsize=8)
        for row, label in zip(rows, axes.get_yticklabels(), strict=True):
            label.set_fontweight("bold" if row.strong else "normal")
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.set_xlabel(measure)
        figures = axes.secondary_yaxis("right")
        figures.set_yticks(range(len(rows)), [_figures(row, narrow) for row in rows], fontsize=8)
        for side, name in ((axes, "left"), (figures, "right")):
            side.spines[name].set_visible(False)
            side.tick_params(axis="y", length=0)

    listed = "; ".join(f"{row.label} {_figures(row, False)}" for row in rows[:10])
    return Chart(f"{measure}: {listed}{'; and more' if rows[10:] else ''}.", 0.65 + 0.32 * len(rows), draw)


def course(points: Sequence[CoursePoint], measure: str = "PRR") -> Chart:
    """How a ratio and its interval moved as cases came in."""
    defined = [point for point in points if _drawable(point.estimate) > 0]
    if not defined:
        return blank(f"The {measure} is not defined.")

    def draw(figure: "Figure") -> None:
        days: Any = [point.day for point in points]
        estimates, lows, highs = zip(*(map(_drawable, point[1:]) for point in points), strict=True)
        axes = framed(figure, max(value for value in (1, *estimates, *highs) if value > 0))
        axes.set_yscale("log")
        axes.set_ylim(*_log_scale(axes.yaxis, [*estimates, *lows, *highs], 5))
        axes.fill_between(days, lows, highs, color=PALE, alpha=0.6, linewidth=0, label="95% interval")
        axes.vlines(days, lows, highs, color=PALE)
        axes.plot(days, estimates, color=BLUE, marker="o" if len(defined) < 20 else "", markersize=3, label=measure)
        axes.axhline(1, color=GREY, linestyle=":")
        axes.grid(axis="y")
        axes.set_xlim(days[0] - _BESIDE, days[-1] + _BESIDE)
        date_axis(axes)
        legend(figure, reverse=True)

    first, last = defined[0], defined[-1]
    text = f"The {measure} over time: {first.estimate:,.2f} on {first.day} and {last.estimate:,.2f} on {last.day}."
    return Chart(text, 2.4, draw)


def _drawable(value: float | None) -> float:
    """The value if a logarithmic scale can show it. Otherwise NaN, which is not drawn."""
    return value if value is not None and 0 < value < math.inf else math.nan


def _figures(row: ForestRow, narrow: bool) -> str:
    if row.estimate is None or not math.isfinite(row.estimate):
        text = "no ratio"
    elif narrow or not _drawable(row.low) <= _drawable(row.high):
        text = f"{row.estimate:,.2f}"
    else:
        text = f"{row.estimate:,.2f} ({row.low:,.2f}–{row.high:,.2f})"
    separator = "\n" if narrow else ", "
    return text if row.cases is None else f"{text}{separator}n={row.cases:,}"


def _log_scale(axis: "Axis", values: Sequence[float | None], most_ticks: int) -> tuple[float, float]:
    """Put plain numbers on the axis, and give limits that hold the values and 1."""
    drawn = [1, *(value for value in map(_drawable, values) if value > 0)]
    low, high = min(drawn) / 1.4, max(drawn) * 1.4
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [tick for power in powers for step in (1, 2, 5) if low <= (tick := step * 10.0**power) <= high]
    if len(ticks) > most_ticks:
        whole = [power for power in powers if low <= 10.0**power <= high]
        ticks = [10.0**power for power in whole if power % math.ceil(len(whole) / most_ticks) == 0]
    axis.set_ticks(ticks, [f"{tick:,g}" for tick in ticks])
    axis.set_ticks([], minor=True)
    return low, high
