"""SENTINEL and ANALYST on one source: from its cases to weighed pairs and told cases, with nothing stored."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial

from pharos.agents import detection, telling
from pharos.agents.analyst.decision import Occasion, decide
from pharos.agents.analyst.findings import Finding, one_a_story
from pharos.agents.analyst.notices import marks_of
from pharos.agents.analyst.opening import openings
from pharos.agents.analyst.paging import Label
from pharos.agents.analyst.pairs import Pair, ProductCases
from pharos.agents.analyst.staleness import outdated
from pharos.agents.analyst.weighing import Weighed
from pharos.agents.renewal import Loaded, load, weigh
from pharos.agents.sentinel import ledger
from pharos.agents.sentinel.arrivals import Arrivals
from pharos.agents.sentinel.calendar import Mask, day_date
from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.scan import View
from pharos.common.progress import Progress, silent
from pharos.evidence.labels import listings
from pharos.home import Home
from pharos.records.evidence import Listedness
from pharos.records.run import Outcome, VolumeSpike
from pharos.records.signal import Signal, bulk
from pharos.records.source import Source
from pharos.records.told import Told
from pharos.records.watch import Watch
from pharos.store import questions

# What is not needed to tell which signals a night touches.
_UNREAD = (*bulk(but=["paged_cases"]), "deliveries", "history", "listing", "pages", "rise")


@dataclass(frozen=True)
class Examination:
    loaded: Loaded
    occasion: Occasion
    weighed: list[Weighed]
    told: telling.Telling
    findings: int
    # Pairs with a new case.
    pairs: int
    spikes: list[VolumeSpike]

    def outcomes(self) -> list[Outcome]:
        return [decide(each, each.pair.stored, self.occasion) for each in self.weighed]


def examine(
    home: Home,
    source: Source,
    seen: Watch | None,
    *,
    everything: bool,
    as_of: date | None = None,
    progress: Progress = silent,
) -> Examination:
    """`everything` weighs every pair again, and not only those that new cases touch.

    `as_of` takes the cases first received by then as if nothing had been told, and their last quarter as news.
    """
    settings = home.settings
    progress("SENTINEL", 0, 1)
    loaded, mentions = load(home, source, settings.products, as_of, narratives=True)
    told = telling.tell(home, loaded, seen, [] if as_of else list(home.records.scan(Told, source=source.id)))
    signals = [] if as_of else list(home.records.scan(Signal, _UNREAD, source=source.id))
    watched = {
        p.key: told.products[p.key].arrivals.watched(p.key, loaded.portfolio, p.launched) for p in settings.products
    }
    uncoded = mentions.uncoded(loaded.background)
    view = View(
        loaded.portfolio, watched, loaded.background, uncoded, loaded.calendar, source.background, settings.detection
    )
    findings = _findings(
        view,
        loaded,
        signals,
        [name for name, each in told.products.items() if each.first_load],
        label_reader(home),
        as_of is not None,
    )
    spikes = _spikes(view, loaded, told, {finding.product for finding in findings if finding.pages})
    progress("SENTINEL", 1, 1)

    progress("ANALYST", 0, 1)
    pairs, touched_pairs = list[Pair](), 0
    for watched_product in settings.products:
        name = watched_product.key
        product, own = loaded.product(name, settings.tiers.min_background), [s for s in signals if s.drug == name]
        touched = _touched(product, told.products[name].arrivals) | everything
        touched_pairs += int((touched & (product.counts > 0)).sum())
        stale = outdated(product, own, touched, len(signals), source.data_cut, settings.tiers)
        pairs += _pairs(home, loaded, view, product, [f for f in findings if f.product == name], own, stale, touched)
    weighed = weigh(home, loaded, _whole(home, pairs))
    progress("ANALYST", 1, 1)
    return Examination(loaded, loaded.occasion(home, spikes), weighed, told, len(findings), touched_pairs, spikes)


def label_reader(home: Home) -> Label:
    @cache
    def label(product: str, terms: Sequence[str]) -> Listedness | None:
        return listings(home, home.settings.product(product), {terms: terms}).get(terms)

    return label


def _findings(
    view: View, loaded: Loaded, signals: Sequence[Signal], first_loads: Collection[str], label: Label, as_news: bool
) -> list[Finding]:
    paged, lots = ledger.paged_cases(view, signals), partial(detection.read_lots, loaded.portfolio, loaded.read)
    found = detection.detect(view, paged, loaded.read, lots, label)
    quiet = detection.asides(view, paged, loaded.read, label)
    if first_loads:
        earlier = detection.detect(detection.looking_back(view, first_loads), paged, loaded.read, lots, label)
        if as_news:
            return earlier
        quiet += [replace(each, pages=False) for each in earlier if each.product in first_loads]
    return one_a_story(found, quiet)


def _spikes(view: View, loaded: Loaded, told: telling.Telling, paging: Collection[str]) -> list[VolumeSpike]:
    """The engine is asked about the products that page, and about those whose cases in memory show a spike."""
    portfolio, night = loaded.portfolio, told.night
    busy = {name: portfolio.names[name] for name, each in told.products.items() if each.arrivals.arrived.any()}
    received = {name: portfolio.received[view.products[name].rows] for name in busy if name not in paging}
    since = (
        min(night.since, night.now.cutoff) if night.before.covers_any else night.now.cutoff - detection.LOOK_BACK_DAYS
    )
    return questions.volume_spikes(loaded.dataset, busy, day_date(since), loaded.cutoff, view.settings, received)


def _touched(product: ProductCases, tonight: Arrivals) -> Mask:
    """By reaction: a case of it arrived, or is the product's for the first time."""
    new = tonight.arrived | tonight.graver
    return product.sums(new[product.portfolio.complete[tonight.rows]]) > 0


