"""Finding tables of cases among files, by their headers."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import PurePath

from pharos.common.errors import InputError, UsageError
from pharos.common.tables.read import NoHeader, grid_parts
from pharos.settings import Settings
from pharos.sources.extract import Extract
from pharos.sources.members import Member
from pharos.sources.tabular.listing import SOURCE, LineListing
from pharos.sources.tabular.table import REQUIRED, OwnTable

_TABLES = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq"}


def table_extracts(members: Sequence[Member], settings: Settings) -> list[Extract]:
    extracts: list[Extract] = []
    own, listing = OwnTable.headers(settings.table), LineListing.headers(settings.table)
    # One look serves both, since a workbook is slow to open.
    wanted = {name: [*own[name], *listing[name]] for name in REQUIRED} | {"packed": listing["reaction"]}
    for member in members:
        is_table = PurePath(member.name.lower().removesuffix(".gz")).suffix in _TABLES
        try:
            with closing(grid_parts(member, wanted, REQUIRED)) as parts:
                packed = "packed" in next(parts).column_names
        except NoHeader as error:
            if member.named and is_table:
                advice = "Other headers can be named under [table.columns] in pharos.toml."
                raise UsageError(f"{error}. {advice}") from None
            continue
        except InputError:
            if is_table:
                raise
            continue
        kind, source = (LineListing, SOURCE) if packed else (OwnTable, settings.sources.default)
        extracts.append(kind(str(member), [member], source, background=False, settings=settings.table))
    return extracts
