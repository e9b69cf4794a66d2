"""The list of a source's files, with what each must be. A file never changes, and is the store's once it is listed."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64, xxh3_64_hexdigest

from pharos.common.errors import Damaged
from pharos.common.files import FileStatus, replacing, status_of
from pharos.records.base import FORMAT
from pharos.store.engines.base import check_format

FILE_NAME = "manifest.json"
_CHUNK = 1 << 20
PositionRuns = Sequence[Sequence[int]]
"""The positions of a segment's rows, in their order: a position, and how many rows in a row have it."""


class DamagedCases(Damaged):
    def __init__(self, part: object, fault: str) -> None:
        way_back = (
            "Put back a good copy, or use `pharos restore --cases BACKUP`, which keeps all signals and decisions. "
            "Without a backup, `pharos restore --cases` lets the original files be ingested again."
        )
        super().__init__(part, fault, way_back)


class StoredFile(NamedTuple):
    path: Path
    # A row's key is its segment's number, times 2^32, plus its place in the segment. No number is used twice.
    # For a list of superseded rows, it is the highest position in the list.
    number: int
    # Format 1 recorded neither.
    size: int | None = None
    checksum: str | None = None

    @classmethod
    def of(cls, path: Path, number: int) -> "StoredFile":
        status = status_of(path)
        return cls(path, number, status and status.size, _checksum(path, status))

    def present(self) -> FileStatus:
        if not (status := status_of(self.path)):
            raise DamagedCases(self.path, "is missing")
        if self.size not in (None, status.size):
            raise DamagedCases(self.path, f"has {status.size:,} bytes, and should have {self.size:,}")
        return status

    def verified(self) -> Path:
        """Its path, once all of its bytes are known to be right."""
        status = self.present()
        if self.checksum and _checksum(self.path, status) != self.checksum:
            raise DamagedCases(self.path, "has been altered")
        return self.path


class Manifest(NamedTuple):
    folder: Path
    # Case versions.
    segments: tuple[StoredFile, ...] = ()
    # Lists of the keys of rows that are not current, each with the position that replaced it.
    superseded: tuple[StoredFile, ...] = ()
    next_number: int = 0
    # Of the file, which is empty if there is none.
    checksum: str = ""
    # By segment number. Formats 1 and 2 had none.
    positions: Mapping[int, PositionRuns] = {}

    @property
    def parts(self) -> tuple[StoredFile, ...]:
        return self.segments + self.superseded

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / FILE_NAME
        if status := status_of(path):
            return _parsed(path, status)
        # An ingest writes a manifest before its first segment.
        if any(folder.glob("*.parquet")) and not path.exists():
            raise DamagedCases(path, "is missing")
        return cls(folder)

    def save(self) -> None:
        listed = {
            name: [[part.path.name, *part[1:]] for part in parts]
            for name, parts in (("segments", self.segments), ("superseded", self.superseded))
        }
        positions = {str(segment.number): self.positions[segment.number] for segment in self.segments}
        content = {"format": FORMAT, "next_number": self.next_number, "positions": positions, **listed}
        with replacing(self.folder / FILE_NAME) as scratch:
            scratch.write_text(json.dumps(content | {"checksum": _digest(content)}))


@lru_cache(maxsize=32)
def _parsed(path: Path, _: FileStatus) -> Manifest:
    folder = path.parent
    try:
        content = json.loads(path.read_bytes())
        if content.keys() == {"format", "segments", "superseded"} and content["format"] == 1:
            return _of_format_1(folder, content)
        if (checksum := content.pop("checksum")) != _digest(content):
            raise ValueError
    except (ValueError, KeyError, AttributeError, TypeError):
        raise DamagedCases(path, "has been cut or altered") from None
    check_format(path, content["format"])
    segments, superseded = (
        tuple(StoredFile(folder / name, *facts) for name, *facts in content[key]) for key in ("segments", "superseded")
    )
    positions = {int(number): runs for number, runs in content.get("positions", {}).items()}
    return Manifest(folder, segments, superseded, content["next_number"], checksum, positions)


def _of_format_1(folder: Path, content: dict[str, list[str]]) -> Manifest:
    segments, superseded = (
        tuple(StoredFile(folder / name, number) for number, name in enumerate(content[key]))
        for key in ("segments", "superseded")
    )
    return Manifest(folder, segments, superseded, len(segments), _digest(content))


def _digest(content: object) -> str:
    return xxh3_64_hexdigest(json.dumps(content, sort_keys=True).encode())


@lru_cache(maxsize=8192)
def _checksum(path: Path, _: FileStatus | None) -> str:
    checksum = xxh3_64()
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            checksum.update(chunk)
    return checksum.hexdigest()
