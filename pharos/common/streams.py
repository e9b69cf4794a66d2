"""Opening a user's file as bytes or as text, whether or not it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Protocol, cast

from charset_normalizer import from_bytes

from pharos.common.errors import InputError

# Tables and XML shrink up to about 50 times.
_MAX_GZIP_RATIO = 300
_ENCODING_SAMPLE = 8 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class File(Protocol):
    """A file that has no path of its own, such as a member of a zip. `str` names it in messages."""

    def open(self) -> AbstractContextManager[IO[bytes]]: ...


class _Gunzip(gzip.GzipFile):
    def __init__(self, file: object, packed: IO[bytes]) -> None:
        super().__init__(fileobj=packed, mode="rb")
        self._file, self._packed = file, packed

    def read(self, size: int | None = -1) -> bytes:
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        if self.tell() > _MAX_GZIP_RATIO * max(self._packed.tell(), 1 << 18):
            raise InputError(self._file, f"it unpacks to more than {_MAX_GZIP_RATIO} times its size")
        return data


@contextmanager
def opened(file: File | Path) -> Iterator[IO[bytes]]:
    if isinstance(file, Path) and not file.is_file():
        raise InputError(file, "there is no such file")
    with file.open("rb") if isinstance(file, Path) else file.open() as stream:
        gzipped = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        try:
            yield cast(IO[bytes], _Gunzip(file, stream)) if gzipped else stream
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(file, f"this file is cut short or damaged ({error})") from None
        except UnicodeError as error:
            raise InputError(file, f"its text is not all in one encoding ({error}); save it as UTF-8") from None


def as_text(stream: IO[bytes], sample: int = _ENCODING_SAMPLE, usual: str = "utf_8") -> IO[str]:
    """UTF-8, UTF-16 or Windows-1252, with every kind of line end read as a line feed.

    `usual` is the encoding of a file whose first `sample` bytes do not tell.
    """
    start = stream.read(sample)
    # The sample must not end inside a character.
    while (unit := stream.read(4)) and unit[0] >= 0x80 and len(start) < sample + 4096:
        start += unit
    # With chunks of one character, the library does not guess: it returns the first encoding that decodes the sample.
    match = None if start.isascii() else from_bytes(start, 1, 1, cp_isolation=_ENCODINGS).best()
    encoding = match.encoding if match else usual
    stream.seek(0)
    # Windows-1252 leaves five bytes without a letter, and real files have them.
    errors = "replace" if encoding == "cp1252" else "strict"
    return io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf_8" else encoding, errors)
