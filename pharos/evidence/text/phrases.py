"""Finding known names in text, whatever their spelling and word order: `Vision blurred` is in "blurring of vision"."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pharos.evidence.text.words import WORD, stem, stems

Bag = tuple[str, ...]
"""A phrase's stems, sorted."""

_FILLERS = frozenset(stems("of in the at level count"))
# What may stand between two words of one phrase.
_JOINT = re.compile(r"\s{0,12}|\s?[-‐‑–]\s?|['’]\s")


class Occurrence(NamedTuple):
    start: int
    end: int
    names: tuple[str, ...]


def bag(phrase: str) -> Bag:
    return tuple(sorted(word for word in stems(phrase) if word not in _FILLERS))


@cache
def common_wordings() -> list[list[str]]:
    lines = Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines()
    return [line.split("; ") for line in lines if not line.startswith("#")]


@cache
def _wordings_by_bag() -> dict[Bag, list[str]]:
    return {bag(wording): line for line in common_wordings() for wording in line}


def wordings(term: str) -> list[str]:
    """A reaction's term, and then the other ways in which prose says it."""
    key = bag(term)
    others = [wording for wording in _wordings_by_bag().get(key, ()) if bag(wording) != key]
    if measured := re.fullmatch(r"blood ((?!pressure|count).+ (?:in|de)creased)", term, re.IGNORECASE):
        others += [measured[1], f"serum {measured[1]}"]
    return [term, *others]


class Phrases:
    """A dictionary to search text with. Each entry is a wording, and the name that it stands for."""

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        self._names: dict[Bag, tuple[str, ...]] = {}
        for wording, name in entries:
            key = bag(wording)
            if key and name not in self._names.get(key, ()):
                self._names[key] = (*self._names.get(key, ()), name)
        self._words = {word for key in self._names for word in key}
        self._longest = max(map(len, self._names), default=0)

    def every(self, text: str) -> Iterator[Occurrence]:
        """All occurrences, including those inside another."""
        run: list[tuple[str, int]] = []
        last_end = 0
        for word in WORD.finditer(text):
            root = stem(word[0])
            if run and not _JOINT.fullmatch(text, last_end, word.start()):
                run = []
            last_end = word.end()
            if root in self._words:
                run = [*run, (root, word.start())][-self._longest :]
                for first, (_, start) in enumerate(run):
                    if names := self._names.get(tuple(sorted(each for each, _ in run[first:]))):
                        yield Occurrence(start, last_end, names)
            elif root not in _FILLERS:
                run = []

    def longest(self, text: str) -> list[Occurrence]:
        """Occurrences that do not overlap: from the left, each as long as it can be."""
        kept: list[Occurrence] = []
        for found in sorted(self.every(text), key=lambda found: (found.start, -found.end)):
            if not kept or found.start >= kept[-1].end:
                kept.append(found)
        return kept
