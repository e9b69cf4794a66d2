"""The files behind the paths that a user names: on disk, in folders, or in zips. Nothing is ever unpacked to disk."""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar, cast

from pharos.common.errors import InputError

T = TypeVar("T")
# FDA's tables shrink about 6 times, and its JSON about 20. A bomb shrinks 1,000 times.
_MOST_RATIO = 250
_ALWAYS_SAFE = 64 << 20
_MOST_UNPACKED = 64 << 30
_MOST_ENTRIES = 100_000
_LOCAL_HEADER = struct.Struct("<26xHH")
# What operating systems and editors leave behind, and the home's own store.
_LITTER = re.compile(r"\.[^.].*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|pharos-data|pharos\.toml", re.IGNORECASE)
_DOCUMENT = re.compile(
    r".*\.(pdf|docx?|rtf|md|html?|dtd|xsd|png|jpe?g|gif)|(readme|faqs?|asc_nts|(stat|size)\d\dq\d)(\.txt)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Member:
    file: Path
    size: int
    # The entry's name, when `file` is a zip.
    entry: str | None = None
    # The user named this very file, so it may not be passed over in silence.
    named: bool = False
    info: zipfile.ZipInfo | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.entry}" if self.entry else str(self.file)

    @property
    def name(self) -> str:
        return _inner_path(self.entry).name if self.entry else self.file.name

    @property
    def folder(self) -> Path:
        """Where it lies, with a zip seen as a folder."""
        return self.file / _inner_path(self.entry).parent if self.entry else self.file.parent

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.file.open("rb") as stream:
            if self.info is None:
                yield stream
                return
            # `ZipFile` would read the whole directory again for each of thousands of entries.
            with _damage_named(self.file, struct.error):
                stream.seek(self.info.header_offset)
                name_size, extra_size = _LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))
                stream.seek(name_size + extra_size, 1)
            with _damage_named(self.file), zipfile.ZipExtFile(stream, "r", self.info) as entry:
                yield cast(IO[bytes], entry)

    def head(self, size: int = 65536) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def checksum(self) -> int:
        """The CRC-32, which a zip already has."""
        if self.info:
            return self.info.CRC
        crc = 0
        with self.open() as stream:
            while block := stream.read(1 << 20):
                crc = zlib.crc32(block, crc)
        return crc


def members(paths: Sequence[Path]) -> list[Member]:
    """Each file once. Hidden files and documents are left out, unless the user named them."""
    found: dict[tuple[Path, str | None], Member] = {}
    for path in paths:
        if not path.exists():
            raise InputError(path, "there is no such file or folder")
        for file in _files(path) if path.is_dir() else [path]:
            zipped = file.suffix.lower() == ".zip"
            for member in _entries(file) if zipped else [Member(file, file.stat().st_size, named=file == path)]:
                found.setdefault((file.resolve(), member.entry), member)
    return list(found.values())


def reunited(groups: dict[tuple[Path, T], dict[str, Member]]) -> dict[tuple[Path, T], dict[str, Member]]:
    """Takes files by folder and period, then by kind. A period's folders are joined if no kind of file repeats.

    Some people file the tables by kind, as in `DEMO/DEMO26Q2.txt`, or zip each one by itself.
    """
    for period in {period for _, period in groups}:
        keys = [key for key in groups if key[1] == period]
        kinds = [kind for key in keys for kind in groups[key]]
        if len(kinds) == len(set(kinds)):
            for key in keys[1:]:
                groups[keys[0]] |= groups.pop(key)
    return groups


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name))


def verify_zip(file: Path) -> None:
    """Read every entry to its end, where its checksum is tested."""
    for member in _entries(file):
        with member.open() as stream:
            while stream.read(1 << 20):
                pass


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not is_litter(path.name):
            # A link that leads back up would never end.
            if not folder.resolve().is_relative_to(path.resolve()):
                yield from _files(path)
        elif path.is_file() and _may_hold_cases(PurePosixPath(path.name)):
            yield path


def _may_hold_cases(path: PurePosixPath) -> bool:
    return not any(map(is_litter, path.parts)) and not _DOCUMENT.fullmatch(path.name)


def _inner_path(entry: str) -> PurePosixPath:
    return PurePosixPath(entry.replace("\\", "/"))


def _entries(file: Path) -> list[Member]:
    with _damage_named(file, ValueError, NotImplementedError), zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        if not all(0 <= entry.header_offset < archive.start_dir for entry in entries):
            raise zipfile.BadZipFile("an entry lies outside it")
    unpacked = sum(entry.file_size for entry in entries)
    # `zipfile` stops at each entry's declared size, so checking those sizes is enough.
    swollen = [(unpacked, file.stat().st_size), *((entry.file_size, entry.compress_size) for entry in entries)]
    if any(size > min(max(_ALWAYS_SAFE, packed * _MOST_RATIO), _MOST_UNPACKED) for size, packed in swollen):
        raise InputError(file, f"it would unpack to {unpacked >> 20:,} MB, like a zip bomb. If it is sound, unzip it")
    if len(entries) > _MOST_ENTRIES:
        raise InputError(file, f"it has over {_MOST_ENTRIES:,} entries. If it is sound, unzip it")
    found: dict[str, Member] = {}
    for entry in entries:
        path = _inner_path(entry.filename)
        member = Member(file, entry.file_size, entry.filename, info=entry)
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", entry.filename):
            raise InputError(file, f"the entry {entry.filename!r} has a path that leads out of the archive")
        if not path.name or entry.is_dir() or not _may_hold_cases(path):
            continue
        if cause := "the zip has two entries of this name" if entry.filename in found else _unreadable(entry):
            raise InputError(member, cause)
        found[entry.filename] = member
    return list(found.values())


def _unreadable(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & 1:
        return "it is encrypted. Unzip it with its password, and ingest the folder"
    if entry.filename.lower().endswith(".zip"):
        return "a zip inside a zip is not opened. Unzip the outer one, and ingest the folder"
    # The other methods are unpacked without a bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is packed by a method other than Deflate. Unzip it, and ingest the folder"
    return None


@contextmanager
def _damage_named(file: Path, *more: type[Exception]) -> Iterator[None]:
    signs: tuple[type[Exception], ...] = (zipfile.BadZipFile, zlib.error, EOFError, *more)
    try:
        yield
    except signs as error:
        raise InputError(file, f"this zip is cut short or damaged ({error}); download it again") from None
