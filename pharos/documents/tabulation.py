"""A product's cases up to a data lock point, and their counts by kind of report and seriousness (PSUR 6.2 and 6.3)."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.records.cases.selection import AnyOf
from pharos.records.source import DAY, Period, Source
from pharos.store.dataset import Dataset
from pharos.vocabulary.reactions import Vocabulary

_COLUMNS = (
    *("case_id", "report_date", "report_kind", "serious"),
    *("reactions.term", "reactions.serious", "reactions.related", "reactions.organ_class"),
)


class CaseKind(IntEnum):
    """A report of another kind, or of none that is stated, counts as spontaneous."""

    SPONTANEOUS, SOLICITED, TRIAL = range(3)


class Seriousness(IntEnum):
    SERIOUS, NON_SERIOUS, UNSTATED = range(3)


@dataclass(frozen=True)
class ReportedEvents:
    """Parallel arrays, with an item for each case and preferred term."""

    # Indices of the case in the arrays of `Reported`, and of the term in `Reported.terms`.
    rows: NDArray[np.int64]
    terms: NDArray[np.int64]
    seriousness: NDArray[np.int64]
    # The company does not rule out that its product caused it.
    related: NDArray[np.bool_]

    def filter(self, kept: NDArray[np.bool_]) -> "ReportedEvents":
        return ReportedEvents(self.rows[kept], self.terms[kept], self.seriousness[kept], self.related[kept])


@dataclass(frozen=True)
class Reported:
    case_ids: list[str]
    days: NDArray[np.datetime64]
    kinds: NDArray[np.int64]
    seriousness: NDArray[np.int64]
    events: ReportedEvents
    terms: list[str]
    organ_classes: dict[str, str]
    # The cases that do not say their kind, and the events that take their seriousness from a serious case.
    kind_assumed: int
    seriousness_assumed: int
    # How many cases were left out as duplicates.
    duplicates: int

    def without(self, events: Collection[tuple[str, str]]) -> "Reported":
        """A copy without these events, each given as a case's id and a preferred term."""
        places = zip(self.events.rows.tolist(), self.events.terms.tolist(), strict=True)
        kept = [(self.case_ids[row], self.terms[term]) not in events for row, term in places]
        return replace(self, events=self.events.filter(np.array(kept, np.bool_)))


def within(days: NDArray[np.datetime64], periods: Sequence[Period]) -> NDArray[np.bool_]:
    inside = np.zeros(len(days), np.bool_)
    for period in periods:
        inside |= (days >= np.datetime64(period.start)) & (days <= np.datetime64(period.end))
    return inside


def read_reported(dataset: Dataset, product: AnyOf, lock: date, duplicates: Collection[str]) -> Reported:
    cases = dataset.find(dataset.everything.where(product), _COLUMNS)
    # A case without a date is known to have come by the lock point only if all the source's cases have.
    cases = cases.filter(pc.less_equal(cases["report_date"], lock).fill_null(lock >= (dataset.source.cutoff or lock)))
    received = len(cases)
    cases = cases.filter(pc.invert(pc.is_in(cases["case_id"], pa.array(duplicates, pa.string()))))
    lists = cases["reactions"].combine_chunks()
    named = lists.flatten().field("term").is_valid()
    reactions, rows = lists.flatten().filter(named), pc.list_parent_indices(lists).filter(named)
    terms, numbers = _preferred(reactions.field("term"), dataset.vocabulary)
    own, of_case = reactions.field("serious"), cases["serious"].combine_chunks().take(rows)
    events, taken = _each_once(np.asarray(rows), numbers, pc.coalesce(own, of_case), reactions.field("related"))
    stated = pc.index_in(cases["report_kind"], pa.array([kind.name.lower() for kind in CaseKind]))
    return Reported(
        case_ids=cases["case_id"].to_pylist(),
        days=cases["report_date"].to_numpy().astype("datetime64[D]"),
        kinds=np.asarray(stated.fill_null(CaseKind.SPONTANEOUS.value), np.int64),
        seriousness=_seriousness(cases["serious"]),
        events=events,
        terms=terms,
        organ_classes=_recorded_classes(terms, numbers, reactions.field("organ_class"))
        | {term: name for term in terms if (name := dataset.vocabulary.organ_classes.get(term))},
        kind_assumed=stated.null_count,
        seriousness_assumed=int(np.asarray(pc.and_(own.is_null(), of_case.fill_null(False)))[taken].sum()),
        duplicates=received - len(cases),
    )


@dataclass(frozen=True)
class IntervalCounts:
    """Each list has three counts: serious, non-serious, and of unstated seriousness."""

    interval: list[int]
    cumulative: list[int]


