"""One source at one run: what changed, what stands out, and then who is told."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import chain

import numpy as np
from pydantic import JsonValue

from pharos.agents.analyst.lookups import Lookups
from pharos.agents.analyst.notices import write_notice
from pharos.agents.analyst.queue_figures import update_queue
from pharos.agents.analyst.signals import paged_cases, publish
from pharos.agents.analyst.stories import Story
from pharos.agents.changes.reading import read_changes
from pharos.agents.changes.watching import names_of
from pharos.agents.detection import Detection, marked_terms
from pharos.agents.sentinel.calendar import QUARTER_DAYS, day_date
from pharos.agents.sentinel.subjects import ANY_REACTION, Reaction
from pharos.agents.sentinel.totals import Population, series_number
from pharos.common.wording import counted, nearest_names
from pharos.home import Home
from pharos.records.figures import Rise
from pharos.records.finding import Finding
from pharos.records.notice import Notice
from pharos.records.run import Outcome, Run, VolumeSpike
from pharos.records.signal import Signal, bulk, signal_id
from pharos.records.watch import Watch
from pharos.screen.unresolved import hidden_products
from pharos.store import questions


class Examination:
    """Making one reads the log and finds what stands out. The other steps store, unless `store` is false."""

    def __init__(
        self,
        home: Home,
        source: str,
        run: str,
        *,
        store: bool = True,
        as_of: date | None = None,
        unsaved: Iterable[Story] = (),
    ) -> None:
        """`as_of` takes the cases first received by then as if none had been told, and their last quarter as news.

        `unsaved` are the pages that a dry run has found in other sources.
        """
        self._home, self._run, self._store = home, run, store
        self.dataset = dataset = home.dataset(source)
        dataset.everything = replace(dataset.everything, until=as_of)
        seen = (None if as_of else home.records.get(Watch, source)) or Watch(id=source)
        marked = marked_terms(home.settings, dataset.vocabulary)
        self.changes = changes = read_changes(home, dataset, seen, marked, run)
        self.products = {key: names_of(product) for key, product in changes.watch.products.items()}

        lookups, (new, recent) = Lookups(home, dataset), changes.arrived
        detection = Detection(changes.tracker, changes.runs, home.settings, dataset.source.background, marked, lookups)
        self.findings: list[Finding] = []
        if dataset.source.cutoff:
            stories = chain(self._stories(), unsaved)
            self.findings = detection.looking_back(recent) if as_of else detection.all_findings(new, recent, stories)
        self.spikes: list[VolumeSpike] = []
        self.outcomes: list[Outcome] = []
        self.notice: Notice | None = None

    @property
    def first_loads(self) -> list[str]:
        """The products that no run had watched in this source."""
        return [key for key, each in self.changes.watch.products.items() if each.since == self.changes.runs.last]

    @property
    def new_stories(self) -> list[Story]:
        return [
            Story(
                signal_id(f.drug, f.level, f.reaction), f.source, f.drug, Reaction(f.level, f.reaction), f.rise, f.cases
            )
            for f in self.findings
            if f.pages
        ]

    def publish_pages(self) -> None:
        told = [each for each in self.findings if each.pages or each.wave]
        self.spikes = self._spikes(self._told_products)
        self.outcomes += publish(self._home, self.dataset, told, spikes=self.spikes, store=self._store)

    def publish_notice(self) -> None:
        news = self.changes.news
        self.notice = write_notice(self._home, self.dataset, news.table, news.baseline, self._run, store=self._store)

    def publish_the_rest(self) -> None:
        """The findings that wake nobody, the signals that open without one, and the queue's figures."""
        home, dataset, store = self._home, self.dataset, self._store
        self.spikes += self._spikes(self.products.keys() - self._told_products)
        self.spikes.sort(key=lambda spike: list(self.products).index(spike.drug))
        quiet = [each for each in self.findings if not (each.pages or each.wave)]
        self.outcomes += publish(home, dataset, quiet, spikes=self.spikes, store=store)
        touched = None if self.changes.everything or self.changes.news.baseline else self.changes.news.touched
        unsaved = () if store else [each.signal for each in self.outcomes]
        self.outcomes += update_queue(home, dataset, touched, store=store, unsaved=unsaved)

    def warnings(self) -> list[str]:
        """What makes the run's silence mean less than it seems to."""
        home, dataset, source = self._home, self.dataset, self.dataset.source
        if source.taken_back:
            return []
        hidden = hidden_products(dataset, home.settings.products)
        warnings, others = list(hidden.values()), [other.id for other in home.sources() if other.id != source.id]
        for name in (name for name, names in self.products.items() if not names.values and name not in hidden):
            # One listing holds one substance, so a product need only be in one of the sources.
            if not any(home.dataset(other).product(home.settings.product(name)).values for other in others):
                advice = nearest_names(dataset.drug_names.nearest(name))
                warnings.append(f"The product {name} matches no case in source {source.id}.{advice}")
        if too_long := self.changes.tracker.too_long:
            warnings.append(
                f"Source {source.id} has {counted(too_long, 'narrative')} too long to be read. "
                "`pharos narratives check` names the cases."
            )
        if source.cases and not source.cutoff:
            warnings.append(
                f"Source {source.id} has no dates. New grave cases are noticed, but no rise can be found in it."
            )
        return warnings + source.caveats

    def log(self, record: Run) -> None:
        """In the run's own record and in the audit log."""
        audit, source, news = self._home.audit, self.dataset.source, self.changes.news
        opened = [outcome.signal.id for outcome in self.outcomes if outcome.opened]
        paged = [outcome.signal.id for outcome in self.outcomes if outcome.page]
        noticed = sum(tally.cases for tally in self.notice.tallies) if self.notice else 0
        pairs, cutoff = sum(map(len, news.touched.values())), source.cutoff
        record.cutoffs[source.id] = cutoff
        record.pairs_weighed += pairs
        record.spikes += self.spikes
        record.baseline_products = sorted({*record.baseline_products, *(each.drug for each in news.baseline)})
        record.opened += opened
        record.paged += paged
        record.changed += sorted({outcome.signal.id for outcome in self.outcomes if outcome.changed} - set(opened))
        record.noticed += noticed
        scanned: JsonValue = {
            "run": record.id,
            "data_cut": source.data_cut,
            "position": source.position,
            "products": len(self.products),
            "pairs": pairs,
            "candidates": len(self.findings),
            "volume_spikes": len(self.spikes),
        }
        weighed: JsonValue = {
            "run": record.id,
            "weighed": len(self.outcomes),
            "opened": len(opened),
            "paged": len(paged),
            "noticed": noticed,
            "baselines": len(news.baseline),
        }
        audit.append(
            audit.event("SENTINEL", "source scanned", source.id, new=scanned, cutoff=cutoff),
            audit.event("ANALYST", "signals weighed", source.id, new=weighed, cutoff=cutoff),
        )

    def _stories(self) -> Iterator[Story]:
        """Every page of any source. They are read only if needed."""
        home, cases = self._home, defaultdict[tuple[str, str], dict[str, bool]](dict)
        sources = {source.id: source for source in home.sources()}
        for row in (row for source in sources for row in paged_cases(home, source)):
            cases[row.signal_id, row.page][row.case_id] = row.fatal
        ids = sorted({id for id, _ in cases})
        for signal in home.records.scan(Signal, [*bulk(), "deliveries", "history"], id=ids) if ids else ():
            for page in signal.pages:
                if own := cases.get((signal.id, page.key)):
                    # A page of an older PHAROS may not say which days it was about.
                    day = min(page.at.date(), sources[page.source].cutoff or date.max)
                    rise = page.rise or Rise(start=day, end=day, cases=len(own), expected=0, p_value=0)
                    yield Story(signal.id, page.source, signal.drug, Reaction(signal.level, signal.reaction), rise, own)

    @property
    def _told_products(self) -> set[str]:
        return {each.drug for each in self.findings if each.pages or each.wave}

    def _spikes(self, among: Collection[str]) -> list[VolumeSpike]:
        """The engine is asked about the products that page, and about those whose totals show a spike."""
        runs, settings, totals = self.changes.runs, self._home.settings.detection, self.changes.tracker.totals
        cutoff, paging = runs.calendar(runs.last).cutoff, {each.drug for each in self.findings if each.pages}
        since = min(int(runs.since[runs.last]), cutoff) if runs.last else cutoff - QUARTER_DAYS
        days, received = np.arange(since - settings.spike_days - settings.baseline_days, cutoff + 1), {}
        busy = {key: names for key, names in self.products.items() if key in among and key in self.changes.news.touched}
        for number, key in enumerate(runs.keys, 1):
            if key in busy and key not in paging:
                cases = totals.count(series_number(number, ANY_REACTION, Population.REPORTS), days, days + 1)
                received[key] = np.repeat(days, cases.astype(np.int64))
        return questions.volume_spikes(self.dataset, busy, day_date(since), day_date(cutoff), settings, received)
