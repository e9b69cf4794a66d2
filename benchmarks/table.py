"""The one table of speeds, and its place in the manual."""

import os
import platform
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from benchmarks.released import CLONE

PAGE = CLONE / "docs" / "performance.md"


class Row(NamedTuple):
    work: str
    target: str
    measured: str
    falls_short: bool = False
    # Says where the time goes.
    profile: Callable[[], str] | None = None


Part = Iterator[Row | None]
"""Prepares, yields None, and then measures its rows. Parts prepare side by side, and measure one at a time."""


class Unmeasured(Exception):
    """Something that a row needs is not on this machine."""


def at_most(
    work: str, limit: float, of: str, ours: float, theirs: float, profile: Callable[[], str] | None = None
) -> Row:
    measured = f"{ours / theirs:.2f}× ({_seconds(ours)}/{_seconds(theirs)})"
    return Row(work, f"≤{limit:g}× {of}", measured, ours > limit * theirs, profile)


def lead(
    work: str, least: float, over: str, ours: float, theirs: float, profile: Callable[[], str] | None = None
) -> Row:
    measured = f"{theirs / ours:.1f}× ({_seconds(theirs)}/{_seconds(ours)})"
    return Row(work, f"{least:g}× faster than {over}", measured, theirs < least * ours, profile)


def _seconds(seconds: float) -> str:
    return f"{seconds:.3g}"


def line(row: Row) -> str:
    return f"| {row.work} | {row.target} | {f'**{row.measured}**' if row.falls_short else row.measured} |"


def markdown(rows: Sequence[Row], load: float) -> str:
    machine = f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}"
    head = f"Measured on {datetime.now(UTC):%Y-%m-%d}: {machine}, load {load:.1f} beforehand."
    return "\n".join([head, "", "| Work | Target | Measured (seconds) |", "|---|---|---|", *map(line, rows), ""])


def publish(table: str) -> None:
    page, found = re.subn(r"^Measured on .*\n\n(\|.*\n)+", lambda _: table, PAGE.read_text("utf-8"), flags=re.MULTILINE)
    assert found == 1, f"{PAGE} has no table to replace"
    PAGE.write_text(page, "utf-8")
