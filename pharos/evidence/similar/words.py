"""The words of a reaction that say something of it, and BM25 over them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from pharos.evidence.text.words import WORD
from pharos.statistics.arrays import Floats

# These qualify a reaction of any organ.
_GENERIC = re.compile(
    r"abnormal|acute|and|blood|chronic|decreased|disease|disorder|drug|due|failure|for|in|increased|injury|loss|of|or"
    r"|other|reaction|reduced|severe|sudden|syndrome|test|the|to|with"
)
_K1, _B = 1.2, 0.75


def words(text: str) -> list[str]:
    found = WORD.findall(text.lower())
    return [word for word in found if not _GENERIC.fullmatch(word)] or found


class Bm25:
    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._size = len(documents)
        mean_length = sum(map(len, documents)) / max(self._size, 1)
        weights: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for row, document in enumerate(documents):
            for token, count in Counter(document).items():
                weights[token][row] = count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * len(document) / mean_length))
        self._postings = {
            token: (np.array(list(rows)), np.array(list(rows.values())) * self._rarity(len(rows)))
            for token, rows in weights.items()
        }

    def scores(self, query: Iterable[str]) -> Floats:
        scores = np.zeros(self._size)
        for token, count in Counter(query).items():
            if token in self._postings:
                rows, weights = self._postings[token]
                scores[rows] += weights * count
        return scores

    def _rarity(self, documents: int) -> float:
        return math.log(1 + (self._size - documents + 0.5) / (documents + 0.5))
