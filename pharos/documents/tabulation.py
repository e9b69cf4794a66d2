"""A product's reactions by kind of report and by each event's seriousness: a PSUR's sections 6.2 and 6.3."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from pharos.documents.reported import Kind, Reported, Seriousness
from pharos.records.source import DAY, Period, Source


@dataclass(frozen=True)
class Counts:
    """Each is the serious, the non-serious, and those of unstated seriousness."""

    interval: list[int]
    cumulative: list[int]


@dataclass(frozen=True)
class Line:
    """Of a term, an organ class or all the cases. `interval` and `cumulative` are of all post-marketing reports."""

    name: str
    # By kind of report, then interval and cumulative, then seriousness.
    counts: NDArray[np.int64]

    @property
    def spontaneous(self) -> Counts:
        return self._of(Kind.SPONTANEOUS)

    @property
    def solicited(self) -> Counts:
        return self._of(Kind.SOLICITED)

    @property
    def trial(self) -> Counts:
        return self._of(Kind.TRIAL)

    @property
    def interval(self) -> list[int]:
        return self._of(Kind.SPONTANEOUS, Kind.SOLICITED).interval

    @property
    def cumulative(self) -> list[int]:
        return self._of(Kind.SPONTANEOUS, Kind.SOLICITED).cumulative

    def _of(self, *kinds: Kind) -> Counts:
        return Counts(*self.counts[list(kinds)].sum(axis=0).tolist())


Classes = list[tuple[Line, list[Line]]]
"""Each system organ class, as the sum of its terms, and those terms. Terms without a class come last, unnamed."""


@dataclass(frozen=True)
class Tabulation:
    cases: Line
    # The terms with a spontaneous reaction or a serious solicited one; and those with a serious event in a trial.
    classes: Classes
    trials: Classes


def tabulate(reported: Reported, period: Period) -> Tabulation:
    recent = reported.within([period])
    # A solicited report is of any event that befell the patient. It is a reaction unless the company rules that out.
    events = reported.events.filter((reported.kinds[reported.events.rows] != Kind.SOLICITED) | reported.events.related)
    terms = _count(
        events.terms, len(reported.terms), reported.kinds[events.rows], events.seriousness, recent[events.rows]
    )
    lines = [Line(*line) for line in zip(reported.terms, terms, strict=True)]
    (cases,) = _count(np.zeros(len(recent), np.int64), 1, reported.kinds, reported.seriousness, recent)

    def classed(shown: Callable[[Line], object]) -> Classes:
        return _classed([line for line in lines if shown(line)], reported.organ_classes)

    return Tabulation(
        Line("Cases", cases),
        classed(lambda line: any(line.spontaneous.cumulative) or line.solicited.cumulative[Seriousness.SERIOUS]),
        classed(lambda line: line.trial.cumulative[Seriousness.SERIOUS]),
    )


def uncovered(source: Source, period: Period) -> list[Period]:
    """The days of the interval for which the source has no data."""
    missing, start = [], period.start
    for covered in source.coverage:
        if start < covered.start:
            missing.append(Period(start=start, end=min(covered.start - DAY, period.end)))
        start = max(start, covered.end + DAY)
    missing.append(Period(start=start, end=period.end))
    return [days for days in missing if days.start <= days.end]


def _count(
    names: NDArray[np.int64],
    size: int,
    kinds: NDArray[np.int64],
    seriousness: NDArray[np.int64],
    recent: NDArray[np.bool_],
) -> NDArray[np.int64]:
    shape = (size, len(Kind), len(Seriousness))
    cells = np.ravel_multi_index((names, kinds, seriousness), shape)
    return np.stack([np.bincount(each, minlength=np.prod(shape)).reshape(shape) for each in (cells[recent], cells)], 2)


def _classed(lines: Sequence[Line], organ_classes: Mapping[str, str]) -> Classes:
    def organ_class(line: Line) -> tuple[bool, str]:
        name = organ_classes.get(line.name, "")
        return not name, name

    groups = [(name, list(group)) for (_, name), group in groupby(sorted(lines, key=organ_class), organ_class)]
    return [(Line(name, np.sum([line.counts for line in group], axis=0)), group) for name, group in groups]
