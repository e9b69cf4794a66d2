"""Source files, cut by the day on which each version of a case was received."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.common.errors import InputError
from pharos.records.cases.schema import REPORT
from pharos.records.source import Period
from pharos.sources.extract import Extract
from pharos.sources.periods import span
from pharos.sources.staging import stage

_DATES = ["latest_date", "report_date"]


@dataclass
class Staged:
    extract: Extract
    files: list[Path]
    periods: list[Period]
    # When it was whole. What has no date of its own, such as a deletion, becomes known then.
    end: date


@dataclass(kw_only=True)
class Slice(Extract):
    """What became known after one day and by another."""

    format = "backtest"
    staged: Sequence[Staged]
    after: date
    until: date

    def fingerprint(self) -> str:
        return hashlib.sha256(self.name.encode()).hexdigest()[:16]

    def read(self) -> Iterator[pa.Table]:
        for each in self.staged:
            first = each.periods[0].start if each.periods else each.end
            if each.end <= self.after or first > self.until:
                continue
            for file in each.files:
                with pq.ParquetFile(file) as parquet:
                    reports = parquet.read(REPORT.names)
                known = np.clip(_received(reports.select(_DATES), each.end), *_days(first, each.end))
                after, until = _days(self.after, self.until)
                yield reports.filter((known > after) & (known <= until)).cast(REPORT)


def stage_all(extracts: Sequence[Extract], folder: Path, today: date) -> list[Staged]:
    staged = []
    for extract in extracts:
        files = stage(extract.read(), extract.fingerprint(), folder)
        received = [_received(pq.read_table(file, columns=_DATES), date.min) for file in files]
        periods = extract.periods or span(np.concatenate([_days(), *received]), today)
        staged.append(Staged(extract, files, periods, periods[-1].end if periods else date.min))
    dated = [each for each in staged if each.periods]
    if not dated:
        raise InputError(extracts[0].name, "a backtest needs receipt dates, and there are none")
    for each in staged:
        if not each.periods:
            # A list of deleted cases comes with the quarter in its zip, or else last.
            beside = [other for other in dated if other.extract.members[0].file == each.extract.members[0].file]
            each.end = max(other.end for other in beside or dated)
    return sorted(staged, key=lambda each: each.end)


def cut(staged: Sequence[Staged], after: date, until: date) -> Slice:
    periods = [
        Period(start=max(period.start, after + date.resolution), end=min(period.end, until))
        for each in staged
        for period in each.periods
        if period.end > after and period.start <= until
    ]
    first = staged[0].extract
    return Slice(f"up to {until}", [], first.source, first.background, periods, staged=staged, after=after, until=until)


def _received(dates: pa.Table, otherwise: date) -> np.ndarray:
    return np.asarray(pc.coalesce(*dates.columns, pa.scalar(otherwise)).to_numpy(), "datetime64[D]")


def _days(*days: date) -> np.ndarray:
    return np.array(days, "datetime64[D]")
