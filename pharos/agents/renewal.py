"""Weighing pairs: what ANALYST needs for it is fetched here, from the store, the labels and the other sources."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa

from pharos.agents.analyst.decision import Occasion, decide
from pharos.agents.analyst.figures import Figures, share
from pharos.agents.analyst.pairs import Pair, ProductCases
from pharos.agents.analyst.reasons.co_drugs import co_drug_reasons, companions
from pharos.agents.analyst.weighing import Weighed, excess_of, four_counts, reading_of, tier_without_ratio
from pharos.agents.detection import read_facts, read_lots, rows_by_product
from pharos.agents.loading import load_background, load_portfolio, read_rows
from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import Calendar, Ints, day_date
from pharos.agents.sentinel.mentions import Mentions
from pharos.agents.sentinel.portfolio import SERIOUS, Portfolio
from pharos.agents.sentinel.reactions import Reaction
from pharos.evidence.labels import listings
from pharos.evidence.other_sources import across_sources
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.figures import Measures, Tier, Week
from pharos.records.run import Outcome, VolumeSpike
from pharos.records.signal import Level, Signal, condition_of
from pharos.records.source import Source
from pharos.screen.scores import score
from pharos.settings import Product
from pharos.store import questions
from pharos.store.dataset import Dataset

_COMPANIONS = 2
_CASES_AT_ONCE = 250_000


@dataclass(frozen=True)
class Loaded:
    """A source, with some products' cases in memory."""

    dataset: Dataset
    selection: Selection
    portfolio: Portfolio
    background: Background
    calendar: Calendar

    @property
    def cutoff(self) -> date:
        return day_date(self.calendar.cutoff)

    def read(self, rows: Ints, columns: Sequence[str]) -> pa.Table:
        return read_rows(self.dataset, self.portfolio, rows, columns)

    def product(self, name: str, min_background: int) -> ProductCases:
        others = self.background.total_cases - self.portfolio.complete[self.portfolio.rows[name]].sum()
        return ProductCases(
            name, self.portfolio, self.background, self.dataset.source.background and others >= min_background
        )

    def cases_of(self, product: ProductCases, reaction: Reaction) -> Ints:
        if reaction.level != "lot":
            return product.cases_of(self.portfolio.reactions.number.get(reaction))
        serious = product.rows[self.portfolio.gravity[product.rows] >= SERIOUS]
        lots = read_lots(self.portfolio, self.read, {product.name: serious}).get(product.name)
        return lots.cases(reaction.name.removeprefix("LOT ")) if lots else serious

    def pair(self, product: ProductCases, stored: Signal) -> Pair:
        reaction = Reaction(stored.level, stored.reaction)
        return Pair(product, reaction, self.cases_of(product, reaction), stored.opened_as, stored)

    def occasion(self, home: Home, spikes: Sequence[VolumeSpike] = ()) -> Occasion:
        source, by_drug = self.dataset.source, {spike.drug: spike for spike in spikes}
        return Occasion(source.id, source.data_cut, self.cutoff, home.clock(), by_drug, home.audit.event)


def load(
    home: Home, source: Source, products: Sequence[Product], as_of: date | None = None, *, narratives: bool
) -> tuple[Loaded, Mentions]:
    """A source without dates is taken as of today."""
    dataset, cutoff = home.dataset(source.id), min(filter(None, (source.cutoff, as_of)), default=home.clock().date())
    selection = replace(dataset.everything, until=as_of)
    portfolio, mentions = load_portfolio(
        dataset, selection, {p.key: dataset.product(p) for p in products}, narratives=narratives
    )
    background = load_background(dataset, selection, portfolio.reactions)
    return Loaded(dataset, selection, portfolio, background, Calendar(source.coverage, cutoff)), mentions


def renew(home: Home, source: Source, signals: Sequence[Signal]) -> list[Outcome]:
    """These stored signals on the source's present cases. Nothing is tested, so nothing pages."""
    drugs = dict.fromkeys(signal.drug for signal in signals)
    loaded, _ = load(home, source, [home.settings.product(drug) for drug in drugs], narratives=False)
    products = {drug: loaded.product(drug, home.settings.tiers.min_background) for drug in drugs}
    weighed, occasion = weigh(home, loaded, [loaded.pair(products[s.drug], s) for s in signals]), loaded.occasion(home)
    return [decide(each, each.pair.stored, occasion) for each in weighed]


