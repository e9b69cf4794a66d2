"""What one source's cases say about a product and a reaction, whatever people have done with its signal."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst import details
from pharos.agents.analyst.details import Details
from pharos.agents.analyst.reasons.co_drugs import co_drug_reasons, companions
from pharos.agents.sentinel.calendar import Calendar, day_date
from pharos.agents.sentinel.grave import grave_reactions
from pharos.evidence import narratives
from pharos.home import Home
from pharos.records.cases.selection import FATAL, SERIOUS, AnyOf, Dimension, Selection
from pharos.records.figures import Measures, Reason, Stage, Subgroup, Week
from pharos.records.signal import Evidence, SignalLevel, condition_of, queue_weeks
from pharos.screen.counts import COUNTS
from pharos.screen.filtering import is_recorded
from pharos.screen.scores import score
from pharos.settings import Product
from pharos.statistics.disproportion import measures
from pharos.store import questions
from pharos.store.dataset import Dataset
from pharos.vocabulary.reactions import Vocabulary

_WEEKS = 53
_STAGES = 8
_COMPANIONS = 2
# The details of a case take many times the room of its outline.
_MOST_DETAILS = 5_000
_OUTLINE = ("case_id", "report_date", "serious", "outcomes")
_SUBGROUPS: dict[Literal["age_group", "sex"], dict[str | None, str]] = {
    "age_group": {"child": "children", "adult": "adults", "elderly": "the elderly", None: "age unknown"},
    "sex": {"F": "females", "M": "males", None: "sex unknown"},
}


@dataclass(frozen=True)
class Reading:
    # With the counts, series and case ids, but no rise, reasons or priority.
    evidence: Evidence
    # `_OUTLINE` and `fatal`, for each coded case and each that has the reaction only in its narrative.
    coded: pa.Table
    narrated: pa.Table
    # For each of the latter, the terms that its narrative affirms.
    affirmed: list[set[str]]
    # Of the newest coded cases.
    details: list[Details]
    product_countries: dict[str, int]
    co_drug_reasons: list[Reason]
    grave: frozenset[tuple[SignalLevel, str]]


def cutoff_of(home: Home, dataset: Dataset, until: date | None) -> date:
    """A source without dates is taken as of today."""
    return min(filter(None, (dataset.source.cutoff, until)), default=home.clock().date())


def preferred_terms(vocabulary: Vocabulary, level: SignalLevel, reaction: str) -> frozenset[str]:
    return (
        vocabulary.groups.get(reaction, frozenset()) if level == "group" else frozenset([reaction] * (level == "term"))
    )


def stored_terms(dataset: Dataset, level: SignalLevel, reaction: str) -> tuple[str, ...]:
    """The stored terms that count as this reaction. There are none for deaths, a lot, or a group that was removed."""
    if level == "term":
        term = dataset.vocabulary.preferred(reaction)
        return dataset.merged_terms.members.get(term, AnyOf("terms", [term])).values
    return dataset.groups.members.get(reaction, AnyOf("terms", ())).values if level == "group" else ()


def read(
    home: Home,
    dataset: Dataset,
    product: Product,
    level: SignalLevel,
    reaction: str,
    among: Selection,
    *,
    paging: Collection[str] | None = None,
) -> Reading:
    """`paging` has the cases of a page that is about to go out, which waits for nothing that it does not keep.

    That is EBGM, other cases' narratives, the countries and the course.
    """
    names, terms, until = dataset.product(product), stored_terms(dataset, level, reaction), among.until
    lot = details.lot_cases(dataset, among, names, reaction) if level == "lot" else ()
    condition, exposed = condition_of(level, terms, lot), among.where(names)
    cutoff, grave, whole = cutoff_of(home, dataset, until), grave_reactions(dataset), paging is None

    outline, own = [*_OUTLINE, *_SUBGROUPS, "country"], exposed.where(condition)
    cases = dataset.find(own, list(dict.fromkeys([*outline, *details.COLUMNS])), _MOST_DETAILS)
    coded = _with_fatal(cases.select(outline) if len(cases) < _MOST_DETAILS else dataset.find(own, outline))
    found = questions.prr(dataset, names, condition, home.settings.tiers.min_background, until, coded)
    if level == "lot":
        found = Measures(**found.model_dump(include=set(COUNTS)) | {"reaction_cases": found.cases})
    elif whole and found.expected is not None:
        counts = pa.Table.from_pylist([{"drug": product.key, **found.model_dump(include=set(COUNTS))}])
        found = Measures.model_validate(score(dataset, home.settings, counts).to_pylist()[0])

    newest = details.details_of(cases, names, dataset.source)
    alongside = companions(newest, names)[:_COMPANIONS]
    co_drugs = []
    if alongside and 2 * alongside[0][1] > len(newest) and terms and dataset.source.background:
        co_drugs = co_drug_reasons(dataset, among, names, condition, alongside[0][0], found)
    sought = preferred_terms(dataset.vocabulary, level, reaction)
    uncoded = (
        exposed.without(condition) if paging is None else exposed.without(condition).where(AnyOf("case_id", paging))
    )
    narrated, affirmed = _narrated(dataset, uncoded, [term for term in sought if ("term", term) in grave])

    weekly = _weekly(dataset, names, condition, cutoff, found, coded)
    evidence = Evidence(
        source=dataset.source.id,
        cutoff=cutoff,
        data_cut=dataset.source.data_cut,
        position=dataset.source.position,
        measures=found,
        serious_cases=pc.sum(pc.or_(coded["serious"].fill_null(True), coded["fatal"]), min_count=0).as_py(),
        deaths=pc.sum(coded["fatal"], min_count=0).as_py(),
        terms=list(terms),
        weekly=weekly,
        last_weeks=[{each.week: each.cases for each in weekly}.get(week) for week in queue_weeks(cutoff)],
        countries=questions.countries(dataset, names, condition, until, coded) if whole else {},
        course=_course(home, dataset, among, names, condition, coded) if whole and found.expected is not None else [],
        subgroups=_subgroups(dataset, exposed, coded, found),
        case_ids=coded["case_id"].to_pylist(),
        co_drugs=[name for name, _ in alongside],
        records_outcomes=is_recorded(dataset, "outcomes"),
    )
    return Reading(evidence, coded, narrated, affirmed, newest, _counts(dataset, exposed, "country"), co_drugs, grave)


def fatal_terms(home: Home, dataset: Dataset, product: Product, terms: Collection[str]) -> set[str]:
    """Those of the preferred terms that one of the product's deaths has, in its codes or in its narrative."""
    fatal = dataset.everything.where(dataset.product(product), AnyOf("seriousness", [FATAL]))
    coded = set(terms).intersection(dataset.count_reactions(fatal, "term")["reaction"].to_pylist())
    grave, rejected = grave_reactions(dataset), narratives.rejected_terms(home, dataset.source.id)
    cases, affirmed = _narrated(dataset, fatal, [term for term in terms if ("term", term) in grave])
    ids = cases["case_id"].to_pylist()
    return coded | {term for id, own in zip(ids, affirmed, strict=True) for term in own if (id, term) not in rejected}


