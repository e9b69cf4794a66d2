"""The agents' four questions. Elasticsearch runs the files of those names in `esql/`; the embedded engine counts.

A product is its whole set of stored names, and a condition picks a signal's cases from the product's. `until` keeps to
the cases first received by that day. `pair` has the signal's cases with `report_date` and `country`, if the caller has
read them. That spares the embedded engine a scan.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.figures import UNKNOWN_COUNTRY, Measures
from pharos.records.run import VolumeSpike
from pharos.records.source import DAY, Period
from pharos.settings.detection import DetectionSettings
from pharos.statistics.disproportion import measures
from pharos.store.dataset import Dataset
from pharos.store.queries import Query, clipped, matching, of_pair, received_by, received_in

_COUNTS = ("cases", "drug_cases", "reaction_cases", "total_cases")
# The smallest cluster takes 1,024 names and periods in one query. A question with more is answered by counts.
_MOST_CLAUSES = 1000

Rows = list[dict[str, Any]]


@runtime_checkable
class RunsQueries(Protocol):
    def answers(self, queries: Sequence[Query]) -> list[Rows]: ...


class WeekCount(NamedTuple):
    week: date
    cases: int
    drug_cases: int


def prr(
    dataset: Dataset,
    product: AnyOf,
    condition: AnyOf,
    min_background: int,
    until: date | None = None,
    pair: pa.Table | None = None,
) -> Measures:
    """The four counts, and every measure but EBGM. `pair` has the pair's cases, if the caller has read them."""
    if cluster := _cluster(dataset, product, condition):
        query = of_pair("prr", dataset.source.id, product, condition, received_by(until), min_background=min_background)
        ((row,),) = cluster.answers([query])
        counts = {name: row[name] for name in _COUNTS}
    else:
        among = replace(dataset.everything, until=until)
        counts = {
            "cases": dataset.total(among.where(product, condition)) if pair is None else len(pair),
            "drug_cases": dataset.total(among.where(product), keep=not until),
            "reaction_cases": dataset.total(among.where(condition)),
            "total_cases": dataset.total(among, keep=not until),
        }
    if not dataset.source.background or counts["total_cases"] - counts["drug_cases"] < max(min_background, 1):
        return Measures(**counts)
    # Java's logarithms can differ in the last digit, and a pair has one figure wherever it is shown.
    found = measures(*([count] for count in counts.values()))
    return Measures(**counts, **{name: float(value) for name, (value,) in found.items() if np.isfinite(value)})


def weekly(
    dataset: Dataset, product: AnyOf, condition: AnyOf, since: date, until: date, pair: pa.Table | None = None
) -> list[WeekCount]:
    """In order, each week in which the source covers one of these days. Only covered days are counted."""
    covered = clipped(dataset.source.coverage, since, until)
    days = {day: day - timedelta(days=day.weekday()) for day in _days(covered)}
    if cluster := _cluster(dataset, product, condition, periods=covered):
        (rows,) = cluster.answers([of_pair("weekly", dataset.source.id, product, condition, received_in(covered))])
        cases, whole = (Counter({row["week"].date(): row[name] for row in rows}) for name in ("cases", "drug_cases"))
    else:
        own = replace(dataset.everything, since=since, until=until).where(product)
        pair = dataset.find(own.where(condition), ["report_date"]) if pair is None else pair
        cases = Counter(days[day] for day in pair["report_date"].to_pylist() if day in days)
        whole = _by_week(dataset, own, days)
    return [WeekCount(week, cases[week], whole[week]) for week in dict.fromkeys(days.values())]


def countries(
    dataset: Dataset, product: AnyOf, condition: AnyOf, until: date | None = None, pair: pa.Table | None = None
) -> dict[str, int]:
    """The commonest first. With `UNKNOWN_COUNTRY`, they add up to the pair's cases."""
    if cluster := _cluster(dataset, product, condition):
        (rows,) = cluster.answers([of_pair("countries", dataset.source.id, product, condition, received_by(until))])
        return {row["country"]: row["cases"] for row in rows}
    if pair is None:
        pair = dataset.find(replace(dataset.everything, until=until).where(product, condition), ["country"])
    found = Counter(pair["country"].fill_null(UNKNOWN_COUNTRY).to_pylist())
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))


