"""One `$`-separated table, by column name. Arrow parses it; only lines of the wrong width are looked at singly."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pharos.common.errors import InputError
from pharos.sources.extract import SetAside
from pharos.sources.faers import lines, values
from pharos.sources.faers.layout import KEY, SEPARATOR, layout
from pharos.sources.members import Member

LINE = "line"
_CODES = pa.dictionary(pa.int32(), pa.string())
_SAMPLE = 1000
_MOST_MISFITS = 20_000
_MOST_COLUMNS = 200


def too_many(bad: int, total: int) -> bool:
    """FDA's own files have a few bad lines in a million."""
    return bad > max(10, total / 100) or bad > max(1, total / 2) or bad == total > 0


class TableReader:
    def __init__(self, member: Member, kind: str) -> None:
        self.member = member
        self.kind = kind
        self.set_aside: list[SetAside] = []
        self._layout = layout().tables[kind]
        self._wanted = [KEY, *self._layout.required, *self._layout.optional]
        self._columns: list[str] = []
        self._misfits = 0

    def read(self) -> pa.Table:
        """Every column of the layout, null where the file lacks it, with the key as a number and each row's `line`."""
        parts, rows = [], 0
        for number, block in lines.blocks(self.member):
            if not self._columns:
                text = block.lstrip()
                header, _, body = text.partition(b"\n")
                if not header:
                    continue
                number += block.count(b"\n", 0, len(block) - len(text)) + 1
                self._columns, block = self._header(header.decode(), body, number - 1), body
            parts.append(self._keyed(self._parse(block, number)))
            rows += len(parts[-1])
        if not self._columns:
            raise InputError(self.member, "it is empty, without even a header")
        if too_many(len(self.set_aside), rows + len(self.set_aside)):
            raise self._refusal()
        return pa.concat_tables(parts).combine_chunks()

    def set_rows_aside(self, rows: pa.Table, why: str) -> None:
        """Rows that were read well but have no place, as one entry."""
        if len(rows):
            self._set_aside(rows[LINE][0].as_py(), why, len(rows))

    def _header(self, header: str, body: bytes, number: int) -> list[str]:
        names = [name.strip().strip('"').lower() for name in header.rstrip().rstrip(SEPARATOR).split(SEPARATOR)]
        names = [layout().renamed.get(name, name) for name in names]
        missing = [name for name in (KEY, *self._layout.required) if name not in names]
        if self.kind == "DEMO" and not {"fda_dt", "init_fda_dt"} & set(names):
            missing.append("fda_dt")
        if missing or len(names) > _MOST_COLUMNS:
            cause = f"lacks {', '.join(missing)}" if missing else f"has {len(names)} columns"
            raise InputError(
                self.member, f"not the `$`-separated header of a FAERS {self.kind} table: it {cause}", number
            )
        if repeated := [name for name in self._wanted if names.count(name) > 1]:
            raise InputError(self.member, f"the header has {repeated[0]} twice", number)
        # In some eras every line ends in a `$` that the header lacks.
        rows = (line.decode().rstrip() for line in body.split(b"\n", _SAMPLE)[:-1] if line.strip(b"$ \t\r"))
        sample, closed = [row.split(SEPARATOR) for row in rows], [*names, ""]
        votes = [fields for fields in sample if len(fields) == len(closed) and not fields[-1]]
        # In so few lines, a `$` inside a field would look the same.
        if len(votes) <= 2:
            votes = list(filter(lines.Mender(closed).fits, votes))
        return closed if len(votes) * 2 > len(sample) else names

    def _parse(self, block: bytes, number: int) -> pa.Table:
        with suppress(pa.ArrowInvalid):
            table = self._csv(block)
            # A blank line, a lone carriage return or text after the closing `$` needs a closer look.
            if len(table) == block.count(b"\n") and ("" not in self._columns or table[""].null_count == len(table)):
                return table.append_column(LINE, pa.array(np.arange(number, number + len(table), dtype=np.int32)))
        return self._parse_with_care(block, number)

    def _parse_with_care(self, block: bytes, number: int) -> pa.Table:
        text = pc.replace_substring(lines.split(block), "\r", " ")
        filled = pc.not_equal(pc.utf8_trim(text, "$ \t"), "")
        fits = pc.and_(filled, pc.equal(pc.count_substring(text, SEPARATOR), len(self._columns) - 1))
        if "" in self._columns:
            fits = pc.and_(fits, pc.ends_with(text, SEPARATOR))
        misfits = pc.indices_nonzero(pc.and_not(filled, fits))
        self._count_misfits(len(misfits))
        mender, records, places = lines.Mender(self._columns), [], []
        for place, line in zip(misfits.to_pylist(), text.take(misfits).to_pylist(), strict=True):
            mended = mender.mend(line.rstrip())
            records += mended
            places += [place] * len(mended)
            if not mended:
                self._set_aside(number + place, f"{line.count(SEPARATOR) + 1} fields, not {len(self._columns)}")
        joined = pc.binary_join(pa.LargeListArray.from_arrays([0, fits.true_count], text.filter(fits)), "\n")
        table = self._csv(joined[0].as_buffer().to_pybytes() + b"\n")
        rows = [{name: field for name, field in zip(self._columns, record, strict=True) if field} for record in records]
        numbers = np.concatenate([pc.indices_nonzero(fits).to_numpy(), places]).astype(np.int32) + number
        table = pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])
        return table.append_column(LINE, pa.array(numbers)).take(np.argsort(numbers, kind="stable"))

    def _csv(self, block: bytes) -> pa.Table:
        kept = [*self._wanted, ""] if "" in self._columns else self._wanted
        return pyarrow.csv.read_csv(
            pa.BufferReader(block or b"\n"),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self._columns),
            pyarrow.csv.ParseOptions(delimiter=SEPARATOR, quote_char=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types={name: pa.string() if name in (KEY, *self._layout.text) else _CODES for name in kept},
                null_values=[""],
                strings_can_be_null=True,
                include_columns=kept,
                include_missing_columns=True,
            ),
        )

    def _keyed(self, table: pa.Table) -> pa.Table:
        table = table.set_column(0, KEY, values.integers(table[KEY].combine_chunks()))
        if not table[KEY].null_count:
            return table
        keyless = table.filter(table[KEY].is_null())
        # A row of nothing but `$` is a spreadsheet's blank line.
        filled = np.any([keyless[name].is_valid().to_numpy() for name in self._wanted], axis=0)
        self._count_misfits(int(filled.sum()))
        for number in keyless[LINE].filter(filled).to_pylist():
            self._set_aside(number, "its report id is not a whole number")
        return table.filter(table[KEY].is_valid())

    def _count_misfits(self, more: int) -> None:
        self._misfits += more
        if self._misfits > _MOST_MISFITS:
            raise InputError(self.member, f"over {_MOST_MISFITS:,} of its lines do not fit its header")

    def _set_aside(self, number: int, why: str, count: int = 1) -> None:
        whole = self.kind == "DEMO"
        self.set_aside.append(SetAside(file=str(self.member), line=number, why=why, whole_report=whole, count=count))

    def _refusal(self) -> InputError:
        first = min(self.set_aside, key=lambda each: each.line or 0)
        cause = f"{first.why}. With {len(self.set_aside):,} such lines, the file is too damaged to use"
        return InputError(self.member, cause, first.line)
