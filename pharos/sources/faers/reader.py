"""Finding FAERS quarters and deleted-case lists among files, and reading them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.records.cases.revision import DELETED
from pharos.settings import Settings
from pharos.sources.extract import Extract, SetAside
from pharos.sources.faers import lines, reports, values
from pharos.sources.faers.layout import KEY
from pharos.sources.faers.quarters import FORMAT, SOURCE, Quarter
from pharos.sources.faers.table import LINE, TableReader, too_many
from pharos.sources.members import Member, reunited

_REQUIRED = ("DEMO", "DRUG", "REAC")
_TABLE = re.compile(
    r"(DEMO|DRUG|REAC|OUTC|RPSR|THER|INDI)(?:[ _-]?(?:20)?\d\d[ _-]?Q[1-4](.*))?\.(txt|csv)", re.IGNORECASE
)
_REPORTS_AT_ONCE = 65_536
_SAMPLE = 100
Groups = dict[tuple[Path, Quarter | None], dict[str, Member]]


@dataclass
class FaersQuarter(Extract):
    format = FORMAT
    named_for_periods = True
    tables: dict[str, Member] = field(default_factory=dict)

    def read(self) -> Iterator[pa.Table]:
        if missing := [kind for kind in _REQUIRED if kind not in self.tables]:
            cause = f"it has no {' or '.join(missing)} table. A FAERS quarter needs DEMO, DRUG and REAC together"
            raise InputError(self.name, cause)
        readers = {kind: TableReader(member, kind) for kind, member in self.tables.items()}
        demo = readers.pop("DEMO")
        with ThreadPoolExecutor(2) as pool:
            heads = pool.submit(self._heads, demo)

            def details(reader: TableReader) -> pa.ListArray:
                return _joined(reader, reader.read(), heads.result()[0])

            largest_first = sorted(readers.values(), key=lambda reader: -reader.member.size)
            lists = dict(
                zip((reports.LISTS[r.kind] for r in largest_first), pool.map(details, largest_first), strict=True)
            )
        columns = heads.result()[1] | lists
        # In a quarter of any size, no outcome at all means a lost table, not that no case was serious.
        if "outcomes" in columns and (len(columns["outcomes"].values) or len(columns["case_id"]) <= _SAMPLE):
            columns["serious"] = pc.greater(pc.list_value_length(columns["outcomes"]), 0)
        self.set_aside += [line for reader in (demo, *readers.values()) for line in reader.set_aside]
        table = pa.table(columns)
        for start in range(0, len(table), _REPORTS_AT_ONCE):
            yield table.slice(start, _REPORTS_AT_ONCE)

    def _heads(self, reader: TableReader) -> tuple[pa.Array, reports.Columns]:
        """Each report's key, and what DEMO says of it."""
        demo = reader.read()
        if not len(demo):
            self.periods = []
        # Details are joined by key, so only the last row with each key can have them.
        _, from_end = np.unique(demo[KEY].to_numpy()[::-1], return_index=True)
        if len(from_end) < len(demo):
            kept = np.isin(np.arange(len(demo)), len(demo) - 1 - from_end)
            reader.set_rows_aside(demo.filter(~kept), "a later line has the same report id")
            demo = demo.filter(kept)
        columns = reports.demographics(demo, self.periods[0].end if self.periods else None)
        undated = demo[LINE].filter(columns["report_date"].is_null())
        if too_many(len(undated), len(demo)):
            cause = f"the receipt date is not YYYYMMDD, here and in {len(undated) - 1:,} more lines"
            raise InputError(reader.member, cause, undated[0].as_py())
        return demo[KEY].combine_chunks(), columns


def _joined(reader: TableReader, table: pa.Table, keys: pa.Array) -> pa.ListArray:
    owners = pc.index_in(table[KEY], keys).combine_chunks()
    # The first few lines of each table, as a sample, may well have no report in common.
    if reader.kind in _REQUIRED and owners.null_count == len(table) and max(len(keys), len(table)) > _SAMPLE:
        raise InputError(reader.member, "none of its rows belongs to a report in DEMO. Is it from another quarter?")
    reader.set_rows_aside(table.select([LINE]).filter(owners.is_null()), "no report in DEMO has this id")
    return reports.lists(table, reader.kind, owners, len(keys))


@dataclass
class DeletedCases(Extract):
    """FDA's list of withdrawn cases, which applies to every quarter."""

    format = "FAERS deleted cases"

    def read(self) -> Iterator[pa.Table]:
        member, bad, total = self.members[0], 0, 0
        for number, block in lines.blocks(member):
            text = pc.utf8_trim(lines.split(block), ' \t$"')
            ids = values.integers(text)
            ignored = pc.is_in(pc.utf8_lower(text), pa.array(["", "caseid", "case"]))
            unread = pc.indices_nonzero(pc.and_not(ids.is_null(), ignored)).to_numpy() + number
            bad, total = bad + len(unread), total + ignored.false_count
            if too_many(bad, total):
                raise InputError(member, "a list of deleted cases has one case id on each line", int(unread[0]))
            self.set_aside += [
                SetAside(file=str(member), line=line, why="not a case id", whole_report=False)
                for line in unread.tolist()
            ]
            ids = ids.drop_null().unique().cast(pa.string())
            yield pa.table(
                {"case_id": ids, "revision": pa.repeat(DELETED, len(ids)), "withdrawn": pa.repeat(True, len(ids))}
            )


def faers_extracts(members: Sequence[Member], settings: Settings) -> list[Extract]:
    groups: Groups = defaultdict(dict)
    deletions: list[Extract] = []
    for member in members:
        match, quarter = _TABLE.fullmatch(member.name), Quarter.named_in(member.name)
        if match and ((quarter and match[3].lower() == "txt") or b"$" in member.head(200)):
            tables, kind = groups[member.folder, quarter], match[1].upper()
            if kind in tables:
                raise InputError(member, f"{tables[kind].name} is a {kind} table of the same quarter. Keep only one")
            tables[kind] = member
        elif _lists_deletions(member):
            deletions.append(DeletedCases(str(member), [member], SOURCE, background=True))
    quarters: list[Extract] = []
    for (place, quarter), tables in reunited(groups).items():
        first = next(iter(tables.values()))
        name = str(first.file) if first.entry else str(place)
        if quarter and Quarter.named_in(Path(name).name) != quarter:
            name += f" ({quarter})"
        periods = [quarter.period] if quarter else []
        quarters.append(FaersQuarter(name, list(tables.values()), SOURCE, True, periods, tables=tables))
    return quarters + deletions


def _lists_deletions(member: Member) -> bool:
    """A deletion cannot be undone, so a name alone is not enough unless it is one of FDA's."""
    name = member.name.lower()
    if not name.endswith(".txt"):
        return False
    if "delet" in name and (Quarter.named_in(name) or "deletedcases" in name):
        return True
    hinted = "delet" in name or member.folder.name.lower().startswith("delet")
    return hinted and bool(re.fullmatch(rb"(\xef\xbb\xbf)?\s*(caseid)?\s*\d[\d\s]*", member.head(1024)))
