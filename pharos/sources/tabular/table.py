"""A team's own table of cases."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.tables.read import LINE, grid_parts
from pharos.common.tables.read.header import Wanted, header_key
from pharos.settings.sources import TableSettings
from pharos.sources.extract import Extract, SetAside
from pharos.sources.faers.table import too_many
from pharos.sources.lists import holds
from pharos.sources.tabular.cases import Cases
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.dates import Dates
from pharos.sources.tabular.spill import by_case

REQUIRED = ("case_id", "drug", "reaction")
# Under 2% of MedDRA's terms have a comma.
_LISTED_WITH_COMMAS = 0.1


@dataclass
class Rows(Extract):
    """What a team's table and a line listing share."""

    settings: TableSettings = field(default_factory=TableSettings)

    @staticmethod
    @abstractmethod
    def headers(settings: TableSettings) -> Wanted: ...

    def fingerprint(self) -> str:
        """Under other settings the same file has other cases, and is read again."""
        return hashlib.sha256((super().fingerprint() + self.settings.model_dump_json()).encode()).hexdigest()[:16]

    def cells(self) -> Iterator[Cells]:
        dates = Dates(self.name, self.settings.date_order)
        for rows in by_case(self.parts(dates)):
            yield Cells(self.name, rows, dates, self.set_aside)

    def parts(self, dates: Dates) -> Iterator[pa.Table]:
        total, nameless = 0, SetAside(file=self.name, line=None, why="the row has no case id", count=0)
        for part in grid_parts(self.members[0], self.headers(self.settings), REQUIRED):
            part = self._with_plain_ids(_without_remarks(Cells(self.name, part, dates, self.set_aside)))
            total, unnamed = total + len(part), part[LINE].filter(part["case_id"].is_null())
            if len(unnamed):
                nameless.line, nameless.count = nameless.line or unnamed[0].as_py(), nameless.count + len(unnamed)
                part = part.filter(part["case_id"].is_valid())
            dates.look_at(part, [name for name in part.column_names if name.endswith("date")])
            yield part
        if too_many(nameless.count, total):
            raise InputError(self.name, f"{nameless.count:,} rows have no case id; this is the first", nameless.line)
        self.set_aside += [nameless] if nameless.count else []
        dates.settle()

    def _with_plain_ids(self, part: pa.Table) -> pa.Table:
        ids = part["case_id"].combine_chunks()
        if (
            pc.all(pc.ascii_is_decimal(ids), min_count=0).as_py()
            and (pc.max(pc.binary_length(ids)).as_py() or 0) <= 200
        ):
            return part
        if len(rounded := part[LINE].filter(holds(pc.match_substring_regex(ids, r"^\d([.,]\d+)?[eE]\+\d+$")))):
            cause = "a spreadsheet has rounded this case id, as in 1.23E+11. Format the column as text and export again"
            raise InputError(self.name, cause, rounded[0].as_py())
        ids = pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1")
        missing = pc.is_in(pc.utf8_upper(ids), pa.array(ingest_data("table")["missing"]))
        ids = pc.if_else(pc.or_(missing, pc.greater(pc.binary_length(ids), 200)), None, ids)
        return part.set_column(part.column_names.index("case_id"), "case_id", ids)


def _without_remarks(cells: Cells) -> pa.Table:
    """A total, or a note under the table."""
    part = cells.rows
    said = pc.match_substring_regex(part["case_id"], r"(?i)^((grand |sub-?)?totals?|sum)\b\D*$").fill_null(False)
    empty = pc.and_(part["drug"].is_null(), part["reaction"].is_null())
    remark = pc.or_(said, pc.and_(empty, pc.match_substring_regex(part["case_id"], r"\s|^\D*$").fill_null(True)))
    cells.note(part[LINE].filter(remark), "the row is not a case")
    return part.filter(pc.invert(remark))


class OwnTable(Rows):
    format = "table"

    @staticmethod
    def headers(settings: TableSettings) -> Wanted:
        mapped = {header_key(header) for header in settings.columns.values()}
        usual = ingest_data("table")["headers"]
        free = {name: [each for each in usual[name] if header_key(each) not in mapped] for name in usual}
        return free | {name: [header, *free[name]] for name, header in settings.columns.items()}

    def read(self) -> Iterator[pa.Table]:
        for cells in self.cells():
            self._check(cells)
            yield Cases(cells, self.settings.list_separator).table()

    def _check(self, cells: Cells) -> None:
        if absent := [name for name in self.settings.columns if name not in cells]:
            why = (
                f"there is no column `{self.settings.columns[absent[0]]}`, which [table.columns] gives for {absent[0]}"
            )
            raise InputError(self.name, why)
        if self.settings.list_separator:
            return
        terms = cells.text("reaction")
        listed = cells.rows[LINE].filter(holds(pc.match_substring(terms, ",")))
        one_row_each = len(cells.text("case_id").unique()) == len(terms)
        if (
            one_row_each
            and len(listed) > _LISTED_WITH_COMMAS * len(terms)
            and not any(holds(pc.match_substring_regex(terms, r"[;|\n]")))
        ):
            cause = (
                "this reaction has a comma, as many here do, and may be one term or several. Under [table] in "
                'pharos.toml, set list_separator = "," if they are lists, or "none" if they are not'
            )
            raise InputError(self.name, cause, listed[0].as_py())
