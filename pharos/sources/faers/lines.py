"""The lines of a FAERS table: reading them in blocks, and repairing those with the wrong number of fields."""

import codecs
import math
import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from pharos.common.errors import InputError
from pharos.sources.faers.layout import SEPARATOR, layout
from pharos.sources.members import Member

BLOCK = 8 << 20
_LONGEST_LINE = 8 << 20
_MOST_LINES = 8_000_000
# A quarter is joined in memory. FDA's largest table is about a fifth of this.
_MOST_BYTES = 1 << 30
# A case is counted by these, so a doubt about one of them cannot be settled by leaving it empty.
_COUNTED = {"drugname", "prod_ai", "pt"}
_MOST_EXTRA = 4


def blocks(member: Member) -> Iterator[tuple[int, bytes]]:
    """Each block as UTF-8, with the number of its first line. Every line ends in a line feed."""
    if member.size > _MOST_BYTES:
        raise InputError(member, "it is over 1 GB, far more than any quarter of FAERS")
    number, rest = 1, b""
    with member.open() as stream:
        while chunk := stream.read(BLOCK):
            block = rest + chunk
            if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise InputError(member, "this is UTF-16 text; save it as UTF-8")
            # Old Macs end a line with a carriage return alone.
            if b"\n" not in block:
                block = block[:-1].replace(b"\r", b"\n") + block[-1:]
            end = block.rfind(b"\n") + 1
            block, rest = block[:end], block[end:]
            first, number = number, number + block.count(b"\n")
            if number > _MOST_LINES:
                raise InputError(member, f"it has over {_MOST_LINES:,} lines, far more than any quarter of FAERS")
            if block:
                yield first, _utf8(block)
            if len(rest) > _LONGEST_LINE:
                raise InputError(member, "this line is over 8 MB long, so the file is not a FAERS table", number)
    # DOS programs close a file with Ctrl-Z.
    if rest := rest.rstrip(b"\x1a"):
        yield number, _utf8(rest + b"\n")


def split(block: bytes) -> pa.Array:
    return pc.utf8_rtrim(pc.split_pattern(pa.array([block[:-1]], pa.string()), "\n").flatten(), "\r")


def _utf8(block: bytes) -> bytes:
    """Line by line, since FDA's files hold UTF-8 and Latin-1, at times both in one file."""
    if block.isascii():
        return block
    return b"\n".join(line if line.isascii() else _recoded(line) for line in block.split(b"\n"))


def _recoded(line: bytes) -> bytes:
    return str(from_bytes(line, 1, 1, threshold=math.inf, cp_isolation=["utf_8", "latin_1"]).best()).encode()


class Mender:
    """FAERS has no quoting, so only the shapes of the values show where a line's fields were meant to be."""

    def __init__(self, columns: Sequence[str]) -> None:
        """`columns` ends in an empty name if the table's lines end in `$`."""
        shapes = {name: re.compile(shape) for shape, names in layout().shapes.items() for name in names}
        shapes |= {name: re.compile("") for name in columns if re.fullmatch(r"(v\d+)?", name)}
        self._columns = columns
        self._shapes = [shapes.get(name) for name in columns]

    def mend(self, line: str) -> list[list[str]]:
        """The records that the line holds, or none if that is not certain."""
        fields, width = line.split(SEPARATOR), len(self._columns)
        if len(fields) < width:
            return [[*fields, ""]] if len(fields) == width - 1 and not self._columns[-1] and self.fits(fields) else []
        return self._fused(fields) or self._rejoined(fields)

    def fits(self, fields: Sequence[str]) -> bool:
        return all(not shape or shape.fullmatch(f.strip()) for shape, f in zip(self._shapes, fields, strict=False))

    def _fused(self, fields: list[str]) -> list[list[str]]:
        """Records that lost the line end between them: each key sits in the empty last field of the one before."""
        width = len(self._columns)
        for step in (width - 1, width):
            if step and len(fields) > width and (len(fields) - width) % step == 0:
                records = [[*fields[n : n + step], ""][:width] for n in range(0, len(fields) - width, step)]
                records.append(fields[-width:])
                if all(map(self.fits, records)):
                    return records
        return []

    def _rejoined(self, fields: list[str]) -> list[list[str]]:
        """A `$` inside a field, or after the last. Fields that differ between the possible readings are left empty."""
        width = len(self._columns)
        extra = len(fields) - width
        if extra > _MOST_EXTRA:
            return []
        readings = [
            [*fields[:n], SEPARATOR.join(fields[n : n + extra + 1]), *fields[n + extra + 1 :]]
            for n, shape in enumerate(self._shapes)
            # A field that only ends or begins with `$` is far less likely than a stray one between fields.
            if not shape and fields[n] and fields[n + extra]
        ]
        if not any(fields[width:]):
            readings.append(fields[:width])
        values = [set(column) for column in zip(*filter(self.fits, readings), strict=True)]
        if not values or any(len(v) > 1 and name in _COUNTED for name, v in zip(self._columns, values, strict=True)):
            return []
        return [[each.pop() if len(each) == 1 else "" for each in values]]
