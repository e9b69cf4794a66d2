"""The list of a source's files. Files are only ever added, so a reader's manifest stays good while a writer works."""

from pathlib import Path

from pharos.common.files import replacing
from pharos.records.base import FORMAT, Value
from pharos.store.engines.base import check_format

FILE_NAME = "manifest.json"


class Manifest(Value):
    format: int = FORMAT
    # Case versions. A row's key is its segment's place in this list, times 2^32, plus its place in the segment.
    segments: list[str] = []
    # The keys of rows that a higher revision has replaced.
    superseded: list[str] = []

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / FILE_NAME
        manifest = cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        check_format(path, manifest.format)
        return manifest

    def save(self, folder: Path) -> None:
        with replacing(folder / FILE_NAME) as scratch:
            scratch.write_text(self.model_dump_json(indent=1))
