"""Reading FDA's three name files, each recognised by its columns, whether it is zipped, gzipped or neither."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import pyarrow as pa

from pharos.common.errors import InputError
from pharos.common.streams import File
from pharos.common.tables.read import NoHeader, read_grid

NameFileKind = Literal["unii", "drugsatfda", "purplebook"]

_COLUMNS: dict[NameFileKind, dict[str, list[str]]] = {
    "unii": {"name": ["Name"], "type": ["TYPE"], "ingredients": ["Display Name", "PT"]},
    "drugsatfda": {"name": ["DrugName"], "ingredients": ["ActiveIngredient"], "strength": ["Strength"]},
    "purplebook": {"name": ["Proprietary Name"], "ingredients": ["Proper Name"]},
}
# The largest, UNII's, unpacks to under 100 MB.
_LARGEST = 1 << 30


@dataclass(frozen=True)
class _Member:
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo

    def open(self) -> IO[bytes]:
        if self.entry.file_size > _LARGEST:
            raise InputError(self, f"it unpacks to more than {_LARGEST >> 20:,} MB")
        return self.archive.open(self.entry)

    def __str__(self) -> str:
        return f"{self.archive.filename}/{self.entry.filename}"


def read_name_file(path: Path) -> dict[NameFileKind, pa.Table]:
    """The `name` and `ingredients` of each row, by the kind of list. A zip may hold several, among other files."""
    found: dict[NameFileKind, pa.Table] = {}
    try:
        for file in _files(path):
            for kind, columns in _COLUMNS.items():
                with suppress(NoHeader):
                    rows = read_grid(file, columns, columns)
                    found[kind] = pa.concat_tables([found[kind], rows]) if kind in found else rows
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(path, f"this zip is cut short or damaged ({error})") from None
    if not any(map(len, found.values())):
        layouts = "; or ".join(", ".join(names[0] for names in columns.values()) for columns in _COLUMNS.values())
        raise InputError(path, f"this is none of FDA's name files, which have rows under the columns {layouts}")
    return found


def _files(path: Path) -> Iterator[File | Path]:
    if path.suffix.lower() != ".zip" and not zipfile.is_zipfile(path):
        yield path
        return
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist():
            yield path
        for entry in archive.infolist():
            if entry.filename.lower().endswith((".txt", ".csv", ".tsv")) and "__MACOSX" not in entry.filename:
                yield _Member(archive, entry)
