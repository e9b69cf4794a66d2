"""A member's text, in blocks of whole lines."""

import codecs
import math
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from pharos.common.errors import InputError
from pharos.sources.members import Member

BLOCK = 8 << 20
_LONGEST_LINE = 8 << 20
_MOST_LINES = 8_000_000
# A quarter is joined in memory. FDA's largest table is about a fifth of this.
_MOST_BYTES = 1 << 30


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
