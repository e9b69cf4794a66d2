"""The last weeks at a glance, cheap enough for every row of a queue."""

from collections.abc import Sequence

from pharos.charts.series import every_week
from pharos.records.figures import Week

_BLOCKS = "▁▂▃▄▅▆▇█"
_HEIGHT, _STEP = 24, 4


def sparkline(weeks: Sequence[Week], last: int = 26) -> str:
    """An `<svg>` to put inline. It holds numbers only, uses no style attribute, and takes the colour of the text."""
    counts, peak = _counts(weeks, last)
    bars = "".join(
        f"M{(last - len(counts) + n) * _STEP + _STEP // 2} {_HEIGHT}v-{1 + (_HEIGHT - 1) * count / (peak or 1):.1f}"
        for n, count in enumerate(counts)
        if count is not None
    )
    label = f"Cases in each of the last {len(counts)} weeks: at most {peak}" if counts else "No weekly counts"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="sparkline" role="img" aria-label="{label}" '
        f'width="{last * _STEP}" height="{_HEIGHT}" viewBox="0 0 {last * _STEP} {_HEIGHT}">'
        f'<path d="{bars}" stroke="currentColor" stroke-width="{_STEP - 1}"/></svg>'
    )


def sparkline_text(weeks: Sequence[Week], last: int = 26) -> str:
    """A sparkline for a terminal. The lowest block means no case, and a dot a week without data."""
    counts, peak = _counts(weeks, last)
    steps = len(_BLOCKS) - 1
    return "".join("·" if count is None else _BLOCKS[-(-count * steps // (peak or 1))] for count in counts)


def _counts(weeks: Sequence[Week], last: int) -> tuple[list[int | None], int]:
    counts = [week.cases if week else None for week in every_week(weeks)[-last:]]
    return counts, max((count or 0 for count in counts), default=0)
