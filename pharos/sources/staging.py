"""Reading an extract to its end, into Parquet, before the store is touched."""

import uuid
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.common.threads import in_threads
from pharos.common.wording import counted
from pharos.records.cases.derive import derive
from pharos.records.cases.revision import DELETED
from pharos.records.source import Ingested
from pharos.sources import periods
from pharos.sources.extract import Extract, SetAside
from pharos.store.engines.embedded.segments import write_cases

_WRITERS = 2
_IDENTITY = pa.schema(
    {"case_id": pa.string(), "report_id": pa.string(), "revision": pa.int64()}
    | dict.fromkeys(("report_date", "latest_date"), pa.date32())
)


class Arrival(NamedTuple):
    entry: Ingested
    files: list[Path]
    # The ids and dates of its reports.
    reports: pa.Table
    deletions: int
    notes: list[SetAside]


def receive(extract: Extract, fingerprint: str, folder: Path, now: datetime, *, follows: bool = False) -> Arrival:
    """`follows` is as for `periods.span`."""
    folder.mkdir(exist_ok=True)
    files, today = stage(extract.read(), fingerprint, folder), now.date()
    rows = pa.concat_tables([_IDENTITY.empty_table(), *map(_identities, files)])
    files += stage(extract.earlier_versions, fingerprint, folder)
    extract.earlier_versions.clear()
    reports = rows.filter(pc.not_equal(rows["revision"], DELETED))
    # A follow-up's first receipt may be years back, in a time of which this extract says nothing else.
    filed = reports["report_date" if extract.dated_by_first_receipt else "latest_date"]
    received = pc.coalesce(filed, reports["report_date"]).drop_null().to_numpy()
    dated, covered = periods.span(received, today, follows=follows), extract.periods
    inferred = bool(dated) and extract.covers_its_dates and not covered
    if extract.named_for_periods:
        covered = [part for period in covered for part in periods.filled(period, received, today)]
    set_aside = sum(line.count for line in extract.set_aside if line.whole_report)
    entry = Ingested(
        fingerprint=fingerprint,
        name=extract.name,
        format=extract.format,
        reports=len(reports) + set_aside,
        set_aside=set_aside,
        periods=dated if inferred else covered,
        inferred=inferred,
        partial=extract.partial,
        from_company=extract.from_company,
        last_receipt=dated[-1].end if dated else None,
        at=now,
    )
    return Arrival(entry, files, reports, len(rows) - len(reports), extract.set_aside + _ahead(extract, reports, today))


def _identities(file: Path) -> pa.Table:
    with pq.ParquetFile(file) as parquet:
        return parquet.read(_IDENTITY.names, use_threads=False).cast(_IDENTITY)


def _ahead(extract: Extract, reports: pa.Table, today: date) -> list[SetAside]:
    days = pc.max_element_wise(reports["report_date"], reports["latest_date"]).to_numpy()
    ahead = days[periods.is_ahead(days, today)]
    if not len(ahead):
        return []
    why = (
        f"a receipt date is in the future in {counted(len(ahead), 'case')}, as late as {ahead.max()}. "
        "Such a case is stored, but its date does not move the cut-off"
    )
    return [SetAside(file=extract.name, line=None, why=why, whole_report=False)]


def stage(tables: Iterable[pa.Table], fingerprint: str, folder: Path) -> list[Path]:
    def write(table: pa.Table) -> Path:
        write_cases(derive(table, fingerprint), file := folder / f"{uuid.uuid4().hex}.parquet")
        return file

    return list(in_threads(write, filter(len, tables), _WRITERS))
