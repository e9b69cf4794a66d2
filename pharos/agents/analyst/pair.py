"""A product and a reaction, while ANALYST weighs them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pharos.agents.sentinel.background import Reaction
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.portfolio import ProductCases
from pharos.agents.sentinel.rise import Look
from pharos.agents.sentinel.series import RarerParts
from pharos.records.evidence import Listedness
from pharos.records.signal import Signal


@dataclass(eq=False)
class Pair:
    product: ProductCases
    reaction: Reaction
    # None for the signal of a reaction that no case, or no group, has any more.
    number: int | None
    stored: Signal | None = None
    # The rise as SENTINEL saw it; among the cases that nothing explains; and among the serious ones of those.
    seen: Look | None = None
    rise: Look | None = None
    serious_rise: Look | None = None
    # Set when it is a group's rarer terms that rise, and not the group as a whole.
    part: RarerParts | None = None
    rise_prr: float | None = None
    # The rows that each explanation takes out.
    explained: dict[str, Ints] = field(default_factory=dict)
    listing: Listedness | None = None
    held_back: str | None = None
    # The pair that leads its story, if another does, and the pairs that it leads.
    lead: "Pair | None" = None
    related: list["Pair"] = field(default_factory=list)

    @cached_property
    def rows(self) -> Ints:
        return np.empty(0, np.int64) if self.number is None else self.product.rows(self.number)

    @cached_property
    def digest(self) -> str:
        return self.product.digest(self.rows)

    @property
    def terms(self) -> tuple[str, ...]:
        """The stored terms that count towards it."""
        if self.number is None:
            return tuple(self.stored.terms) if self.stored else ()
        return self.product.background.terms[self.number]

    @property
    def reported_terms(self) -> list[str]:
        """Those of its terms that the product's cases have."""
        return [term for term in self.terms if term in self.product.terms] or list(self.terms)

    @property
    def unexplained(self) -> Ints:
        return np.setdiff1d(self.rows, np.concatenate([self.rows[:0], *self.explained.values()]))

    @property
    def look(self) -> Look | None:
        """The rise to show: the one that would page, else the strongest that there is."""
        return self.serious_rise if self.risen else self.rise or self.serious_rise or self.seen

    @property
    def risen(self) -> bool:
        return self.serious_rise is not None and self.serious_rise.doubt <= 1

    @property
    def news(self) -> bool:
        return self.risen and not self.held_back

    @property
    def must_read(self) -> bool:
        """Whether its cases need reading, or what was found in them last time still holds."""
        return not self.stored or bool(self.seen or self.stored.rise) or self.stored.case_digest != self.digest

    def tested(self, rows: Ints) -> Ints:
        return np.intersect1d(rows, self.part.cases.indices) if self.part else rows

    def recent(self, rows: Ints) -> Ints:
        """Those of the rows that lie in the rise; all of them if there is none."""
        return self.tested(rows[self.look.holds(self.product.week[rows])]) if self.look else rows
