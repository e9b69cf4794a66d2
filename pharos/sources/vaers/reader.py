"""Finding the three files of each VAERS year, and reading them together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.streams import as_text, opened
from pharos.common.tables.read import LINE, grid_parts
from pharos.settings import Settings
from pharos.sources.extract import Extract
from pharos.sources.faers import values
from pharos.sources.faers.table import too_many
from pharos.sources.members import Member, reunited
from pharos.sources.refusal import Causes
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.dates import Dates
from pharos.sources.tabular.spill import by_case
from pharos.sources.vaers.reports import to_reports

SOURCE = "vaers"
_KINDS = ("DATA", "VAX", "SYMPTOMS")
_NAME = re.compile(r"(.*)VAERS[ _-]?(DATA|VAX|SYMPTOMS)(.*)\.(?:csv|tsv|txt)(?:\.gz)?", re.IGNORECASE)
_HEAD = 1 << 14
_SAMPLE = 100
# In 1990-2002, two reports in all lack a vaccine or a term.
_LACKING_SHARE = 0.1


@dataclass
class VaersYear(Extract):
    """A year's reports, or all those from outside the US."""

    format = "VAERS"
    dated_by_first_receipt = True
    tables: dict[str, Member] = field(default_factory=dict)
    causes: Causes = field(default_factory=Causes)

    def read(self) -> Iterator[pa.Table]:
        if missing := [kind for kind in _KINDS if kind not in self.tables]:
            cause = (
                f"no VAERS{' or VAERS'.join(missing)} file came with it. A year's DATA, VAX and SYMPTOMS files are "
                "read together: name all three in one command, or unzip them into one folder"
            )
            raise InputError(self.name, cause)
        with self.causes:
            yield from self._reports()

    def _reports(self) -> Iterator[pa.Table]:
        # The narratives are nearly all of a year's size, so only they are read a part at a time.
        details = {kind: pa.concat_tables(self._parts(kind)) for kind in ("VAX", "SYMPTOMS")}
        seen = []
        for rows in by_case(self._parts("DATA")):
            seen.append(ids := rows["case_id"].unique())
            own = {kind: table.filter(pc.is_in(table["case_id"], ids)) for kind, table in details.items()}
            yield to_reports(*(self._cells(kind, table) for kind, table in ({"DATA": rows} | own).items()))
        for kind, table in details.items():
            self._check_joined(self._cells(kind, table), pa.chunked_array(seen, pa.string()))

    def _cells(self, kind: str, rows: pa.Table) -> Cells:
        return Cells(self.tables[kind], rows, Dates(self.tables[kind], "month-first"), self.set_aside, self.causes)

    def _parts(self, kind: str) -> Iterator[pa.Table]:
        layout, total, unread = ingest_data("vaers"), 0, list[int]()
        wanted = {name: [header] for name, header in layout["headers"][kind].items()}
        for part in grid_parts(self.tables[kind], wanted, layout["required"][kind], usual_encoding="cp1252"):
            # Early ids have a leading zero, which a spreadsheet drops.
            ids = values.integers(part["case_id"].combine_chunks()).cast(pa.string())
            total, unread = total + len(part), unread + part[LINE].filter(ids.is_null()).to_pylist()
            part = part.set_column(0, "case_id", ids)
            yield part.filter(ids.is_valid()) if ids.null_count else part
        if too_many(len(unread), total):
            raise InputError(self.tables[kind], f"VAERS_ID is no number in {len(unread):,} rows", unread[0])
        self._cells(kind, pa.table({})).note(pa.array(unread), "VAERS_ID is no number", whole_report=kind == "DATA")

    def _check_joined(self, details: Cells, ids: pa.ChunkedArray) -> None:
        strays = details.rows[LINE].filter(pc.invert(pc.is_in(details.rows["case_id"], ids)))
        if len(strays) == len(details.rows) and max(len(ids), len(strays)) > _SAMPLE:
            raise InputError(details.file, "none of its rows belongs to a report in DATA. Is it from another year?")
        lacking = len(ids.filter(pc.invert(pc.is_in(ids, details.rows["case_id"]))))
        if lacking > max(_SAMPLE, _LACKING_SHARE * len(ids)):
            raise InputError(details.file, f"it has no row for {lacking:,} of the reports in DATA. Is it cut short?")
        details.note(strays, "no report in DATA has this id")


def vaers_extracts(members: Sequence[Member], settings: Settings) -> list[Extract]:
    years: dict[tuple[Path, str], dict[str, Member]] = defaultdict(dict)
    for member in members:
        if (match := _NAME.fullmatch(member.name)) and _has_vaers_ids(member):
            tables, kind = years[member.folder, match[1].strip(" _-").lower()], match[2].upper()
            if kind in tables:
                raise InputError(member, f"{tables[kind].name} is the {kind} file of the same year. Keep only one")
            tables[kind] = member
    extracts: list[Extract] = []
    for (_, year), tables in reunited(years).items():
        first = tables.get("DATA") or next(iter(tables.values()))
        name = str(first.file) if year in first.file.name.lower() else str(first)
        # The reports from abroad are a small share of all, and span every year.
        partial = "domestic" in year
        extracts.append(VaersYear(name, list(tables.values()), SOURCE, True, partial=partial, tables=tables))
    return extracts


def _has_vaers_ids(member: Member) -> bool:
    with opened(member) as stream, suppress(UnicodeError):
        return bool(re.search(r"VAERS[ _]?ID", as_text(stream, _HEAD, "cp1252").read(_HEAD // 2), re.IGNORECASE))
    return False