def weigh(home: Home, loaded: Loaded, pairs: Sequence[Pair]) -> list[Weighed]:
    """In the order of their products, a few products at a time: their cases' facts take much room."""
    weighed, waiting, cases = list[Weighed](), list[Pair](), 0
    for product in dict.fromkeys(pair.product for pair in pairs):
        waiting += (own := [pair for pair in pairs if pair.product is product])
        cases += min(sum(len(pair.rows) for pair in own if pair.must_read), len(product.rows))
        if cases > _CASES_AT_ONCE:
            weighed += _weigh(home, loaded, waiting)
            waiting, cases = [], 0
    return weighed + _weigh(home, loaded, waiting)


def _weigh(home: Home, loaded: Loaded, pairs: Sequence[Pair]) -> list[Weighed]:
    if not pairs:
        return []
    dataset, portfolio, settings = loaded.dataset, loaded.portfolio, home.settings
    scores = dict(zip(pairs, score(dataset, settings, four_counts(pairs)).to_pylist(), strict=True))
    # Else what fitting the prior took is held to the end, where Python's own objects cannot use it.
    pa.default_memory_pool().release_unused()
    read = [pair for pair in pairs if pair.must_read]
    facts = read_facts(portfolio, rows_by_product((pair.product.name, pair.rows) for pair in read), loaded.read)
    alongside = {pair: companions(pair, facts[pair.product.name])[:_COMPANIONS] for pair in read}
    co_drugs = co_drug_reasons(dataset.count, loaded.selection, alongside) if dataset.source.background else {}
    excesses = {pair: excess_of(pair, loaded.calendar.cutoff) for pair in pairs}
    recent = _rows_of(portfolio, {pair: excesses[pair].case_ids for pair in read})

    def of_product(product: ProductCases, own: Sequence[Pair]) -> Iterator[Weighed]:
        figures, watched = (
            Figures(product, loaded.calendar, settings.tiers.min_background),
            settings.product(product.name),
        )
        named: dict[Pair, tuple[Level, str]] = {
            p: (level, p.reaction.name) for p in own if (level := p.reaction.level) == "term" or level == "group"
        }
        listed = listings(home, watched, {pair: pair.reported_terms for pair in named})
        elsewhere = across_sources(home, dataset.source.id, watched, named)
        for pair in own:
            row = scores[pair]
            found = Measures.model_validate(
                {name: row[name] for name in row if name.endswith("cases")} if pair.reaction.level == "lot" else row
            )
            subgroups, reading = figures.subgroups(pair, found), None
            if pair in alongside:
                more = [co_drugs[pair]] if pair in co_drugs else []
                reading = reading_of(pair, facts[product.name], recent[pair], subgroups, more)
            yield Weighed(
                pair=pair,
                measures=found,
                tier=tier_without_ratio(pair, excesses[pair], settings.tiers)
                if found.expected is None
                else Tier(row["tier"]),
                excess=excesses[pair],
                weekly=figures.weekly(pair, found),
                course=figures.course(pair),
                subgroups=subgroups,
                listing=listed.get(pair),
                reading=reading,
                other_sources=elsewhere.get(pair, []),
                co_drugs=[name for name, _ in alongside.get(pair, [])],
            )

    products = dict.fromkeys(pair.product for pair in pairs)
    weighed = [each for product in products for each in of_product(product, [p for p in pairs if p.product is product])]
    asked = partial(_asked, loaded, settings.tiers.min_background)
    return [asked(each) if each.pair.finding and each.pair.finding.pages else each for each in weighed]


def _rows_of(portfolio: Portfolio, ids: Mapping[Pair, list[str]]) -> dict[Pair, Ints]:
    rows = portfolio.places(pa.array([id for own in ids.values() for id in own], pa.string()))
    return dict(zip(ids, np.split(rows, np.cumsum([len(own) for own in ids.values()])), strict=False))


def _asked(loaded: Loaded, min_background: int, weighed: Weighed) -> Weighed:
    """A page's figures are the engine's answers to the questions that an analyst can put to it again."""
    pair, reading, dataset, until = weighed.pair, weighed.reading, loaded.dataset, loaded.selection.until
    assert reading
    names, condition = (
        loaded.portfolio.names[pair.product.name],
        condition_of(pair.reaction.level, pair.terms, reading.case_ids),
    )
    found = weighed.measures
    if pair.reaction.level != "lot":
        found = found.model_copy(
            update=questions.prr(dataset, names, condition, min_background, until).model_dump(exclude_unset=True)
        )
    weeks = questions.weekly(dataset, names, condition, weighed.weekly[0].week, loaded.cutoff) if weighed.weekly else []
    return replace(
        weighed,
        measures=found,
        weekly=[Week(each.week, each.cases, round(each.drug_cases * share(found), 4)) for each in weeks],
        reading=replace(reading, countries=questions.countries(dataset, names, condition, until)),
    )
