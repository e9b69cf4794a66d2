"""Which pairs are worth weighing, and their measures."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.background import Reaction
from pharos.agents.sentinel.portfolio import ProductCases
from pharos.agents.sentinel.scan import Candidates
from pharos.records.figures import Measures, Tier
from pharos.records.signal import Signal
from pharos.screen.scores import score
from pharos.settings import Settings
from pharos.statistics.disproportion import measures
from pharos.statistics.tiers import tier_ranks
from pharos.store.dataset import Dataset


def pairs_of(candidates: Candidates, stored: Sequence[Signal], dataset: Dataset, settings: Settings) -> list[Pair]:
    """Those that are rising, serious and standing out, designated events, and those that are signals already."""
    product, background = candidates.cases, candidates.cases.background
    designated = (background.number.get(Reaction("term", name)) for name in dataset.vocabulary.designated)
    numbers = {*candidates.rises, *(n for n in designated if n is not None and product.counts[n])}
    if has_ratios(product, dataset, settings):
        numbers.update(_standing(product, settings))
    signals = {Reaction(signal.level, signal.reaction): signal for signal in stored}
    pairs = []
    for reaction in sorted({background.reactions[n] for n in numbers} | signals.keys()):
        number = background.number.get(reaction)
        seen = None if number is None else candidates.rises.get(number)
        pairs.append(Pair(product, reaction, number, signals.get(reaction), seen))
    return pairs


def has_ratios(product: ProductCases, dataset: Dataset, settings: Settings) -> bool:
    return dataset.source.background and product.background.total_cases - len(product) >= settings.tiers.min_background


def measure(pairs: Sequence[Pair], dataset: Dataset, settings: Settings) -> dict[Pair, tuple[Measures, Tier]]:
    """Through the same code as `screen`, so that the two always agree."""
    if not pairs:
        return {}
    background = pairs[0].product.background
    counts = {
        "drug": [pair.product.name for pair in pairs],
        "cases": [len(pair.rows) for pair in pairs],
        "drug_cases": [len(pair.product) for pair in pairs],
        "reaction_cases": [0 if pair.number is None else int(background.cases[pair.number]) for pair in pairs],
        "total_cases": [background.total_cases] * len(pairs),
    }
    rows = score(dataset, settings, pa.table(counts)).to_pylist()
    return {pair: (Measures.model_validate(row), Tier(row["tier"])) for pair, row in zip(pairs, rows, strict=True)}


def _standing(product: ProductCases, settings: Settings) -> list[int]:
    """At least HIGH, with IC025 above 0, and serious in half of its cases or more."""
    serious = product.by_reaction @ product.serious.astype(np.int64)
    numbers = np.flatnonzero((product.counts >= settings.tiers.high_cases) & (2 * serious >= product.counts))
    cases, background = product.counts[numbers], product.background
    found = measures(
        cases, np.full_like(cases, len(product)), background.cases[numbers], np.full_like(cases, background.total_cases)
    )
    strong = (tier_ranks(found["prr"], cases, settings.tiers) >= Tier.HIGH.rank) & (found["ic025"] > 0)
    return list(numbers[strong].tolist())
