"""The demo's story as FAERS files: a year of ordinary reports, and then one bad week."""

from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from pharos.operations.demo.invented import Case, World
from pharos.records.cases.schema import REPORT
from pharos.records.source import DAY
from pharos.sources.faers.write import write_quarter

_WEEK = timedelta(weeks=1)
_QUARTERS = 4


class Story(NamedTuple):
    history: list[Path]
    history_until: date
    week: Path
    week_until: date


def write_story(folder: Path, today: date) -> Story:
    """Write the files. The bad week is the last whole week before today that lies within one quarter."""
    monday = today - timedelta(days=today.weekday()) - _WEEK
    if _quarter_start(monday) != _quarter_start(monday + _WEEK - DAY):
        monday -= _WEEK
    spans, last = [], monday - DAY
    for _ in range(_QUARTERS):
        spans.append((_quarter_start(last), last))
        last = _quarter_start(last) - DAY
    folder.mkdir(parents=True, exist_ok=True)
    world = World()
    history = [_write(world.ordinary(first, last), folder, first) for first, last in reversed(spans)]
    return Story(history, monday - DAY, _write(world.bad_week(monday), folder, monday, "_week"), monday + _WEEK - DAY)


def _quarter_start(day: date) -> date:
    return date(day.year, day.month - (day.month - 1) % 3, 1)


def _write(cases: list[Case], folder: Path, day: date, suffix: str = "") -> Path:
    quarter = f"{day.year}Q{(day.month + 2) // 3}"
    path = folder / f"invented_{quarter.lower()}{suffix}.zip"
    return write_quarter(pa.Table.from_pylist(cases, REPORT), path, quarter)