@dataclass(frozen=True)
class TabulationRow:
    """The counts of a term, an organ class or all cases. `interval` and `cumulative` leave out trials."""

    name: str
    # By kind of report, then interval and cumulative, then seriousness.
    counts: NDArray[np.int64]

    @property
    def spontaneous(self) -> IntervalCounts:
        return self._of(CaseKind.SPONTANEOUS)

    @property
    def solicited(self) -> IntervalCounts:
        return self._of(CaseKind.SOLICITED)

    @property
    def trial(self) -> IntervalCounts:
        return self._of(CaseKind.TRIAL)

    @property
    def interval(self) -> list[int]:
        return self._of(CaseKind.SPONTANEOUS, CaseKind.SOLICITED).interval

    @property
    def cumulative(self) -> list[int]:
        return self._of(CaseKind.SPONTANEOUS, CaseKind.SOLICITED).cumulative

    def _of(self, *kinds: CaseKind) -> IntervalCounts:
        return IntervalCounts(*self.counts[list(kinds)].sum(axis=0).tolist())


Classes = list[tuple[TabulationRow, list[TabulationRow]]]
"""Each system organ class, as the sum of its terms, and those terms. Terms without a class come last, unnamed."""


@dataclass(frozen=True)
class Tabulation:
    cases: TabulationRow
    # The terms with a spontaneous reaction or a serious solicited one; and those with a serious event in a trial.
    classes: Classes
    trials: Classes


def tabulate(reported: Reported, period: Period) -> Tabulation:
    recent = within(reported.days, [period])
    # A solicited report lists any event that the patient had. Count it as a reaction unless the company rules that out.
    events = reported.events.filter(
        (reported.kinds[reported.events.rows] != CaseKind.SOLICITED) | reported.events.related
    )
    terms = _count(
        events.terms, len(reported.terms), reported.kinds[events.rows], events.seriousness, recent[events.rows]
    )
    lines = [TabulationRow(*line) for line in zip(reported.terms, terms, strict=True)]
    (cases,) = _count(np.zeros(len(recent), np.int64), 1, reported.kinds, reported.seriousness, recent)

    def classed(shown: Callable[[TabulationRow], object]) -> Classes:
        return _classed([line for line in lines if shown(line)], reported.organ_classes)

    return Tabulation(
        TabulationRow("Cases", cases),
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


def _preferred(stored: pa.Array, vocabulary: Vocabulary) -> tuple[list[str], NDArray[np.int64]]:
    """The distinct preferred terms, and for each stored term its index among them."""
    coded = stored.dictionary_encode()
    names, places = np.unique([vocabulary.preferred(t) for t in coded.dictionary.to_pylist()], return_inverse=True)
    return names.tolist(), places[np.asarray(coded.indices)].astype(np.int64)


def _each_once(
    rows: NDArray[np.int64], terms: NDArray[np.int64], serious: pa.Array, related: pa.Array
) -> tuple[ReportedEvents, NDArray[np.int64]]:
    """Keep the gravest of a case's reactions under each preferred term. Also returns the indices of those kept."""
    seriousness, unrelated = _seriousness(serious), ~np.asarray(related.fill_null(True))
    order = np.lexsort((unrelated, seriousness))
    _, first = np.unique(((rows << 32) + terms)[order], return_index=True)
    taken = order[first]
    return ReportedEvents(rows[taken], terms[taken], seriousness[taken], ~unrelated[taken]), taken


def _seriousness(serious: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    return np.asarray(pc.invert(serious).cast(pa.int64()).fill_null(Seriousness.UNSTATED.value))


def _recorded_classes(terms: Sequence[str], numbers: NDArray[np.int64], classes: pa.Array) -> dict[str, str]:
    """For each term, the organ class that its cases record most often."""
    pairs = pa.table({"term": numbers, "name": pc.utf8_upper(classes)}).drop_null()
    counts = pairs.group_by(["term", "name"]).aggregate([([], "count_all")])
    rarest_first = counts.sort_by([("count_all", "ascending"), ("name", "descending")])
    return {terms[row["term"]]: row["name"] for row in rarest_first.to_pylist()}


def _count(
    names: NDArray[np.int64],
    size: int,
    kinds: NDArray[np.int64],
    seriousness: NDArray[np.int64],
    recent: NDArray[np.bool_],
) -> NDArray[np.int64]:
    """An array of counts by name, kind of report, interval or cumulative, and seriousness."""
    shape = (size, len(CaseKind), len(Seriousness))
    cells = np.ravel_multi_index((names, kinds, seriousness), shape)
    return np.stack([np.bincount(each, minlength=np.prod(shape)).reshape(shape) for each in (cells[recent], cells)], 2)


def _classed(lines: Sequence[TabulationRow], organ_classes: Mapping[str, str]) -> Classes:
    def organ_class(line: TabulationRow) -> tuple[bool, str]:
        name = organ_classes.get(line.name, "")
        return not name, name

    groups = [(name, list(group)) for (_, name), group in groupby(sorted(lines, key=organ_class), organ_class)]
    return [(TabulationRow(name, np.sum([line.counts for line in group], axis=0)), group) for name, group in groups]
