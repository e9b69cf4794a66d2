"""A cache file: some facts and named tables, each with a checksum, of which one can be read without the others."""

import json
import struct
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from pharos.common.files import FileStatus, replacing, status_of
from pharos.records.base import FORMAT

# The length and the checksum of the index, which is JSON. The tables follow it, as Arrow streams.
_HEAD = struct.Struct("<QQ")
_ALIGNMENT = 8


class Pack(NamedTuple):
    facts: dict[str, Any]
    tables: dict[str, pa.Table]


def write(path: Path, facts: Mapping[str, Any], tables: Mapping[str, pa.Table]) -> None:
    """A home that cannot be written to is only slower."""
    parts, places, offset = [], {}, 0
    for name, table in tables.items():
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        parts.append(part := sink.getvalue())
        places[name], offset = (offset, part.size, xxh3_64_intdigest(part)), offset + part.size
    index = json.dumps({"of": _identity(path), "facts": facts, "places": places}).encode()
    index += b" " * (-len(index) % _ALIGNMENT)
    with suppress(OSError), replacing(path, durable=False) as scratch:
        # Some hold cases.
        scratch.touch(0o600)
        with scratch.open("wb") as file:
            file.writelines([_HEAD.pack(len(index), xxh3_64_intdigest(index)), index, *parts])


def read(path: Path, *names: str, mapped: bool = False) -> Pack | None:
    """None unless the facts and these tables are just as they were written.

    `mapped` saves a copy, which costs several times the check. The tables are then good only until the file changes,
    and until then they are not checked again.
    """
    checked = _checked(path, status_of(path)) if mapped else set()
    with suppress(OSError, struct.error), (pa.memory_map if mapped else pa.OSFile)(str(path)) as file:
        length, checksum = _HEAD.unpack(file.read(_HEAD.size))
        text = file.read(min(length, file.size()))
        if xxh3_64_intdigest(text) != checksum:
            return None
        index = json.loads(text)
        if index["of"] != _identity(path) or not index["places"].keys() >= set(names):
            return None
        tables = {}
        for name in names:
            offset, size, checksum = index["places"][name]
            file.seek(min(_HEAD.size + length + offset, file.size()))
            part = file.read_buffer(size)
            if (name, checksum) not in checked and xxh3_64_intdigest(part) != checksum:
                return None
            checked.add((name, checksum))
            tables[name] = pa.ipc.open_stream(part).read_all()
        return Pack(index["facts"], tables)
    return None


@lru_cache(maxsize=8192)
def _checked(_path: Path, _: FileStatus | None) -> set[tuple[str, int]]:
    """The tables of a file that have been found whole, with their checksums."""
    return set()


def _identity(path: Path) -> str:
    """A sound file in another's place, or of another format, is no use either."""
    return f"{path.name} {FORMAT}"
