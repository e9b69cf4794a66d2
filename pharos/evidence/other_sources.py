"""What the other sources hold for a product's pairs, and whether they agree. Sources are compared, never pooled."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import pyarrow.compute as pc

from pharos.home import Home
from pharos.records.cases.names import tidy
from pharos.records.cases.selection import Selection
from pharos.records.figures import Reason
from pharos.records.signal import Level
from pharos.screen.unresolved import listings_of
from pharos.settings import Product
from pharos.settings.tiers import TierSettings
from pharos.statistics.disproportion import measures, shrunk_log_ratio
from pharos.store.dataset import Dataset

Key = TypeVar("Key", bound=Hashable)
Pair = tuple[Level, str]
Bearing = Literal["for", "against", "context"]

_VERDICTS: dict[Bearing, str] = {"for": "agrees", "against": "does not agree", "context": "is inconclusive"}
_BYSTANDER = ", but source {} lists another product's cases, and has this one only where it was given alongside"


class _Held(NamedTuple):
    source: str
    cases: int
    drug_cases: int

    @property
    def share(self) -> float:
        return self.cases / self.drug_cases if self.drug_cases else 0

    def reason(self, bearing: Bearing, detail: str, **figures: float | None) -> Reason:
        return Reason(
            code="other_source",
            bearing=bearing,
            text=f"Source {self.source} {_VERDICTS[bearing]}: {self.cases:,} of the product's {self.drug_cases:,} "
            f"cases there ({self.share:.1%}){detail}.",
            figures={**self._asdict(), "share": self.share, **figures},
        )


def across_sources(home: Home, source: str, product: Product, pairs: Mapping[Key, Pair]) -> dict[Key, list[Reason]]:
    """For each pair, a reason from each other source that has cases of the product."""
    reasons: dict[Key, list[Reason]] = {key: [] for key in pairs}
    others = [other.id for other in home.sources() if other.id != source and not other.unfinished] if pairs else []
    asked, tiers, here = list(pairs.values()), home.settings.tiers, None
    for dataset in map(home.dataset, others):
        there = _held(dataset, product, asked)
        if not there[0].drug_cases:
            continue
        total = dataset.total(dataset.everything, keep=True)
        if _is_bystander(dataset, product):
            found = [held.reason("context", _BYSTANDER.format(dataset.source.id)) for held in there]
        elif dataset.source.background and total - there[0].drug_cases >= tiers.min_background:
            margins = _counts(dataset, dataset.everything, asked)
            found = [_by_ratio(held, margin, total, tiers) for held, margin in zip(there, margins, strict=True)]
        elif _is_bystander(home.dataset(source), product):
            found = [held.reason("context", _BYSTANDER.format(source)) for held in there]
        else:
            here = here or _held(home.dataset(source), product, asked)
            found = [_by_share(held, own, tiers) for held, own in zip(there, here, strict=True)]
        coded = any(term.isdigit() for term in dataset.stored_terms)
        for (key, (_, name)), held, reason in zip(pairs.items(), there, found, strict=True):
            if reason.bearing != "for" and (coded or name.isdigit()):
                reason = held.reason("context", ", but some reactions are MedDRA codes, which need the dictionary")
            reasons[key].append(reason)
    return reasons


def _is_bystander(dataset: Dataset, product: Product) -> bool:
    """Whether the source is made of public listings, each of one product, and none of this one."""
    return not (dataset.source.background or dataset.source.own or any(listings_of(dataset, product)))


def _held(dataset: Dataset, product: Product, pairs: Sequence[Pair]) -> list[_Held]:
    drug = dataset.product(product)
    exposed = dataset.everything.where(drug)
    drug_cases = dataset.total(exposed) if drug.values else 0
    counts = _counts(dataset, exposed, pairs) if drug_cases else [0] * len(pairs)
    return [_Held(dataset.source.id, cases, drug_cases) for cases in counts]


def _counts(dataset: Dataset, selection: Selection, pairs: Sequence[Pair]) -> list[int]:
    names = [
        (level, dataset.vocabulary.preferred(tidy(name)) if level == "term" else tidy(name)) for level, name in pairs
    ]
    found: dict[Pair, int] = {}
    for level in {level for level, _ in pairs}:
        table = dataset.count_reactions(selection, level, keep=selection == dataset.everything)
        for row in table.filter(pc.field("reaction").isin([name for _, name in names])).to_pylist():
            found[level, row["reaction"]] = row["cases"]
    return [found.get(name, 0) for name in names]


def _by_ratio(held: _Held, reaction_cases: int, total: int, tiers: TierSettings) -> Reason:
    """It agrees if it shows an excess, and disagrees if it rules out one as large as a HIGH signal's."""
    found = {
        name: float(value[0])
        for name, value in measures([held.cases], [held.drug_cases], [reaction_cases], [total]).items()
    }
    prr, low, high = (found[name] if math.isfinite(found[name]) else None for name in ("prr", "prr_low", "prr_high"))
    bearing: Bearing = "context"
    if held.cases >= tiers.high_cases and found["prr_low"] > 1 and found["prr"] > tiers.monitoring_prr:
        bearing = "for"
    elif 2 ** found["ic975"] < tiers.high_prr:
        bearing = "against"
    detail = f", against {found['expected']:,.1f} expected"
    if prr and low and high:
        detail += f"; PRR {prr:,.1f} (95% CI {low:,.1f} to {high:,.1f})"
    return held.reason(bearing, detail, expected=found["expected"], prr=prr, prr_low=low, prr_high=high)


def _by_share(held: _Held, here: _Held, tiers: TierSettings) -> Reason:
    """It agrees if the reaction's share is at least half of what it is here, and disagrees if it is surely less."""
    *_, highest = shrunk_log_ratio(np.array([float(held.cases)]), np.array([here.share * held.drug_cases]))
    bearing: Bearing = "context"
    if held.cases >= tiers.high_cases and held.share >= here.share / 2:
        bearing = "for"
    elif highest[0] < -1:
        bearing = "against"
    return held.reason(bearing, f", against {here.share:.1%} in {here.source}. It has no background, so no ratio")
