"""A signal with the evidence of the present cases. Nothing here is stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst import reading
from pharos.agents.analyst.details import explanations_of
from pharos.agents.analyst.priority import rate, score_cases
from pharos.agents.analyst.reading import Reading
from pharos.agents.analyst.reasons.case_reasons import case_reasons, onset_days, subgroup_reasons
from pharos.agents.analyst.reasons.count_reasons import seriousness_reasons
from pharos.common.wording import counted
from pharos.evidence import narratives
from pharos.evidence.labels import listings
from pharos.evidence.other_sources import across_sources
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.figures import Reason
from pharos.records.finding import PagedCase
from pharos.records.signal import CurrentSignal, Evidence, Page, RiseCases, Signal, SignalLevel
from pharos.review.renaming import removed_products
from pharos.review.series import counted_cases
from pharos.settings import Product
from pharos.store.dataset import Dataset

_AS_IT_STOOD = (
    "cutoff",
    "data_cut",
    "position",
    "tier",
    "measures",
    "serious_cases",
    "deaths",
    "priority",
    "priority_text",
)

Read = Callable[[Dataset, Product, SignalLevel, str, Selection], Reading]
"""As `reading.read`. The console keeps its answers until a source changes."""


def current(
    home: Home,
    signal: Signal,
    *,
    until: date | None = None,
    dataset_of: Callable[[str], Dataset] | None = None,
    read: Read | None = None,
    brief: bool = False,
) -> CurrentSignal:
    """`until` keeps to the cases first received by that day. A removed product's signal is given as it stood.

    A `brief` one has its counts, series, case ids, tier and priority. It lacks what needs duplicates to be found: the
    patients, the times to onset, and the reasons that come from the cases and from other sources.
    """
    removed, read = removed_products(home)(signal), read or partial(reading.read, home)
    product, datasets, found = removed or home.settings.product(signal.drug), {}, []
    for source in home.sources():
        dataset, published = (dataset_of or home.dataset)(source.id), signal.figures_in(source.id)
        if published or (not removed and dataset.product(product).values):
            if removed and published:
                dataset = _as_it_stood(dataset, published.position)
            among = replace(dataset.everything, until=until)
            own = read(dataset, product, signal.level, signal.reaction, among)
            evidence = weigh(home, signal, product, own, brief=brief)
            evidence.dated = source.cutoff is not None
            if removed and published and not until:
                evidence = evidence.model_copy(update={name: getattr(published, name) for name in _AS_IT_STOOD})
            datasets[source.id] = dataset
            found.append(evidence)
    shown = CurrentSignal.model_construct(**dict(signal))
    shown.other_sources = []
    if found:
        shown.set_figures(found)
        elsewhere = () if brief else across_sources(home, shown, product, datasets)
        shown.reasons = [*shown.reasons, *elsewhere, *signal.annotations]
    return shown


def _as_it_stood(dataset: Dataset, position: int | None) -> Dataset:
    """Figures that an older format stored have no position, and are taken to be those of the upgrade."""
    source = dataset.source
    position = (len(source.before_log) or source.position) if position is None else position
    extracts = [each for each in source.extracts if each.position <= position]
    return dataset.as_of(source.model_copy(update={"position": position, "extracts": extracts}))


def weigh(
    home: Home,
    signal: Signal,
    product: Product,
    read: Reading,
    rise_ids: Sequence[str] | None = None,
    *,
    brief: bool = False,
) -> Evidence:
    """`rise_ids` are the cases of a page that is not stored yet. `brief` is as in `current`."""
    evidence, vocabulary = read.evidence.model_copy(), home.vocabulary
    source, terms = evidence.source, evidence.terms
    narrated = _unrejected(home, source, read)
    evidence.narrative_case_ids = narrated["case_id"].to_pylist()
    evidence.narrative_deaths = pc.sum(narrated["fatal"], min_count=0).as_py()
    if terms:
        had = {term for case in read.details for term in case.terms}.intersection(terms)
        evidence.listing = listings(home, product, {signal.id: had or terms}).get(signal.id)

    keys = [page.key for page in signal.pages if page.source == source]
    paged = list(home.records.scan(PagedCase, signal_id=signal.id, page=keys)) if keys else []
    evidence.paged_cases = {row.case_id: row.fatal for row in sorted(paged, key=lambda row: row.fatal)}
    cases = pa.concat_tables([read.coded.select(narrated.column_names), narrated])
    in_rise = set(_rise_ids(home, signal, evidence, paged) if rise_ids is None else rise_ids)
    _describe_rise(home, signal, evidence, cases, in_rise)
    score_cases(evidence, read.details, terms, vocabulary)
    rate(home, signal, evidence, read.grave)
    if brief:
        return evidence

    explained = explanations_of(read.details, terms, vocabulary)
    distinct = counted_cases(home, signal.id, [(source, id) for id in read.coded["case_id"].to_pylist()])
    evidence.patients = len(distinct)
    patients = [case for case in read.details if (source, case.case_id) in distinct]
    evidence.explained_cases, evidence.onset_days = sum(map(bool, explained)), onset_days(patients)
    only_newest = len(read.details) < len(read.coded)
    unstated = read.coded["serious"].null_count
    evidence.reasons += [
        *seriousness_reasons(evidence, unstated),
        *case_reasons(
            read.details,
            explained,
            in_rise,
            patients=patients,
            only_newest=only_newest,
            product_countries=read.product_countries,
        ),
        *subgroup_reasons(evidence.subgroups),
        *read.co_drug_reasons,
        *_withdrawn(
            evidence,
            {*in_rise, *evidence.paged_cases}.difference(evidence.case_ids, read.narrated["case_id"].to_pylist()),
        ),
    ]
    return evidence


def _unrejected(home: Home, source: str, read: Reading) -> pa.Table:
    """The cases that have the reaction only in the narrative, less those in which a reviewer has rejected it."""
    rejected = narratives.rejected_terms(home, source) if read.affirmed else set()
    cases = zip(read.narrated["case_id"].to_pylist(), read.affirmed, strict=True)
    stands = [any((case_id, term) not in rejected for term in terms) for case_id, terms in cases]
    return read.narrated.filter(pa.array(stands, pa.bool_()))


def _rise_ids(home: Home, signal: Signal, evidence: Evidence, paged: Sequence[PagedCase]) -> list[str]:
    if not (found := signal.finding_in(evidence.source, evidence.cutoff)):
        return []
    if isinstance(found, Page) and (ids := [row.case_id for row in paged if row.page == found.key]):
        return ids
    kept = home.records.get(RiseCases, f"{signal.id}/{evidence.source}")
    return kept.case_ids if kept else []


def _describe_rise(home: Home, signal: Signal, evidence: Evidence, cases: pa.Table, ids: set[str]) -> None:
    """Which of the signal's present cases are in its rise, of what kind they are, and where others of its days went."""
    if not (ids and (found := signal.finding_in(evidence.source, evidence.cutoff)) and found.rise):
        return
    own = pc.field("case_id").isin(pa.array(ids, pa.string()))
    rise = cases.filter(own).sort_by([("report_date", "descending"), ("case_id", "ascending")])
    evidence.rise_case_ids = rise["case_id"].to_pylist()
    if found.deaths == len(ids):
        evidence.rise_counts = "deaths"
    elif pc.all(rise["serious"].fill_null(True), min_count=0).as_py():
        evidence.rise_counts = "serious cases"
    received = pc.field("report_date")
    others = cases.filter(~own & (received >= found.rise.start) & (received <= found.rise.end))["case_id"].to_pylist()
    if others:
        rows = home.records.scan(PagedCase, drug=signal.drug, source=evidence.source)
        evidence.rise_paged_elsewhere = len({row.case_id for row in rows}.intersection(others))


def _withdrawn(evidence: Evidence, gone: set[str]) -> Iterator[Reason]:
    if gone:
        yield Reason(
            code="withdrawn",
            bearing="against" if 3 * len(gone) >= evidence.measures.cases else "context",
            text=f"Withdrawn, or recoded by a follow-up, since they were in a rise: {counted(len(gone), 'case')}.",
            figures={"cases": len(gone)},
        )
