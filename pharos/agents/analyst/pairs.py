"""A product and a reaction, with the cases that they share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pharos.agents.analyst.findings import Finding
from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.agents.sentinel.portfolio import Portfolio
from pharos.agents.sentinel.reactions import Reaction
from pharos.common.countries import fold_eu
from pharos.records.signal import OpenedAs, Signal
from pharos.statistics.arrays import Floats


@dataclass(frozen=True, eq=False)
class ProductCases:
    """One product's complete cases, newest first, as `screen` counts them."""

    name: str
    portfolio: Portfolio
    background: Background
    # Whether there are enough cases of other products for a ratio.
    rated: bool

    @cached_property
    def rows(self) -> Ints:
        live = self.portfolio.rows[self.name]
        return live[self.portfolio.complete[live]]

    @cached_property
    def by_reaction(self) -> csr_array:
        """Reactions by its cases."""
        return csr_array(self.portfolio.coded[self.rows].T)

    @cached_property
    def counts(self) -> Ints:
        return np.asarray(np.diff(self.by_reaction.indptr), np.int64)

    @cached_property
    def countries(self) -> Counter[str]:
        return countries(self.portfolio, self.rows)

    def sums(self, values: Mask | Floats) -> Floats:
        """By reaction. `values` go by its cases."""
        return np.asarray(self.by_reaction @ values.astype(np.float64))

    def cases_of(self, number: int | None) -> Ints:
        start, end = (0, 0) if number is None else self.by_reaction.indptr[number : number + 2]
        return np.asarray(self.rows[self.by_reaction.indices[start:end]])


def countries(portfolio: Portfolio, rows: Ints) -> Counter[str]:
    """FAERS now codes the EU's members as one, so they are one in all of its years."""
    found: Counter[str] = Counter()
    for country, cases in Counter(filter(None, portfolio.values("country", rows))).items():
        found[fold_eu(country)] += cases
    return found


@dataclass(frozen=True, eq=False)
class Pair:
    product: ProductCases
    reaction: Reaction
    rows: Ints
    opens_as: OpenedAs
    stored: Signal | None = None
    # Tonight's excess, if it has one.
    finding: Finding | None = None
    # The other names under which its cases stand out.
    related: Sequence[str] = ()
    # The cases that only a narrative puts here. None where narratives were not read.
    narrated: Ints | None = None

    @cached_property
    def number(self) -> int | None:
        """None for a lot, and for a reaction that no case, or no group, has any more."""
        return self.product.portfolio.reactions.number.get(self.reaction)

    @cached_property
    def digest(self) -> str:
        return self.product.portfolio.digest(self.rows)

    @cached_property
    def terms(self) -> list[str]:
        """The stored terms that count towards it. A series without a reaction has those that its pages named."""
        reactions = self.product.portfolio.reactions
        if self.number is not None and self.number != reactions.deaths:
            return sorted(reactions.stored_terms[self.number])
        if self.reaction.level in ("deaths", "lot") and self.finding:
            return list(self.finding.terms)
        return (self.stored.terms if self.stored else []) or [self.reaction.name] * (self.reaction.level == "term")

    @property
    def reported_terms(self) -> list[str]:
        """Those of its preferred terms that the product's cases have."""
        reactions = self.product.portfolio.reactions
        if self.reaction.level != "group" or self.number is None:
            return self.terms
        held = reactions.holds[[self.number]].indices
        return [reactions.all[n].name for n in held[self.product.counts[held] > 0]] or self.terms

    @property
    def must_read(self) -> bool:
        """Whether its cases need reading, or what was found in them last time still holds."""
        return not self.stored or self.finding is not None or self.stored.case_digest != self.digest
