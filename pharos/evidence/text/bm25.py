"""Ranking documents by the words of a query, with BM25."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from pharos.statistics.arrays import Floats

_K1, _B = 1.2, 0.75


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
