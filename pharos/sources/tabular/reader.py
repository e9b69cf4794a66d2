"""Finding tables of cases among files, by their headers."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import PurePath

from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.tables.read import NoHeader, read_parts
from pharos.common.tables.read.header import Header
from pharos.settings import Settings
from pharos.settings.sources import TableSettings
from pharos.sources.extract import Extract
from pharos.sources.members import Member
from pharos.sources.refusal import Causes
from pharos.sources.tabular.columns import REQUIRED, CaseColumns, unread_column_errors
from pharos.sources.tabular.dashboard import DashboardExport, is_dashboard
from pharos.sources.tabular.listing import LineListing
from pharos.sources.tabular.table import OwnTable, TableExtract

_TABLES = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq"}


def table_extracts(members: Sequence[Member], settings: Settings) -> list[Extract]:
    extracts: list[Extract] = []
    with Causes() as causes:
        for member in members:
            if header := _header(member, settings.table, causes):
                kind = _kind(header)
                source = kind.public_source or settings.sources.default
                extracts.append(kind(str(member), [member], source, background=False, settings=settings.table))
    return extracts


def _header(member: Member, settings: TableSettings, causes: Causes) -> Header | None:
    # Look for every kind of table at once, since a workbook is slow to open.
    listing = ingest_data("eudravigilance")["headers"]
    columns = CaseColumns(str(member), settings, {name: listing[name] for name in REQUIRED}, packed=listing["reaction"])
    is_table = PurePath(member.name.lower().removesuffix(".gz")).suffix in _TABLES
    try:
        with closing(read_parts(member, columns)) as parts:
            next(parts)
        return columns.headers[0]
    except NoHeader as error:
        if member.named and is_table:
            advice = ". Other headers can be named under [table.columns] in pharos.toml."
            causes.add(InputError(member, error.unquoted.removeprefix(f"{member}: ") + advice))
            for cause in unread_column_errors(str(member), columns.closest, settings) if columns.closest else ():
                causes.add(cause)
    except InputError as error:
        if is_table:
            causes.add(error)
    return None


def _kind(header: Header) -> type[TableExtract]:
    if "packed" in header.places:
        return LineListing
    return DashboardExport if is_dashboard(header) else OwnTable
