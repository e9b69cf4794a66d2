"""The one table of speeds: its targets, its rows, and its place in the manual."""

import os
import platform
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks.released import CLONE

PAGE = CLONE / "docs" / "performance.md"
_HEAD = "| Work | Target | Measured (seconds) | Date, cores, load |\n|---|---|---|---|\n"
_TABLE = re.compile(re.escape(_HEAD) + r"((?:\|.*\n)*)")

Profile = Callable[[], str] | None
"""Says where the time goes."""


class Row(NamedTuple):
    target: "Target"
    measured: str
    falls_short: bool = False
    profile: Profile = None


Part = Iterator[Row | None]
"""Prepares, yields None, and then measures its rows. Parts prepare side by side, and measure one at a time."""


class Unmeasured(Exception):
    """Something that a row needs is not on this machine."""


@dataclass(frozen=True)
class Target:
    work: str
    limit: float
    # What the limit is a multiple of, or its unit.
    of: str


class AtMost(Target):
    def __str__(self) -> str:
        return f"≤{self.limit:g}× {self.of}"

    def row(self, ours: float, theirs: float, profile: Profile = None, note: str = "") -> Row:
        return Row(self, f"{ours / theirs:.2f}× ({ours:.3g}/{theirs:.3g}){note}", ours > self.limit * theirs, profile)


class Faster(Target):
    def __str__(self) -> str:
        return f"{self.limit:g}× faster than {self.of}"

    def row(self, ours: float, theirs: float, profile: Profile = None) -> Row:
        return Row(self, f"{theirs / ours:.1f}× ({theirs:.3g}/{ours:.3g})", theirs < self.limit * ours, profile)


class Under(Target):
    def __str__(self) -> str:
        return f"<{self.limit:,} {self.of}"

    def row(self, amount: float, note: str = "") -> Row:
        return Row(self, f"{amount:,} {self.of}{note}", amount >= self.limit)


def conditions() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d}, {os.cpu_count()} ({platform.machine()}), {os.getloadavg()[0]:.1f}"


def line(row: Row, when: str) -> str:
    measured = f"**{row.measured}**" if row.falls_short else row.measured
    return f"| {row.target.work} | {row.target} | {measured} | {when} |\n"


def unmeasured(target: Target, why: str = "") -> str:
    return line(Row(target, f"Not measured: {why}" if why else "Not measured"), "")


def markdown(lines: Mapping[Target, str]) -> str:
    return _HEAD + "".join(lines.values())


def publish(targets: list[Target], new: Mapping[Target, str], page: Path = PAGE) -> None:
    """A row without a new line keeps its old one, unless its work or its target has changed since."""
    text = page.read_text("utf-8")
    if not (table := _TABLE.search(text)):
        raise ValueError(f"{page} has no table to replace.")
    old = {tuple(each.split(" | ")[:2]): each for each in table[1].splitlines(keepends=True)}
    lines = {each: new.get(each) or old.get((f"| {each.work}", str(each))) or unmeasured(each) for each in targets}
    page.write_text(text[: table.start()] + markdown(lines) + text[table.end() :], "utf-8")
