"""How many cases have each drug, term, age, country and date, from which an agreement gets its weight."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pharos.common.arrays import Ints, factorized
from pharos.duplicates.fingerprints import Hashes, column, event_day, items, key, whole_age
from pharos.statistics.arrays import Floats

MONTH = 30
# A small store is read as if it also held this many cases that share nothing with it.
_UNSEEN_CASES = 1000


@dataclass(frozen=True)
class ValueCounts:
    """`values` is sorted."""

    values: Hashes
    cases: Ints

    @classmethod
    def of(cls, values: NDArray[Any]) -> "ValueCounts":
        distinct, cases = np.unique(values.astype(np.uint64), return_counts=True)
        return cls(distinct, cases)

    @classmethod
    def total(cls, parts: Iterable["ValueCounts"]) -> "ValueCounts":
        every = [cls(np.empty(0, np.uint64), np.empty(0, np.int64)), *parts]
        values, places = np.unique(np.concatenate([part.values for part in every]), return_inverse=True)
        cases = np.bincount(places, np.concatenate([part.cases for part in every])).astype(np.int64)
        return cls(values[cases != 0], cases[cases != 0])

    def __neg__(self) -> "ValueCounts":
        return ValueCounts(self.values, -self.cases)

    def __getitem__(self, values: Hashes) -> Ints:
        return looked_up(self.values, self.cases, values, np.zeros(len(values), np.int64))


def counted(prints: pa.Table) -> dict[str, ValueCounts]:
    """What these cases add to the `Frequencies`."""
    brands = np.asarray(items(prints["brands"])[1], np.uint64)
    features = {
        "drugs": np.asarray(items(prints["drugs"])[1]),
        "terms": np.asarray(items(prints["terms"])[1]),
        "years": whole_age(prints),
        "country": column(prints, "country"),
        "event": event_day(prints),
        "start": column(prints, "start"),
        "month": column(prints, "received") // MONTH,
    }
    values = np.concatenate([key(kind, each) for kind, each in features.items()])
    return {"values": ValueCounts.of(values), "brands": ValueCounts.of(brands)}


@dataclass(frozen=True)
class Frequencies:
    cases: int
    values: ValueCounts
    brands: ValueCounts

    @property
    def prior_bits(self) -> float:
        """It takes this much evidence to single out one case."""
        return float(np.log2(self.cases + _UNSEEN_CASES))

    def bits(self, kind: str, values: NDArray[Any]) -> Floats:
        """The weight of agreeing on each value: 1 if half of all cases have it, 10 if one in a thousand has."""
        distinct, places = factorized(values)
        return np.asarray(self.prior_bits - np.log2(self.values[key(kind, distinct)] + 1))[places]

    def ingredients(self, drugs: NDArray[Any]) -> Hashes:
        """A brand becomes the ingredient with which it is most often reported, in any source."""
        distinct, places = factorized(drugs.astype(np.uint64))
        return looked_up(*self._ingredients, distinct, distinct)[places]

    @cached_property
    def _ingredients(self) -> tuple[Hashes, Hashes]:
        names, ingredients = self.brands.values >> np.uint64(32), self.brands.values & np.uint64(0xFFFFFFFF)
        # A name that comes without any ingredient says nothing, and one that is another name's ingredient stays.
        stated = (names != ingredients) & ~np.isin(names, ingredients[names != ingredients])
        order = np.flatnonzero(stated)[np.lexsort((-self.brands.cases[stated], names[stated]))]
        distinct, first = np.unique(names[order], return_index=True)
        return distinct, ingredients[order][first]


def looked_up(keys: Hashes, values: NDArray[Any], wanted: Hashes, otherwise: NDArray[Any]) -> NDArray[Any]:
    """The value of each wanted key, among sorted `keys`."""
    if not len(keys):
        return otherwise
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], otherwise)
