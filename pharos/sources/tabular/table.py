"""A team's own table of cases."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.resources import ingest_data
from pharos.common.tables.read import read_parts
from pharos.common.tables.read.header import Columns, header_key
from pharos.records.cases.revision import DELETED
from pharos.settings.sources import TableSettings
from pharos.sources import lists
from pharos.sources.extract import Extract
from pharos.sources.refusal import Causes
from pharos.sources.tabular.case_ids import CaseIds
from pharos.sources.tabular.cases import case_fields, latest_versions, reactions, seriousness, without_latest_versions
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.columns import CaseColumns, columns_read, joined, unread_column_errors
from pharos.sources.tabular.conventions import Conventions
from pharos.sources.tabular.dates import Dates
from pharos.sources.tabular.drugs import drugs
from pharos.sources.tabular.groups import Groups
from pharos.sources.tabular.items import ListSplitter, refuse_unsplit_lists
from pharos.sources.tabular.spill import by_case

# Only a company judges whether an event is listed, and whether its product caused it.
# Of one case in one file. Each costs a pass over the rows that are left.
_MOST_VERSIONS = 30
_OF_A_COMPANY = ("listed", "related")


@dataclass
class TableExtract(Extract):
    """What a team's table and a line listing share."""

    # For a public database's export, the source that keeps it apart from the team's own cases.
    public_source: ClassVar[str | None] = None
    settings: TableSettings = field(default_factory=TableSettings)
    conventions: Conventions = field(default_factory=Conventions)

    @abstractmethod
    def wanted(self) -> Columns: ...

    @abstractmethod
    def cases(self, cells: Cells) -> pa.Table:
        """`cells` has all the rows of each of its cases."""

    def fingerprint(self) -> str:
        """Under other settings the same file has other cases, and is read again."""
        return hashlib.sha256((super().fingerprint() + self.settings.model_dump_json()).encode()).hexdigest()[:16]

    def read(self) -> Iterator[pa.Table]:
        with Causes() as causes:
            dates = Dates(self.name, self.settings.date_order)
            empty = Cells(self.name, pa.table({}), dates, self.set_aside, causes)
            for rows in by_case(self._parts(empty, causes)):
                yield self.cases(empty.of(rows))
                # Faults in a version that has been replaced are not worth a note or a refusal.
                self.earlier_versions += self.earlier_cases(Cells(self.name, rows, dates, [], Causes()))

    def earlier_cases(self, cells: Cells) -> Iterator[pa.Table]:
        """The versions that `cases` leaves out."""
        return iter(())

    def check(self, columns: Columns, causes: Causes) -> None:
        """Called once the headers are known."""

    def _parts(self, cells: Cells, causes: Causes) -> Iterator[pa.Table]:
        columns, ids = self.wanted(), CaseIds()
        self.conventions = Conventions(self.settings.missing)
        try:
            for part in read_parts(self.members[0], columns):
                part = ids.named(cells.of(joined(self.conventions.emptied(part))))
                cells.dates.observe(part, [name for name in part.column_names if name.endswith("date")])
                self.conventions.observe(part)
                yield part
        finally:
            self.check(columns, causes)
        self.columns = columns_read(columns.headers)
        ids.finish(cells)
        with causes.caught():
            self.conventions.settle(self.name, columns.headers)
        with causes.caught():
            cells.dates.settle()


class OwnTable(TableExtract):
    format = "table"
    # True if its publisher is known to separate items only with semicolons.
    has_plain_lists = False

    def wanted(self) -> Columns:
        return CaseColumns(self.name, self.settings)

    def check(self, columns: Columns, causes: Causes) -> None:
        for header in columns.headers:
            self.from_company |= any(name in header.places for name in _OF_A_COMPANY)
            for cause in unread_column_errors(self.name, header, self.settings):
                causes.add(cause)

    def cases(self, cells: Cells) -> pa.Table:
        identity, cells, cases = latest_versions(cells)
        if not (self.settings.list_separator or self.has_plain_lists):
            for column in ("drug", "reaction"):
                refuse_unsplit_lists(cells, column, cases)
        columns = identity | case_fields(self.conventions.countries(cells), cases)
        columns |= seriousness(cells, cases, self.conventions.counts)
        columns["reactions"] = reactions(
            cells, cases, ListSplitter(self.settings.list_separator, self.conventions.nothing)
        )
        return pa.table(columns | self.own_numbers(columns) | self.drugs(cells, cases))

    def earlier_cases(self, cells: Cells) -> Iterator[pa.Table]:
        for _ in range(_MOST_VERSIONS):
            if not len((cells := without_latest_versions(cells)).rows):
                return
            yield self.cases(cells).filter(pc.field("revision") != DELETED)

    def own_numbers(self, columns: lists.Columns) -> lists.Columns:
        return {} if "sender_case_id" in columns else {"sender_case_id": columns["case_id"]}

    def drugs(self, cells: Cells, cases: Groups) -> lists.Columns:
        separator = self.settings.list_separator or ("\n" if self.conventions.drugs_by_line else None)
        titles = {name: header_key(each[0]) for name, each in (self.columns.used if self.columns else {}).items()}
        bracketed = titles["drug"] in map(header_key, ingest_data("table")["brand_and_ingredients"])
        excepted = "suspect" in titles.get("concomitant", "") and "suspect" not in titles["drug"]
        return drugs(
            cells, cases, ListSplitter(separator, self.conventions.nothing), bracketed=bracketed, excepted=excepted
        )
