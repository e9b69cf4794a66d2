"""FDA's name files as a home has them: the team's own copies, or else the downloaded ones."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pharos.common.errors import InputError
from pharos.common.files import write_file
from pharos.common.resources import resource

if TYPE_CHECKING:
    from pharos.vocabulary.dictionary import Dictionary


class NameFiles:
    def __init__(self, own: Sequence[Path], data_folder: Path) -> None:
        self._own = own
        self.downloads = data_folder / "names"
        self._cache = data_folder / "cache" / ".names"

    @cached_property
    def paths(self) -> list[Path]:
        for path in self._own:
            if not path.is_file():
                raise InputError(path, "there is no such file, though vocabulary.drug_names names it")
        return list(self._own) or sorted(self.downloads.glob("[!.]*"))

    @cached_property
    def fingerprint(self) -> str:
        """A fingerprint of the files and the spelling rules. A file is hashed again only when it has changed."""
        rules = resource("ingest", "drug_names.toml").read_text("utf-8")
        return _hash(rules, *sorted(self.digests.values()))

    @cached_property
    def digests(self) -> dict[str, str]:
        """Each file's SHA-256, by its name."""
        names = [path.name for path in self.paths]
        return {path.name if names.count(path.name) == 1 else str(path): self._digest(path) for path in self.paths}

    def dictionary(self) -> "Dictionary":
        """The dictionary, from the cache or else compiled from the files and cached."""
        # Every command makes a `NameFiles`, and most need no Arrow.
        from pharos.vocabulary.compiling import compile_names
        from pharos.vocabulary.dictionary import Dictionary

        if not self.paths:
            return Dictionary()
        kept = self._cache / f"{self.fingerprint}.arrow"
        with suppress(OSError, ValueError):
            return Dictionary.from_bytes(kept.read_bytes())
        dictionary = compile_names(self.paths)
        with suppress(OSError):
            for older in self._cache.glob("[!.]*.arrow"):
                older.unlink()
            write_file(kept, dictionary.to_bytes())
        return dictionary

    def _digest(self, path: Path) -> str:
        status = path.stat()
        kept = self._cache / _hash(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        with suppress(OSError, ValueError):
            digest, check = kept.read_text("ascii").split()
            if check == _hash(digest):
                return digest
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        # This is only a cache, so a read-only home is no error.
        with suppress(OSError):
            write_file(kept, f"{digest} {_hash(digest)}".encode())
        return digest


def _hash(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:16]
