"""Cases over time: by week or year of receipt, and by days from the first dose."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from math import ceil, expm1, log1p, nan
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
_BARS = ((BLUE, ""), (PALE, "////"), (GREY, "...."), (MID, "xxxx"), ("white", ""), (PALE, ""))
_LINES = ((INK, "-"), (BLUE, "--"), (GREY, ":"), (MID, "-."), (MID, "-"), (INK, (0, (5, 1, 1, 1, 1, 1))))
MOST_SERIES = len(_LINES)
_DAY_TICKS = (0, 1, 3, 7, 14, 30, 90, 180, 365, 1000, 3650, 10_000)
_LEGEND_LINE = 0.2  # Inches.
_LONGEST_LABEL = 36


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


def yearly(years: Sequence[str], series: Mapping[str, Sequence[int | None]]) -> Chart:
    """Bars side by side, for up to `MOST_SERIES`. None is a year without data."""
    highest = max([1, *(count or 0 for counts in series.values() for count in counts)])
    width, top = 0.8 / len(series), _legend_room(series)

    def draw(figure: "Figure") -> None:
        axes = framed(figure, highest, top=top)
        for n, ((name, counts), (colour, hatch)) in enumerate(zip(series.items(), _BARS, strict=False)):
            places = [place - 0.4 + (n + 0.5) * width for place in range(len(years))]
            style: Any = {"color": colour, "hatch": hatch, "edgecolor": INK, "linewidth": 0.4}
            label = wording.shortened(name, _LONGEST_LABEL)
            bars = axes.bar(places, [count or 0 for count in counts], width, label=label, **style)
            if len(years) * len(series) <= 24:
                axes.bar_label(bars, ["" if count is None else f"{count:,}" for count in counts], padding=2, size=8)
        for place, counts in enumerate(zip(*series.values(), strict=True)):
            if set(counts) == {None}:
                axes.text(place, 0.03 * highest, "no data", rotation=90, ha="center", color=GREY, size=8)
        step, spare = ceil(len(years) / 13), max(4 - len(years), 0) / 2
        axes.set_xticks(range(len(years))[::step], years[::step])
        axes.set(xlim=(-0.6 - spare, len(years) - 0.4 + spare), ylim=(0, 1.15 * highest))
        count_axis(axes, "Cases")
        legend(figure, columns=2)

    totals = "; ".join(f"{name} {sum(filter(None, counts)):,}" for name, counts in series.items())
    return Chart(f"Cases by year of first receipt, from {years[0]} to {years[-1]}: {totals}.", 2 + top, draw)


def cumulative_onset(series: Mapping[str, Sequence[int]], fitted: Callable[[float], float] | None = None) -> Chart:
    """The share of cases that had begun by each day, for up to `MOST_SERIES`. `fitted` is a Weibull curve to add."""
    last = 1.2 * max(7, *map(max, series.values()))
    top = _legend_room(series)

    def draw(figure: "Figure") -> None:
        axes = framed(figure, 100, top=top, bottom=0.48)
        # Onsets run from the same day to years, so the axis is logarithmic, and moved by a day to hold zero.
        for (name, days), (colour, dashes) in zip(series.items(), _LINES, strict=False):
            label = f"{wording.shortened(name, _LONGEST_LABEL)} (n={len(days):,})"
            begun = {day: 100 * n / len(days) for n, day in enumerate(sorted(days), 1)}
            places, shares = list(map(log1p, (0, *begun, last))), [0, *begun.values(), 100]
            axes.step(places, shares, where="post", color=colour, linestyle=dashes, label=label)
        if fitted:
            places = [log1p(last) * n / 200 for n in range(201)]
            shares = [100 * fitted(expm1(place)) for place in places]
            axes.plot(places, shares, color=MID, linestyle="--", label="Weibull fit")
        ticks = [tick for tick in _DAY_TICKS if tick <= last]
        axes.set_xticks(list(map(log1p, ticks)), [f"{tick:,}" for tick in ticks])
        axes.set_ylim(0, 104)
        axes.set_xlabel("Days from first dose to event (logarithmic scale)", color=GREY)
        count_axis(axes, "Cases begun (%)")
        legend(figure, columns=2)

    medians = "; ".join(f"{name} {median(days):g}" for name, days in series.items())
    return Chart(f"Cumulative time to onset. The median in days: {medians}.", 2.3 + top, draw)


def _legend_room(series: Mapping[str, object]) -> float:
    return 0.12 + _LEGEND_LINE * ceil(len(series) / 2)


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
