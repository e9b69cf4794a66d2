"""A dry run: how files would be read, with nothing stored."""

import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pharos.records.base import Value
from pharos.records.cases.schema import REPORT
from pharos.sources.extract import Extract, SetAside
from pharos.sources.funnel import ExtractRead
from pharos.sources.refusal import Causes
from pharos.sources.staging import receive

FIRST_CASES = 5


class DryRun(Value):
    extract: ExtractRead
    lines_set_aside: list[SetAside]
    first_cases: list[dict[str, Any]]


def preview(extracts: Sequence[Extract], now: datetime) -> list[DryRun]:
    """Each extract is read to its end, so what an ingest would refuse is refused here too."""
    previews = []
    with Causes() as causes:
        for extract in extracts:
            with causes.caught(), tempfile.TemporaryDirectory() as folder:
                arrival = receive(extract, extract.fingerprint(), Path(folder), now)
                read = ExtractRead(**dict(arrival.entry), source=extract.source, columns=extract.columns)
                first = _first_cases(arrival.files[0]) if arrival.files else []
                previews.append(DryRun(extract=read, lines_set_aside=arrival.notes, first_cases=first))
    return previews


def _first_cases(file: Path) -> list[dict[str, Any]]:
    with pq.ParquetFile(file) as parquet:
        columns = [name for name in REPORT.names if name != "revision"]
        cases = next(parquet.iter_batches(FIRST_CASES, columns=columns))
        return list(cases.cast(pa.schema(map(REPORT.field, columns))).to_pylist())
