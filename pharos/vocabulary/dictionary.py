"""FDA's names as one table: what each brand, synonym and official name stands for, and which file says so."""

import json
from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

OFFICIAL = "FDA's UNII list of ingredients"
DRUGS_AT_FDA = "Drugs@FDA"
PURPLE_BOOK = "FDA's Purple Book"
SYNONYM = "FDA's UNII list of brands and synonyms"

_ENTRIES = pa.schema({"key": pa.string(), "ingredients": pa.string(), "source": pa.dictionary(pa.int8(), pa.string())})
_PARENTS = b"parents"
_CHECK = 16


def keys(names: pa.Array) -> pa.Array:
    """The names without hyphens, commas or trademark signs, as the dictionary stores and compares them."""
    return pc.utf8_trim(pc.replace_substring_regex(names, "[-,®™'][-,®™' ]*| [-,®™' ]+", " "), " ")


class Dictionary:
    def __init__(self, table: pa.Table | None = None) -> None:
        self.table = _ENTRIES.empty_table() if table is None else table

    @classmethod
    def of(cls, entries: Mapping[str, tuple[str, str]], parents: Mapping[str, str]) -> "Dictionary":
        """`entries` has each key's ingredients, joined as FAERS joins them, and its source."""
        columns = [list(entries), *([entry[at] for entry in entries.values()] for at in (0, 1))]
        return cls(pa.table(columns, _ENTRIES.with_metadata({_PARENTS: json.dumps(parents)})))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Dictionary":
        """Read what `to_bytes` gave. Raises `ValueError` if the checksum does not match."""
        body = memoryview(data)[_CHECK:]
        if data[:_CHECK] != xxhash.xxh3_128_digest(body):
            raise ValueError("damaged")
        return cls(pa.ipc.open_stream(pa.py_buffer(body)).read_all())

    def to_bytes(self) -> bytes:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.table.schema) as writer:
            writer.write_table(self.table)
        body: bytes = sink.getvalue().to_pybytes()
        return xxhash.xxh3_128_digest(body) + body

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def parents(self) -> dict[str, str]:
        """The ingredient of each salt that the spelling rules do not recognise as a salt."""
        return dict(json.loads((self.table.schema.metadata or {}).get(_PARENTS, "{}")))

    def look_up(self, *spellings: pa.Array) -> tuple[pa.Array, pa.Array]:
        """Each name's ingredients and their source, under the first of its spellings that is known; else nulls."""
        if not len(self):
            return (pa.nulls(len(spellings[0]), pa.string()),) * 2
        wanted = [keys(names) for names in spellings]
        # Hashing the wanted names is quicker than hashing the dictionary's.
        entries = self.table.filter(pc.is_in(self.table["key"], pa.concat_arrays(wanted)))
        found = entries.take(pc.coalesce(*(pc.index_in(names, entries["key"]) for names in wanted)))
        return found["ingredients"].combine_chunks(), found["source"].cast(pa.string()).combine_chunks()
