"""CDC publishes each year's files again every month, and lists no deletions. So each is compared with the others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.source import Ingested, Source
from pharos.sources.vaers.reader import VaersYear
from pharos.store.held import HeldCases

Case = dict[str, Any]
_YEAR = re.compile(r"(\d{4}|nondomestic)[ _-]?VAERS[^/\\:]*$", re.IGNORECASE)
_BRIEF = ["case_id", "revision", "report_date"]


def corrections(
    store: HeldCases, source: Source, staged: Sequence[Ingested], files: Mapping[str, Sequence[Path]]
) -> Iterator[tuple[Ingested, pa.Table]]:
    """Rows to store with the staged extracts, whose files are given by fingerprint."""
    if years := [extract for extract in staged if extract.format == VaersYear.format]:
        rows = {each.fingerprint: _read(files[each.fingerprint], _BRIEF) for each in years}
        yield from _joined_across_years(store, source, years, rows, files)
        yield from _removed(store, source, years, rows)


def _removed(
    store: HeldCases, source: Source, years: Sequence[Ingested], rows: Mapping[str, pa.Table]
) -> Iterator[tuple[Ingested, pa.Table]]:
    """Tombstones for the reports that the later of two copies lacks. They are not final: CDC may put a report back."""
    for year in sorted({year for extract in years if (year := _year(extract))}):
        copies = [extract for extract in source.extracts if _year(extract) == year]
        last = max((each.last_receipt or date.min for each in copies), default=date.min)
        held = store.find(
            Selection(source.id, scope="live").where(AnyOf("extract", (c.fingerprint for c in copies))), _BRIEF
        )
        for extract in (each for each in years if _year(each) == year):
            earlier, later = held, rows[extract.fingerprint]
            if (extract.last_receipt or date.min) < last:
                earlier, later = later, earlier
            if year.isdigit():
                # A case that began in an earlier year's file stands without this one.
                earlier = earlier.filter(pc.field("report_date") >= date(int(year), 1, 1))
            missing = earlier.filter(~pc.field("case_id").isin(later["case_id"]))
            # A file that lacks half of the reports is a selection from its year, and no copy of it.
            if 2 * len(missing) < len(earlier):
                yield extract, missing.select(_BRIEF[:2]).append_column("withdrawn", pa.repeat(True, len(missing)))
            else:
                later = pa.concat_tables([later, missing])
            held, last = later, max(last, extract.last_receipt or date.min)


def _joined_across_years(
    store: HeldCases,
    source: Source,
    years: Sequence[Ingested],
    rows: Mapping[str, pa.Table],
    files: Mapping[str, Sequence[Path]],
) -> Iterator[tuple[Ingested, pa.Table]]:
    """A secondary report that lies in another year's file adds to its case, and does not replace it."""
    new = pa.concat_tables(rows.values())
    both = pa.concat_tables([new, store.stored.current(source.id, new["case_id"], _BRIEF)])
    received = pa.table({"case_id": both["case_id"], "year": pc.year(both["report_date"])})
    spans = received.group_by("case_id").aggregate([("year", "count_distinct")])
    if not len(ids := spans.filter(pc.field("year_count_distinct") > 1)["case_id"]):
        return
    stored = store.stored.current(source.id, ids, REPORT.names).to_pylist()
    cases = {case["case_id"]: case for case in stored if not case["withdrawn"]}
    for extract in years:
        joined = []
        for case in _read(files[extract.fingerprint], REPORT.names, ids).to_pylist():
            known = cases.setdefault(case["case_id"], case)
            if known["report_date"] and case["report_date"] and known["report_date"].year != case["report_date"].year:
                cases[case["case_id"]] = _joined(*sorted((known, case), key=lambda each: each["report_date"]))
                joined.append(cases[case["case_id"]])
        yield extract, pa.Table.from_pylist(joined, REPORT)


def _joined(first: Case, second: Case) -> Case:
    """As `to_reports` joins the rows of one file. Joining the same report again changes nothing."""
    case = {name: second[name] if value is None else value for name, value in first.items()}
    case |= {name: max(first[name], second[name]) for name in ("revision", "latest_date", "serious")}
    case["outcomes"] = list(dict.fromkeys(chain(first["outcomes"] or (), second["outcomes"] or ())))
    if second["narrative"] and second["narrative"] not in case["narrative"]:
        case["narrative"] += f"\n\n{second['narrative']}"
    for name, keys in (("reactions", ["term"]), ("drugs", ["role", "name"])):
        had = {(*map(item.get, keys),) for item in first[name] or ()}
        case[name] = [
            *(first[name] or ()),
            *(item for item in second[name] or () if (*map(item.get, keys),) not in had),
        ]
    case["drugs"] = [drug | {"seq": seq} for seq, drug in enumerate(case["drugs"], 1)]
    if "DE" in case["outcomes"]:
        case["reactions"] = [reaction | {"outcome": None} for reaction in case["reactions"]]
    return case


def _year(extract: Ingested) -> str | None:
    found = _YEAR.search(extract.name) if extract.format == VaersYear.format else None
    return found[1].lower() if found else None


def _read(files: Sequence[Path], columns: Sequence[str], ids: pa.ChunkedArray | None = None) -> pa.Table:
    schema, wanted = pa.schema(map(REPORT.field, columns)), None if ids is None else pc.field("case_id").isin(ids)
    parts = (pq.read_table(file, columns=columns, filters=wanted).cast(schema) for file in files)
    return pa.concat_tables([schema.empty_table(), *parts])
