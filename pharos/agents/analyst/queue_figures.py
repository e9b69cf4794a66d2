"""The figures that a run publishes for the queue and for Kibana, and the signals that open without a rise."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst import details, reading
from pharos.agents.analyst.counts import Counts, rows_holding
from pharos.agents.analyst.opening import OPENING_COLUMNS, Grave, Opener, Opening, subjects_of
from pharos.agents.analyst.priority import SAMPLE, score_cases
from pharos.agents.analyst.storing import set_published, store_signals
from pharos.agents.analyst.weighing import weigh
from pharos.agents.sentinel.grave import grave_reactions
from pharos.evidence.labels import listings
from pharos.home import Home
from pharos.records.base import Record
from pharos.records.figures import Measures
from pharos.records.review import State
from pharos.records.run import Outcome
from pharos.records.signal import Figures, OpenedAs, Signal, SignalLevel, Subject, all_but, condition_of, figures_only
from pharos.review.changes import find_signals, new_signal
from pharos.review.renaming import removed_products
from pharos.screen.priors import refit_prior
from pharos.screen.scores import score
from pharos.statistics.ebgm import Prior
from pharos.statistics.prior import FitFailed
from pharos.store.dataset import Dataset

# Guesses. Below this size of source, or above this many touched pairs, publishing every signal adds little to a run.
_SMALL_SOURCE = 100_000
_MANY_PAIRS = 10_000
_FEW_LARGE = 20


def update_queue(
    home: Home,
    dataset: Dataset,
    touched: Mapping[str, Collection[str]] | None,
    *,
    store: bool = True,
    unsaved: Sequence[Signal] = (),
) -> list[Outcome]:
    """Open the signals that need no rise, and publish the figures of those whose cases changed.

    `touched` has each product's preferred terms whose cases changed, or is None for everything. Without `store`,
    the `unsaved` signals of `publish` are updated in place.
    """
    source, until = SourceFigures(home, dataset), dataset.everything.until
    if store:
        refit_prior(home.records, dataset, home.settings.statistics)
    wanted = None if touched is None else source.counts.touched_by(touched)
    everything = wanted is None or len(wanted) > _MANY_PAIRS or dataset.source.cases < _SMALL_SOURCE
    stored: Iterable[Signal] = ()
    if not until:
        stored = home.records.scan(Signal) if everything else _touched(home, wanted or ())
    removed = removed_products(home)
    signals = {each.subject: each for each in (*stored, *unsaved) if not removed(each)}
    opening = _opening(home, source, wanted, signals, complete=everything or bool(until))
    signals |= find_signals(
        home, [each for each in opening.absorbed if each not in signals and each not in opening.opened]
    )
    subjects = [*signals, *opening.opened]

    def must_read(published: Figures, fresh: Figures) -> bool:
        mine = published.source == dataset.source.id
        return (mine and touched is None) or (everything and published.measures.cases != fresh.measures.cases)

    sources = [source, *(SourceFigures(home, each, until) for each in _other_sources(home, dataset))]
    counted = [(each, each.figures(subjects, signals, must_read, lots=everything)) for each in sources]

    def change(subject: Subject, signal: Signal | None, id: str) -> Outcome:
        opened, signal = signal is None, signal or new_signal(home, subject, opening.opened[subject], id)
        signal.related = sorted({*signal.related, *opening.absorbed.get(subject, ())} - {signal.reaction})
        fresh = [(figures[subject], each.grave) for each, figures in counted if subject in figures]
        return set_published(home, signal, fresh, opened=opened)

    outcomes = store_signals(home, dataset.source.id, subjects, signals, change, store=store)
    return [each for each in outcomes if not any(each.signal is signal for signal in unsaved)]


def publish_figures(home: Home, signal: Signal) -> None:
    """For a signal that a person has raised, so that the queue need not wait for a run."""
    subject, sources = signal.subject, [SourceFigures(home, each) for each in _other_sources(home, None)]
    fresh = [(each.figures([subject], {subject: signal}, lambda *_: True)[subject], each.grave) for each in sources]
    if fresh and not removed_products(home)(signal):
        store_signals(
            home, "", [subject], {subject: signal}, lambda _, now, __: set_published(home, now or signal, fresh)
        )


@dataclass
class SourceFigures:
    """Signals' counts and ratios in one source."""

    home: Home
    dataset: Dataset
    until: date | None = None

    def __post_init__(self) -> None:
        self.until = self.until or self.dataset.everything.until
        self.cutoff = reading.cutoff_of(self.home, self.dataset, self.until)

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.dataset, self.home.settings.products, self.cutoff, self.until)

    @cached_property
    def grave(self) -> Grave:
        return grave_reactions(self.dataset)

    def figures(
        self,
        subjects: Collection[Subject],
        stored: Mapping[Subject, Signal],
        must_read: Callable[[Figures, Figures], bool],
        *,
        lots: bool = True,
        ebgm: bool = True,
    ) -> dict[Subject, Figures]:
        """Not yet rated. What was read from the cases and the label is kept, unless `must_read(published, fresh)`.

        No total has lots, so counting one takes a reading of all the product's serious cases.
        """
        settings, paired = self.home.settings, [each for each in subjects if each.level != "lot"]
        watched = {product.key for product in settings.products}
        unwatched = [settings.product(drug) for drug in sorted({each.drug for each in paired} - watched)]
        found = {each: self._lot(each, stored.get(each)) for each in subjects if lots and each.level == "lot"}
        for counts in (self.counts, *([Counts(self.dataset, unwatched, self.cutoff, self.until)] if unwatched else [])):
            fresh = self._counted(counts, [each for each in paired if each.drug in counts.names], ebgm)
            unread = {}
            for subject, figures in fresh.items():
                old = stored[subject].figures_in(figures.source) if subject in stored else None
                if old and old.case_points is not None and old.measures.cases and not must_read(old, figures):
                    figures.listing = old.listing
                    figures.own_share, figures.case_points = old.own_share, old.case_points
                elif figures.measures.drug_cases and (figures.measures.cases or not old or must_read(old, figures)):
                    unread[subject] = figures
                elif old:
                    figures.listing = old.listing
            self._read_labels(unread)
            self._read_cases(counts, {subject: each for subject, each in unread.items() if each.measures.cases})
            found |= fresh
        return found

    def _counted(self, counts: Counts, subjects: Collection[Subject], ebgm: bool) -> dict[Subject, Figures]:
        if not subjects:
            return {}
        source, weeks, terms = self.dataset.source, counts.last_weeks(subjects), counts.reported_terms(subjects)
        scored = score(self.dataset, self.home.settings, counts.pairs(subjects), prior=None if ebgm else _no_prior)
        about: dict[str, object] = {"data_cut": source.data_cut, "position": source.position}
        about |= {"cutoff": self.cutoff, "dated": source.cutoff is not None}
        return {
            subject: Figures.model_validate(
                {name: row[name] for name in ("source", "serious_cases", "deaths")}
                | {"measures": Measures.model_validate(row), "terms": terms[subject], "last_weeks": weeks[subject]}
                | about
            )
            for subject, row in zip(subjects_of(scored), scored.to_pylist(), strict=True)
        }

    def _read_labels(self, signals: Mapping[Subject, Figures]) -> None:
        for drug in {each.drug for each in signals}:
            terms = {each: figures.terms for each, figures in signals.items() if each.drug == drug and figures.terms}
            for subject, listing in listings(self.home, self.home.settings.product(drug), terms).items():
                signals[subject].listing = listing

    def _read_cases(self, counts: Counts, signals: Mapping[Subject, Figures]) -> None:
        dataset = self.dataset
        terms = {each: reading.stored_terms(dataset, each.level, each.reaction) for each in signals}
        large = [each for each, figures in signals.items() if figures.measures.cases > SAMPLE]
        # Their newest cases cost a question each. With many, it is cheaper to list all of their products' cases.
        alone = {each for each in signals if each.level == "deaths"}.union(large if len(large) <= _FEW_LARGE else ())
        for each in alone:
            names = counts.names[each.drug]
            own = counts.selection.where(names, condition_of(each.level, terms[each], ()))
            newest = details.details_of(dataset.find(own, details.COLUMNS, SAMPLE), names, dataset.source)
            score_cases(signals[each], newest, terms[each], dataset.vocabulary)
        for some in counts.cases(signals.keys() - alone, ["case_id", "terms"]):
            ids: dict[Subject, list[str]] = {}
            for drug, cases in some.items():
                rows = rows_holding(cases["terms"], {s: terms[s] for s in signals if s.drug == drug and s not in alone})
                ids |= {each: cases["case_id"].take(own[:SAMPLE]).to_pylist() for each, own in rows.items()}
            cases = dataset.cases(list(set(chain(*ids.values()))), details.COLUMNS)
            for drug in some:
                subjects = [each for each in ids if each.drug == drug]
                own_ids = pa.array(set(chain(*(ids[each] for each in subjects))), pa.string())
                own_cases = cases.filter(pc.field("case_id").isin(own_ids))
                read = details.details_of(own_cases, counts.names[drug], dataset.source)
                by_id = {case.case_id: case for case in read}
                for each in subjects:
                    newest = [by_id[id] for id in ids[each] if id in by_id]
                    score_cases(signals[each], newest, terms[each], dataset.vocabulary)

    def _lot(self, subject: Subject, stored: Signal | None) -> Figures:
        home, product = self.home, self.home.settings.product(subject.drug)
        read = reading.read(home, self.dataset, product, "lot", subject.reaction, self.counts.selection, paging=())
        return figures_only(weigh(home, stored or new_signal(home, subject, "rising"), product, read))


