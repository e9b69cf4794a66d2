"""The words that people and registries use for codes, from `ingest/table.toml`. Each takes trimmed, upper-case text."""

from functools import cache

from pharos.common.resources import ingest_data
from pharos.common.tables.read.header import header_key


@cache
def _words(kind: str) -> dict[str, str]:
    listed = ingest_data("table")["words"][kind]
    return {header_key(word): value for value, others in listed.items() for word in (value, *others)}


def word(kind: str, text: str) -> str | None:
    return _words(kind).get(header_key(text.removesuffix(".0")))


@cache
def _nothing() -> tuple[frozenset[str], frozenset[str]]:
    table = ingest_data("table")
    return frozenset(table["missing"]), frozenset(table["missing"] + table["unknown"])


def is_missing(text: str) -> bool:
    return text in _nothing()[0]


def is_unknown(text: str) -> bool:
    return text in _nothing()[1]
