"""Cases over time: by week of receipt, and by days from the first dose."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from math import nan
from statistics import median
from typing import TYPE_CHECKING, Any

from pharos.charts.canvas import (
    BLUE,
    GREY,
    INK,
    MID,
    PALE,
    Chart,
    blank,
    count_axis,
    date_axis,
    framed,
    is_narrow,
    legend,
)
from pharos.common import wording
from pharos.records.figures import Week

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WEEK = timedelta(weeks=1)
# The last day of each band of onset.
_ONSET_BANDS = {"0–1": 1, "2–7": 7, "8–30": 30, "31–90": 90, "91–180": 180, "181–365": 365, ">365": float("inf")}


def every_week(weeks: Sequence[Week]) -> list[Week | None]:
    """From the first week to the last, with None for those that the source does not cover."""
    known = {week.week: week for week in weeks}
    first = min(known, default=date.min)
    return [known.get(first + n * _WEEK) for n in range((max(known) - first) // _WEEK + 1)] if known else []


def weekly(weeks: Sequence[Week]) -> Chart:
    """Cases as bars against the expected number as a dashed line. Weeks without data are hatched."""
    if not weeks:
        return blank("No weekly counts.")
    series, first = every_week(weeks), min(week.week for week in weeks)
    peak = max(weeks, key=lambda week: (week.cases, week.week))

    def draw(figure: "Figure") -> None:
        edges: Any = [first + n * _WEEK for n in range(len(series) + 1)]
        top = 1.15 * max(1, *(max(week.cases, week.expected) for week in weeks))
        axes = framed(figure, top)
        axes.stairs([w.cases if w else nan for w in series], edges, fill=True, color=MID, label="Cases")
        expected = [w.expected if w else nan for w in series]
        axes.stairs(expected, edges, baseline=None, color=INK, linestyle="--", label="Expected", zorder=3)
        if None in series:
            missing = [nan if week else top for week in series]
            axes.stairs(missing, edges, hatch="///", color=PALE, linewidth=0, label="No data")
        if peak.cases:
            place: Any = (peak.week + _WEEK / 2, peak.cases)
            axes.annotate(f"{peak.cases:,}", place, (0, 2), textcoords="offset points", ha="center", weight="bold")
        axes.set_ylim(0, top)
        axes.margins(x=0.02)
        count_axis(axes, "Cases a week")
        date_axis(axes)
        legend(figure)

    return Chart(
        f"Cases by week of first receipt, from {first}. The highest is {peak.cases:,} in the week of {peak.week}, "
        f"against {wording.figure(peak.expected)} expected.",
        2.5,
        draw,
    )


def onset(days: Sequence[float]) -> Chart:
    """Days from the first dose to the event, for the cases that give both dates."""
    if not days:
        return blank("No case gives a time to onset.")
    ends = list(_ONSET_BANDS.values())
    bands = Counter(bisect_left(ends, day) for day in days)

    def draw(figure: "Figure") -> None:
        axes = framed(figure, max(bands.values()), top=0.08, bottom=0.62 if is_narrow(figure) else 0.48)
        labels = [label.replace("–", "–\n") if is_narrow(figure) else label for label in _ONSET_BANDS]
        bars = axes.bar(labels, [bands[n] for n in range(len(ends))], color=BLUE)
        axes.bar_label(bars, fmt="{:,.0f}", padding=2)
        axes.margins(y=0.18)
        axes.set_xlabel("Days from first dose to event", color=GREY)
        count_axis(axes, "Cases")

    middle, given = median(days), wording.counted(len(days), "case")
    return Chart(f"The median is {middle:g} day{'s' * (middle != 1)}, in the {given} with both dates.", 2.1, draw)