class _Outline(Record):
    """What it takes to tell whether a signal stands for another reaction."""

    kind = Signal.kind
    drug: str
    level: SignalLevel
    reaction: str
    state: State
    related: list[str]


def _no_prior() -> Prior:
    raise FitFailed("it is fitted after the pages are out")


def _touched(home: Home, subjects: Collection[Subject]) -> list[Signal]:
    """No run watches the product of some raised signals, so those are always among them."""
    return [*find_signals(home, subjects).values(), *home.records.scan(Signal, opened_as="raised")]


def _other_sources(home: Home, dataset: Dataset | None) -> list[Dataset]:
    own = dataset.source.id if dataset else None
    return [home.dataset(each.id) for each in home.sources() if each.id != own and not each.unfinished]


def _opening(
    home: Home,
    source: SourceFigures,
    wanted: Collection[Subject] | None,
    signals: Mapping[Subject, Signal],
    *,
    complete: bool,
) -> Opening:
    """Among the wanted pairs. Unless `signals` is `complete`, the others of a product are read when they are needed."""
    counts, found = source.counts, Opening({}, {})
    if not counts.names or (wanted is not None and not wanted):
        return found
    opener, known = Opener(home.settings, counts, source.grave), dict[Subject, Signal | _Outline](signals)

    def unaccounted(candidates: Mapping[Subject, OpenedAs]) -> dict[Subject, OpenedAs]:
        leads = {(s.drug, name): s for s, each in known.items() if not each.state.ended for name in each.related}
        return {
            each: why
            for each, why in candidates.items()
            if each not in known and not opener.repeats(each, why, leads.get((each.drug, each.reaction)))
        }

    candidates = unaccounted(opener.worthy(counts.pairs(wanted)))
    drugs = sorted({each.drug for each in candidates})
    if drugs and not complete:
        outlines = home.records.scan(_Outline, all_but(_Outline.model_fields), drug=drugs)
        known = {Subject(each.drug, each.level, each.reaction): each for each in outlines} | known
        candidates = unaccounted(candidates)
    open_signals = [s for s, each in known.items() if s.level in ("term", "group") and not each.state.ended]
    if not candidates:
        return found
    pairs = counts.pairs([*candidates, *(each for each in open_signals if each.drug in drugs)])
    for some in counts.cases(candidates, OPENING_COLUMNS):
        for drug, cases in some.items():
            own = {each for each in candidates if each.drug == drug}
            opened, absorbed = opener.opening(own, pairs.filter(pc.field("drug") == drug), cases)
            found.opened.update(opened)
            found.absorbed.update(absorbed)
    return found