def volume_spikes(
    dataset: Dataset,
    products: Mapping[str, AnyOf],
    since: date,
    until: date,
    settings: DetectionSettings,
    received: Mapping[str, NDArray[np.int64]] | None = None,
) -> list[VolumeSpike]:
    """Each product's sharpest spike of those that end on these days. A day that is not covered is in no baseline.

    A product costs a query, which is saved if the days on which its cases were `received`, from 1970, show no spike.
    """
    windows = _Windows(dataset.source.coverage, since, until, settings)
    calm = {name for name, days in (received or {}).items() if not windows.sharpest(windows.daily(days))}
    products = {name: names for name, names in products.items() if name not in calm}
    if not (products and len(windows.ends)):
        return []
    source, largest = dataset.source.id, max(products.values(), key=lambda names: len(names.values))
    if cluster := _cluster(dataset, largest, periods=windows.periods):
        # ES|QL cannot group by sets of names, so each product is a query.
        answers = cluster.answers([windows.query(source, names) for names in products.values()])
    else:
        recent = replace(dataset.everything, since=windows.first, until=until)
        counts = (dataset.count(recent.where(names), "day") for names in products.values())
        days = (np.repeat(np.asarray(each["day"]).astype(np.int64), each["cases"]) for each in counts)
        answers = [windows.sharpest(windows.daily(each)) for each in days]
    return [
        VolumeSpike(source=source, drug=name, end=row.pop("last_day"), **row)
        for name, rows in zip(products, answers, strict=True)
        for row in rows
    ]


class _Windows:
    """Those that end from `since` to `until`, and of whose baseline at least a third is covered."""

    def __init__(self, coverage: Sequence[Period], since: date, until: date, settings: DetectionSettings) -> None:
        self._settings = settings
        reach = settings.spike_days + settings.baseline_days
        self.first = max(since, coverage[0].start if coverage else until) - DAY * (reach - 1)
        self.periods = clipped(coverage, self.first, until)
        self.covered = np.zeros(max((until - self.first).days + 1, 0), np.bool_)
        self.covered[[(day - self.first).days for day in _days(self.periods)]] = True
        # Days are numbered from `first`.
        self.ends = np.arange(reach - 1, len(self.covered))
        _, baseline_days = self._sums(self.covered)
        enough = baseline_days * 3 >= settings.baseline_days
        self.ends, self._baseline_days = self.ends[enough], baseline_days[enough]

    def query(self, source: str, product: AnyOf) -> Query:
        settings, windows = self._settings, zip(self.ends.tolist(), self._baseline_days, strict=True)
        values: dict[str, str | int | float] = {
            "source": source,
            "product": matching(product),
            "among": received_in(self.periods),
            "windows": " ".join(f"{self.first + DAY * end}/{days}" for end, days in windows),
            "days": settings.spike_days,
            "baseline_days": settings.baseline_days,
            "min_cases": settings.spike_min_cases,
            "ratio": settings.spike_ratio,
        }
        return Query("volume_spike", values)

    def daily(self, received: NDArray[np.int64]) -> NDArray[np.int64]:
        days = received - (self.first - date(1970, 1, 1)).days
        return np.bincount(days[(days >= 0) & (days < len(self.covered))], minlength=len(self.covered))

    def sharpest(self, daily: NDArray[np.int64]) -> Rows:
        """What the query answers."""
        cases, before = self._sums(daily * self.covered)
        expected = before * self._settings.spike_days / self._baseline_days
        spiking = (cases >= self._settings.spike_min_cases) & (cases >= self._settings.spike_ratio * expected)
        if not spiking.any():
            return []
        best = np.argmax(np.where(spiking, cases - expected, -np.inf))
        last_day = self.first + DAY * int(self.ends[best])
        return [{"last_day": last_day, "cases": int(cases[best]), "expected": float(expected[best])}]

    def _sums(self, daily: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Over each window, and over its baseline."""
        before = np.concatenate([[0], np.cumsum(daily)])
        start = self.ends + 1 - self._settings.spike_days
        return before[self.ends + 1] - before[start], before[start] - before[start - self._settings.baseline_days]


def _cluster(dataset: Dataset, *conditions: AnyOf, periods: Sequence[Period] = ()) -> RunsQueries | None:
    clauses = sum(len(condition.values) for condition in conditions) + len(periods)
    store = dataset.store.stored
    # The files ask about current cases only.
    return store if isinstance(store, RunsQueries) and clauses <= _MOST_CLAUSES and dataset.log_end is None else None


def _days(periods: Sequence[Period]) -> list[date]:
    return [period.start + DAY * n for period in periods for n in range((period.end - period.start).days + 1)]


def _by_week(dataset: Dataset, selection: Selection, mondays: Mapping[date, date]) -> Counter[date]:
    """Of the days in `mondays` only."""
    found: Counter[date] = Counter()
    for day, cases in zip(*dataset.count(selection, "day").to_pydict().values(), strict=True):
        if day in mondays:
            found[mondays[day]] += cases
    return found
