"""Writing a file so that a crash leaves the old one or the new one, never half of either."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pharos.common.errors import UsageError


class Status(NamedTuple):
    """Changes whenever a file is written to or replaced."""

    size: int
    inode: int
    modified: int
    changed: int


def status_of(path: Path) -> Status | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Status(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds.

    A file that has a checksum and can be made again need not be `durable`, which saves waiting for the disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        (move if durable else Path.replace)(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """An empty folder that is deleted after the block. Hold a lease, since any existing contents are deleted too."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def move(file: Path, destination: Path) -> None:
    """Rename within one file system, once the bytes are on disk."""
    with file.open("r+b") as written:
        os.fsync(written)
    file.replace(destination)


def check_ending(path: Path, endings: Collection[str]) -> str:
    """Which of these, in any letter case, the name of a file to be written has."""
    if path.suffix.lower() not in endings:
        raise UsageError(f"{path}: the name must end in one of {', '.join(endings)}.")
    return path.suffix.lower()
