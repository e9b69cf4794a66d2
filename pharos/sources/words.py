"""The words that people and registries use for codes, from `ingest/table.toml`. A word is trimmed, upper-case text."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.resources import ingest_data
from pharos.common.tables.read.header import header_key

_AROUND = " ()[]<>{}#!?*._-–—"
_FILLER = re.compile(r"\W*|-?(0|1|9+)(\.0)?")


@cache
def _words(kind: str) -> dict[str, str]:
    listed = ingest_data("table")["words"][kind]
    return {header_key(word): value for value, others in listed.items() for word in (value, *others)}


def word(kind: str, text: str) -> str | None:
    return _words(kind).get(header_key(text.removesuffix(".0")))


def spaced(header: str) -> str:
    """A header's words in lower case. DrugRole and drug_role are both two words."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", header.replace("(s)", "s"))
    return " ".join(re.findall(r"[^\W_]+", apart)).lower()


def report_kind(text: str) -> str | None:
    patterns = ingest_data("table")["report_kinds"]
    return next((kind for kind, pattern in patterns.items() if re.search(pattern, text)), None)


@cache
def _nothing() -> tuple[frozenset[str], frozenset[str]]:
    table = ingest_data("table")
    return frozenset(table["missing"]), frozenset(table["missing"] + table["unknown"])


def is_missing(text: str) -> bool:
    """Also in brackets or between signs, as in <NA> and #NULL!."""
    return text in _nothing()[0] or text.strip(_AROUND) in _nothing()[0]


def is_unknown(text: str) -> bool:
    return text in _nothing()[1] or text.strip(_AROUND) in _nothing()[1]


def is_name(text: str) -> bool:
    """False for a filler such as --- or 999, and for a ditto mark."""
    return not (_FILLER.fullmatch(text) or is_ditto(text))


def is_ditto(text: str) -> bool:
    return text in ingest_data("table")["ditto"] or text.strip(_AROUND) in ingest_data("table")["ditto"]


def known(texts: pa.Array) -> pa.Array:
    """The texts, with null for words such as NONE and UNKNOWN."""
    bare = pc.ascii_upper(pc.ascii_trim(texts, " ;."))
    return pc.if_else(pc.is_in(bare, pa.array(_nothing()[1])), None, texts)
