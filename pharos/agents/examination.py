"""SENTINEL and ANALYST on one source: from its cases to weighed pairs and told cases, with nothing stored."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial

import numpy as np
import pyarrow as pa

from pharos.agents import detection, telling
from pharos.agents.analyst.findings import Finding, one_a_story
from pharos.agents.analyst.paging import Label
from pharos.agents.analyst.queue_figures import update_queue
from pharos.agents.analyst.signals import paged_cases, publish
from pharos.agents.renewal import Loaded, load
from pharos.agents.sentinel.arrivals import Arrivals
from pharos.agents.sentinel.calendar import day_date
from pharos.agents.sentinel.portfolio import FATAL, SERIOUS, Portfolio
from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.scan import View
from pharos.agents.sentinel.told import Paged, PagedCases
from pharos.common.progress import Progress, silent
from pharos.common.wording import counted, figure
from pharos.evidence.labels import listings
from pharos.home import Home
from pharos.records import finding as records
from pharos.records.evidence import Listedness
from pharos.records.figures import BASES, Rise
from pharos.records.run import Outcome, VolumeSpike
from pharos.records.signal import Signal, bulk
from pharos.records.source import Source
from pharos.records.told import Told
from pharos.records.watch import Watch
from pharos.store import questions


@dataclass(frozen=True)
class Examination:
    loaded: Loaded
    told: telling.Telling
    findings: list[records.Finding]
    touched: dict[str, set[str]] | None
    # Pairs with a new case.
    pairs: int
    spikes: list[VolumeSpike]

    def outcomes(self, home: Home, *, store: bool) -> list[Outcome]:
        dataset = copy(self.loaded.dataset)
        dataset.everything = self.loaded.selection
        found = publish(home, dataset, self.findings, spikes=self.spikes, store=store)
        unsaved = [] if store else [each.signal for each in found]
        return found + update_queue(home, dataset, self.touched, store=store, unsaved=unsaved)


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
        _paged(home, view, source.id) if not as_of else Paged.none(len(view.portfolio)),
        [name for name, each in told.products.items() if each.first_load],
        label_reader(home),
        as_of is not None,
    )
    spikes = _spikes(view, loaded, told, {finding.product for finding in findings if finding.pages})
    progress("SENTINEL", 1, 1)

    touched = {name: _touched(loaded.portfolio, each.arrivals) for name, each in told.products.items()}
    found = [_record(loaded, each) for each in findings]
    return Examination(loaded, told, found, None if everything else touched, sum(map(len, touched.values())), spikes)


def label_reader(home: Home) -> Label:
    @cache
    def label(product: str, terms: Sequence[str]) -> Listedness | None:
        return listings(home, home.settings.product(product), {terms: terms}).get(terms)

    return label


def _paged(home: Home, view: View, source: str) -> Paged:
    rows, pages = paged_cases(home, source), []
    for signal in home.records.scan(Signal, bulk(), paged=True):
        own = [row for row in rows if row.signal_id == signal.id]
        places = view.portfolio.places(pa.array([row.case_id for row in own], pa.string()))
        gravity, final = (
            np.where([row.fatal for row in own], FATAL, SERIOUS),
            view.is_final(Reaction(*signal.subject[1:])),
        )
        pages.append(PagedCases(places[places >= 0], gravity[places >= 0], final))
    return Paged.none(len(view.portfolio)).plus(pages)


def _findings(
    view: View, loaded: Loaded, paged: Paged, first_loads: Collection[str], label: Label, as_news: bool
) -> list[Finding]:
    lots = partial(detection.read_lots, loaded.portfolio, loaded.read)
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


def _touched(portfolio: Portfolio, tonight: Arrivals) -> set[str]:
    """The preferred terms of the cases that arrived, or are the product's for the first time."""
    found = portfolio.coded[tonight.rows[tonight.arrived | tonight.graver]].indices
    return {portfolio.reactions.all[n].name for n in set(found.tolist()) if n < portfolio.reactions.first_group}


def why_now(finding: Finding, portfolio: Portfolio) -> str:
    cases, deaths, window = len(finding.rows), int((portfolio.gravity[finding.rows] == FATAL).sum()), finding.window
    new = counted(cases, "new death" if deaths == cases else "new serious case")
    new += f" ({deaths:,} fatal)" * (0 < deaths < cases)
    since = day_date(finding.first_day)
    return f"{new} since {since}, where {figure(window.expected)} were expected from {BASES[window.basis]}."


def _record(loaded: Loaded, finding: Finding) -> records.Finding:
    portfolio, window, cutoff = loaded.portfolio, finding.window, loaded.calendar.cutoff
    fatal = (portfolio.gravity[finding.rows] == FATAL).tolist()
    cases, deaths, start = len(fatal), sum(fatal), day_date(min(finding.first_day, cutoff))
    chance = {name: getattr(window, name) for name in ("expected", "p_value", "basis", "beyond_chance")}
    return records.Finding(
        source=loaded.dataset.source.id,
        drug=finding.product,
        level=finding.reaction.level,
        reaction=finding.reaction.name,
        rise=Rise(start=start, end=day_date(min(window.end - 1, cutoff)), cases=cases, **chance),
        cases=dict(zip(portfolio.ids(finding.rows), fatal, strict=True)),
        deaths=deaths,
        terms=list(finding.terms),
        from_narratives=finding.from_narratives,
        why_now=why_now(finding, portfolio),
        pages=finding.pages,
        held_back=finding.held_back,
        co_suspects=list(finding.co_suspects),
        related=[each.name for each in finding.related],
    )
