"""A product's reactions in an interval and since the beginning, by seriousness: a PSUR's section 6.3."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import AnyOf
from pharos.records.source import DAY, Period, Source
from pharos.store.dataset import Dataset

_KINDS = 3  # Serious, non-serious, and not stated.


@dataclass(frozen=True)
class Line:
    """Cases that are serious, non-serious and of unstated seriousness."""

    name: str
    interval: list[int]
    cumulative: list[int]


@dataclass(frozen=True)
class Tabulation:
    cases: Line
    # Each system organ class, as the sum of its terms, and those terms. Without MedDRA there is one, with no name.
    classes: list[tuple[Line, list[Line]]]


def tabulate(dataset: Dataset, product: AnyOf, period: Period) -> Tabulation:
    cases = dataset.find(dataset.everything.where(product), ("report_date", "serious", "terms"))
    # A report up to the cut-off counts all that `screen` does, with the cases whose date is missing or beyond it.
    if dataset.source.cutoff and period.end < dataset.source.cutoff:
        cases = cases.filter(pc.less_equal(cases["report_date"], period.end))
    inside = pc.and_(
        pc.greater_equal(cases["report_date"], period.start), pc.less_equal(cases["report_date"], period.end)
    )
    recent = np.asarray(inside.fill_null(False))
    kinds = np.asarray(pc.invert(cases["serious"]).cast(pa.int64()).fill_null(2))

    lists = cases["terms"].combine_chunks()
    stored = lists.flatten().dictionary_encode()
    names, preferred = np.unique(
        [dataset.vocabulary.preferred(term) for term in stored.dictionary.to_pylist()], return_inverse=True
    )
    # Two spellings of one preferred term in a case count once.
    pairs = np.unique(np.asarray(pc.list_parent_indices(lists)) * len(names) + preferred[np.asarray(stored.indices)])
    rows, terms = np.divmod(pairs, len(names) or 1)
    interval, cumulative = (
        np.bincount((terms * _KINDS + kinds[rows])[kept], minlength=len(names) * _KINDS).reshape(-1, _KINDS).tolist()
        for kept in (recent[rows], slice(None))
    )
    lines = [Line(*line) for line in zip(names.tolist(), interval, cumulative, strict=True)]

    def organ_class(line: Line) -> tuple[bool, str]:
        name = dataset.vocabulary.organ_classes.get(line.name, "")
        return not name, name

    groups = [(name, list(group)) for (_, name), group in groupby(sorted(lines, key=organ_class), organ_class)]
    totals = (np.bincount(chosen, minlength=_KINDS).tolist() for chosen in (kinds[recent], kinds))
    return Tabulation(Line("Cases", *totals), [(_sum(name, group), group) for name, group in groups])


def uncovered(source: Source, period: Period) -> list[Period]:
    """The days of the interval for which the source has no data."""
    missing, start = [], period.start
    for covered in source.coverage:
        if start < covered.start:
            missing.append(Period(start=start, end=min(covered.start - DAY, period.end)))
        start = max(start, covered.end + DAY)
    missing.append(Period(start=start, end=period.end))
    return [days for days in missing if days.start <= days.end]


def _sum(name: str, lines: list[Line]) -> Line:
    return Line(name, *np.sum([(line.interval, line.cumulative) for line in lines], axis=0).tolist())
