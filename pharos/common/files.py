"""Writing a file so that a crash leaves the old one or the new one, never half of either."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pharos.common.errors import UsageError


class FileStatus(NamedTuple):
    """A file's size, inode and times. They change whenever it is written to or replaced."""

    size: int
    inode: int
    modified: int
    changed: int


def status_of(path: Path) -> FileStatus | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return FileStatus(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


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


def write_file(path: Path, content: bytes, durable: bool = True) -> None:
    with replacing(path, durable) as scratch:
        scratch.write_bytes(content)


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
    """Flush the file to disk, and then rename it within its file system."""
    with file.open("r+b") as written:
        os.fsync(written)
    file.replace(destination)


def check_ending(path: Path, endings: Collection[str]) -> str:
    """Return the path's ending in lower case, or refuse the path if that is not one of `endings`."""
    if path.suffix.lower() not in endings:
        raise UsageError(f"{path}: the name must end in one of {', '.join(endings)}.")
    return path.suffix.lower()