def _pairs(
    home: Home,
    loaded: Loaded,
    view: View,
    product: ProductCases,
    findings: Sequence[Finding],
    signals: Sequence[Signal],
    stale: Collection[Reaction],
    touched: Mask,
) -> Iterator[Pair]:
    """Those of one product that have a finding, that open tonight, or whose signal is out of date."""
    reactions = product.portfolio.reactions
    stored = {Reaction(signal.level, signal.reaction): signal for signal in signals}
    found = {finding.reaction: finding for finding in sorted(findings, key=lambda finding: finding.pages)}
    is_open = {reaction: not signal.state.ended for reaction, signal in stored.items()} | dict.fromkeys(found, True)
    taken = {reactions.number[reaction]: state for reaction, state in is_open.items() if reaction in reactions.number}
    marks = marks_of(home.settings.product(product.name), reactions.vocabulary)
    repeated = {name: reaction for reaction, signal in stored.items() for name in signal.related if is_open[reaction]}
    repeated |= {other.name: finding.reaction for finding in findings for other in finding.related}
    opening = openings(product, touched, marks, taken, repeated, home.settings.tiers)
    opened = {reactions.all[n]: why for n, why in opening.opened.items()}
    narrated = view.uncoded[product.rows].T.tocsr()
    for reaction in sorted({*found, *opened, *stale}):
        number, finding, signal = reactions.number.get(reaction), found.get(reaction), stored.get(reaction)
        related = [reactions.all[n] for n in opening.absorbed.get(number, ())] if number is not None else []
        yield Pair(
            product,
            reaction,
            loaded.cases_of(product, reaction),
            signal.opened_as if signal else opened.get(reaction, "rising"),
            signal,
            finding,
            [each.name for each in (*related, *(finding.related if finding else ()))],
            None if number is None else product.rows[narrated.indices[slice(*narrated.indptr[number : number + 2])]],
        )


def _whole(home: Home, pairs: Sequence[Pair]) -> list[Pair]:
    """With their signals read in full, so that they can be stored again."""
    ids = [pair.stored.id for pair in pairs if pair.stored]
    whole: Mapping[str, Signal] = {s.id: s for s in home.records.scan(Signal, id=ids)} if ids else {}
    return [replace(pair, stored=whole[pair.stored.id]) if pair.stored else pair for pair in pairs]