def _with_fatal(cases: pa.Table) -> pa.Table:
    outcomes = cases["outcomes"].combine_chunks()
    died = pc.list_parent_indices(outcomes).filter(pc.equal(outcomes.flatten(), "DE"))
    return cases.append_column("fatal", pc.is_in(pa.arange(0, len(cases)), died))


def _narrated(dataset: Dataset, among: Selection, terms: Sequence[str]) -> tuple[pa.Table, list[set[str]]]:
    """The serious cases whose narrative or test results affirm any of the terms, and which."""
    # No engine can select by test results, so where there may be some, every serious case is read.
    has_tests = dataset.source.may_have_tests
    serious = replace(among, narrated=not has_tests).where(AnyOf("seriousness", [SERIOUS, FATAL]))
    cases = dataset.find(
        serious,
        list(dict.fromkeys([*_OUTLINE, *narratives.COLUMNS])),
        None if terms and (has_tests or is_recorded(dataset, "narrative")) else 0,
    )
    affirmed = narratives.affirmed_terms(cases, terms, dataset.vocabulary) if len(cases) else []
    kept = cases.select(_OUTLINE).filter(pa.array(map(bool, affirmed), pa.bool_()))
    return _with_fatal(kept), list(filter(None, affirmed))


def _share(found: Measures) -> float:
    """The reaction's share of all the source's cases or, without a ratio, of the product's own."""
    return (found.cases if found.expected is None else found.expected) / max(found.drug_cases, 1)


def _counts(dataset: Dataset, selection: Selection, by: Dimension, *, keep: bool = True) -> Counter[Any]:
    counts = dataset.count(selection, by, keep=keep and not selection.until)
    return Counter(dict(zip(*counts.to_pydict().values(), strict=True)))


def _weekly(
    dataset: Dataset, product: AnyOf, condition: AnyOf, cutoff: date, found: Measures, coded: pa.Table
) -> list[Week]:
    mondays = Calendar(dataset.source.coverage, cutoff).last_weeks(_WEEKS).tolist()
    weeks = questions.weekly(dataset, product, condition, day_date(mondays[0]), cutoff, coded) if mondays else []
    return [Week(each.week, each.cases, round(each.drug_cases * _share(found), 4)) for each in weeks]


def _subgroups(dataset: Dataset, exposed: Selection, coded: pa.Table, found: Measures) -> list[Subgroup]:
    groups = []
    for column, names in _SUBGROUPS.items():
        cases, sizes = Counter(coded[column].to_pylist()), _counts(dataset, exposed, column)
        sizes[None] = found.drug_cases - sizes.total()
        for value, name in names.items():
            expected = None if found.expected is None else sizes[value] * _share(found)
            groups.append(Subgroup(name=name, cases=cases[value], drug_cases=sizes[value], expected=expected))
    return [group for group in groups if group.drug_cases]


def _course(
    home: Home, dataset: Dataset, among: Selection, product: AnyOf, condition: AnyOf, coded: pa.Table
) -> list[Stage]:
    """As `screen --until` gives it at the end of each quarter, and at the cut-off."""
    cutoff = cutoff_of(home, dataset, among.until)
    by_quarter = [
        Counter(pc.floor_temporal(coded["report_date"], unit="quarter").to_pylist()),
        _counts(dataset, among.where(product), "quarter"),
        _counts(dataset, among.where(condition), "quarter", keep=False),
        _counts(dataset, among, "quarter"),
    ]
    sums, rated = [0, 0, 0, 0], []
    for quarter in sorted(each for each in by_quarter[-1] if each <= cutoff):
        sums = [so_far + counts[quarter] for so_far, counts in zip(sums, by_quarter, strict=True)]
        if sums[3] - sums[1] >= home.settings.tiers.min_background:
            rated.append((min((quarter + timedelta(days=92)).replace(day=1) - timedelta(days=1), cutoff), sums))
    stages = []
    for last_day, counts in rated[-_STAGES:]:
        ratio = {name: float(value) for name, (value,) in measures(*([count] for count in counts)).items()}
        if math.isfinite(ratio["prr_high"]):
            stages.append(Stage.model_validate(ratio | {"until": last_day, "cases": counts[0]}))
    return stages
