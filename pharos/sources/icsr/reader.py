"""Finding JSON and XML reports among files, and reading them in batches."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError
from pharos.common.streams import as_text, opened
from pharos.settings import Settings
from pharos.sources.extract import Extract, SetAside
from pharos.sources.faers import values
from pharos.sources.faers.quarters import SOURCE as FDA
from pharos.sources.faers.table import too_many
from pharos.sources.icsr.elements import DECLARES_ENTITIES
from pharos.sources.icsr.openfda import openfda_reports
from pharos.sources.icsr.r2 import r2_reports
from pharos.sources.icsr.r3 import r3_reports
from pharos.sources.icsr.reports import to_reports
from pharos.sources.icsr.shape import as_arrays
from pharos.sources.members import Member

_HEAD = 1 << 16
_REPORTS_AT_ONCE = 16_384
_BYTES_AT_ONCE = 48 << 20
# R3 often comes as a file for each case. So many in one folder or zip are one delivery, stored together.
_MANY_FILES = 50


@dataclass
class ReportFiles(Extract):
    def read(self) -> Iterator[pa.Table]:
        held: list[pa.StructArray] = []
        reports = size = 0
        for array in self._arrays():
            held.append(array)
            reports, size = reports + len(array), size + array.nbytes
            if reports >= _REPORTS_AT_ONCE or size >= _BYTES_AT_ONCE:
                yield self._table(held)
                held, reports, size = [], 0, 0
        if held:
            yield self._table(held)

    @abstractmethod
    def parse(self, stream: IO[bytes], file: Member) -> Iterator[pa.StructArray]: ...

    def _arrays(self) -> Iterator[pa.StructArray]:
        for member in self.members:
            total, nameless = 0, SetAside(file=str(member), line=None, why="the report has no id", count=0)
            with opened(member) as stream:
                for array in self.parse(stream, member):
                    named = _has_id(array)
                    total, nameless.count = total + len(array), nameless.count + named.false_count
                    if named.false_count:
                        nameless.line = nameless.line or array.field("line").filter(pc.invert(named))[0].as_py()
                        array = array.filter(named)
                    if nameless.count > 1000 and too_many(nameless.count, total):
                        break
                    yield array
            if too_many(nameless.count, total):
                raise InputError(member, f"{nameless.count:,} reports have no id, and this is the first", nameless.line)
            self.set_aside += [nameless] if nameless.count else []

    def _table(self, arrays: list[pa.StructArray]) -> pa.Table:
        array = pa.concat_arrays(arrays)
        table = to_reports(array)
        # A case without a date is in no week, so no rise would ever count it.
        undated = array.field("line").filter(
            pc.and_not(table["report_date"].is_null(), table["withdrawn"]).combine_chunks()
        )
        self._note(undated, "the report is stored, but has no receipt date that can be read")
        drugs = pc.struct_field(array, ["patient", "drug"])
        coded = pc.list_parent_indices(drugs).filter(drugs.flatten().field("coded").is_valid()).unique()
        why = "a drug has only a code, and is counted under it. Add the code to its product's synonyms"
        self._note(array.field("line").take(coded), why)
        return table

    def _note(self, lines: pa.Array, why: str) -> None:
        if len(lines):
            line = lines[0].as_py() if len(self.members) == 1 else None
            self.set_aside.append(SetAside(file=self.name, line=line, why=why, whole_report=False, count=len(lines)))


def _has_id(reports: pa.StructArray) -> pa.BooleanArray:
    ids = pc.coalesce(*(values.text(reports.field(name)) for name in ("worldwideid", "safetyreportid")))
    return pc.and_(pc.utf8_is_printable(ids), pc.less_equal(pc.binary_length(ids), 200)).fill_null(False)


class OpenFdaFile(ReportFiles):
    format = "openFDA JSON"

    def parse(self, stream: IO[bytes], file: Member) -> Iterator[pa.StructArray]:
        return as_arrays(openfda_reports(stream, file))


class R2File(ReportFiles):
    format = "E2B(R2)"

    def parse(self, stream: IO[bytes], file: Member) -> Iterator[pa.StructArray]:
        return r2_reports(stream, file)


class R3File(ReportFiles):
    format = "E2B(R3)"

    def parse(self, stream: IO[bytes], file: Member) -> Iterator[pa.StructArray]:
        return as_arrays(r3_reports(stream, file))


_SIGNS: dict[type[ReportFiles], re.Pattern[str]] = {
    OpenFdaFile: re.compile(
        r'\s*[{\[].*?("(safetyreportid|reactionmeddrapt|drugcharacterization)"|"results"\s*:\s*\[\s*\])', re.S
    ),
    R2File: re.compile(r"\s*(?=<).*?<(!DOCTYPE\s+|\w+:)?(ichicsr|safetyreport)[\s>\[]", re.S | re.I),
    R3File: re.compile(r"\s*(?=<).*?<(!DOCTYPE\s+|\w+:)?(MCCI_IN200100UV01|PORR_IN049016UV)[\s>\[]", re.S),
}
_FROM_FDA = re.compile(r">\s*(FDA-)?Public Use\s*</(messagereceiveridentifier|senderorganization)>", re.I)


def report_extracts(members: Sequence[Member], settings: Settings) -> list[Extract]:
    found: dict[tuple[type[ReportFiles], str, Path], list[Member]] = defaultdict(list)
    for member in members:
        head = _head(member)
        if kind := next((kind for kind, sign in _SIGNS.items() if sign.match(head)), None):
            if kind is not OpenFdaFile and "<!ENTITY" in head:
                raise InputError(member, DECLARES_ENTITIES)
            from_fda = kind is OpenFdaFile or _FROM_FDA.search(head)
            found[kind, FDA if from_fda else settings.sources.default, member.folder].append(member)
    extracts: list[Extract] = []
    for (kind, source, folder), files in found.items():
        # openFDA's files are large, and are renewed one by one.
        together = len(files) >= _MANY_FILES and kind is not OpenFdaFile
        named = {f"{folder} ({len(files):,} files)": files} if together else {str(file): [file] for file in files}
        extracts += [kind(name, each, source, background=source == FDA) for name, each in named.items()]
    return extracts


def _head(member: Member) -> str:
    with opened(member) as stream, suppress(UnicodeError):
        return as_text(stream, 2 * _HEAD).read(_HEAD)
    return ""
