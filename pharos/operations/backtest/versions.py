"""Source files in a scratch store, where each version of a case is a case of its own, with the days it was current."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.agents.sentinel.calendar import UNDATED, Ints, day_number, day_numbers
from pharos.common.errors import InputError
from pharos.home import Home
from pharos.records.source import Ingested, Source
from pharos.sources.background import has_background
from pharos.sources.extract import Extract
from pharos.sources.periods import span
from pharos.sources.staging import stage

_NEVER = -UNDATED
_COLUMNS = ["case_id", "revision", "latest_date", "report_date"]


@dataclass(frozen=True)
class Versions:
    """The arrays go by `ids`. A version is current from `first` up to, but not, `last`."""

    ids: pa.Array
    # A number that all versions of one case share.
    case: Ints
    first: Ints
    last: Ints


def store_versions(home: Home, extracts: Sequence[Extract]) -> tuple[Source, Versions]:
    """The source's extracts come in the order in which they were whole."""
    source, numbers, today = Source(id=extracts[0].source), count(), home.clock().date()
    staged, files = [], []
    for fingerprint, extract in {extract.fingerprint(): extract for extract in extracts}.items():
        own = stage(_apart(extract, numbers), fingerprint, home.path)
        rows = pa.concat_tables((pq.read_table(file, columns=_COLUMNS) for file in own), promote_options="permissive")
        received = day_numbers(pc.coalesce(rows["latest_date"], rows["report_date"]))
        periods = extract.periods or span(received[received != UNDATED].astype("datetime64[D]"), today)
        fields = {"name": Path(extract.name).name, "format": extract.format, "reports": len(rows), "set_aside": 0}
        inferred = not extract.periods
        source.extracts.append(
            Ingested(fingerprint=fingerprint, periods=periods, inferred=inferred, at=home.clock(), **fields)
        )
        staged.append((extract, periods, rows, received))
        files += own
    if not source.cutoff:
        raise InputError(extracts[0].name, "a backtest needs receipt dates, and there are none")
    known = []
    for extract, periods, _, received in staged:
        # What has no date of its own, such as a deletion, comes with the quarter in its zip, or else last.
        beside = [p[-1].end for other, p, *_ in staged if p and other.members[0].file == extract.members[0].file]
        end = day_number(periods[-1].end if periods else max(beside, default=source.cutoff))
        start = day_number(periods[0].start) if periods else end
        known.append(np.where(received == UNDATED, end, np.clip(received, start, end)))
    home.engine.cases.add(home.engine.cases.plan(source.id, {1: files}))
    source.extracts.sort(key=lambda each: each.periods[-1].end if each.periods else date.min)
    source.cases = sum(each.reports for each in source.extracts)
    home.records.save(source)
    source.background = has_background(home.dataset(source.id), source, home.settings)
    home.records.save(source)
    rows = pa.concat_tables((rows for _, _, rows, _ in staged), promote_options="permissive")
    return source, _spans(rows, np.concatenate(known))


def _apart(extract: Extract, numbers: Iterator[int]) -> Iterator[pa.Table]:
    for table in extract.read():
        tags = pa.array(np.arange(len(table)) + (next(numbers) << 32)).cast(pa.string())
        ids = pc.binary_join_element_wise(table["case_id"].cast(pa.string()), tags, "\t")
        yield table.set_column(table.column_names.index("case_id"), "case_id", ids)


def _spans(rows: pa.Table, known: Ints) -> Versions:
    ids = rows["case_id"].combine_chunks().cast(pa.string())
    case = np.asarray(
        pc.list_element(pc.split_pattern(ids, "\t", max_splits=1, reverse=True), 0).dictionary_encode().indices,
        np.int64,
    )
    rank = np.unique(np.asarray(rows["revision"]), return_inverse=True)[1] + case * (len(ids) + 1)
    order = np.lexsort((-rank, known, case))
    # A version becomes current only if it outranks all that came before it.
    current = order[np.diff(np.maximum.accumulate(rank[order]), prepend=-1) > 0]
    first, last = np.full(len(ids), _NEVER), np.full(len(ids), _NEVER)
    first[current] = known[current]
    replaced = case[current[1:]] == case[current[:-1]]
    last[current[:-1][replaced]] = known[current[1:][replaced]]
    return Versions(ids, case, first, last)
