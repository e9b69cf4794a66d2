"""Taking identifiers out of case text before it leaves. Where that cannot be done, the text does not leave."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from pharos.common.errors import PharosError
from pharos.evidence.deidentify.names import possible_names
from pharos.evidence.deidentify.patterns import patterns
from pharos.evidence.narratives.extraction import SPACES, Extractor, extractor
from pharos.home import Home
from pharos.store.dataset import Dataset

WITHHELD = "[withheld: it could not be de-identified]"
_ENTITY_TAGS = {"PERSON": "NAME", "GPE": "PLACE", "LOC": "PLACE", "FAC": "PLACE"}
# spaCy refuses a text of over a million characters, and needs about a gigabyte for each 100,000.
_BLOCK, _OVERLAP = 20_000, 200


class Unavailable(PharosError):
    """The spaCy pipeline that the settings name is not installed."""


class Identifier(NamedTuple):
    start: int
    end: int
    tag: str


def deidentify(home: Home, text: str, dataset: Dataset | None = None) -> str:
    """The text with a tag such as `[NAME]` for each identifier. Names of drugs and reactions in `dataset` are kept."""
    parts, end = [], 0
    for each in identifiers(text, extractor(dataset) if dataset else None, home.settings.deidentify.model):
        parts += [text[end : each.start], f"[{each.tag}]"]
        end = each.end
    return "".join([*parts, text[end:]])


def outgoing(home: Home, text: str | None, dataset: Dataset | None = None) -> str | None:
    """The text to use in an export or a prompt: de-identified, or replaced by a note if that is not possible."""
    try:
        return text and deidentify(home, text, dataset)
    except Unavailable:
        return WITHHELD


def identifiers(text: str, known: Extractor | None, model: str | None = None) -> list[Identifier]:
    """The identifiers in the text, in order. Adjacent and overlapping ones are merged, under the first one's tag."""
    flat = text.translate(SPACES)
    found = [Identifier(*match.span(), tag) for tag, pattern in patterns() for match in pattern.finditer(flat)]
    found += _entities(flat, model) if model else ()
    found += [Identifier(start, end, "NAME") for start, end in possible_names(text, known)]
    joined: list[Identifier] = []
    for each in sorted(found, key=lambda each: each.start):
        last = joined[-1] if joined else None
        if last and (each.start < last.end or (each.tag == last.tag and text[last.end : each.start] in ("", " ", "-"))):
            joined[-1] = last._replace(end=max(last.end, each.end))
        else:
            joined.append(each)
    return joined


def _entities(text: str, model: str) -> Iterator[Identifier]:
    for offset in range(0, len(text), _BLOCK):
        for entity in _pipeline(model)(text[offset : offset + _BLOCK + _OVERLAP]).ents:
            if tag := _ENTITY_TAGS.get(entity.label_):
                yield Identifier(offset + entity.start_char, offset + entity.end_char, tag)


@cache
def _pipeline(model: str) -> Any:
    try:
        return import_module("spacy").load(model)
    except ImportError:
        raise Unavailable("[deidentify] model needs an extra: pip install 'pharos[deidentify]'.") from None
    except OSError:
        raise Unavailable(f"The spaCy pipeline {model} ([deidentify] model) is not installed.") from None
