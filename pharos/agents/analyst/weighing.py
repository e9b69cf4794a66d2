"""From candidates to weighed pairs: measured, read, explained, and merged into stories."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pharos.agents.analyst import clusters
from pharos.agents.analyst.explanations import explain, retest
from pharos.agents.analyst.facts import Facts, read_cases
from pharos.agents.analyst.figures import Figures, onset_sample
from pharos.agents.analyst.paging import tier_of, why_held_back
from pharos.agents.analyst.pair import Pair
from pharos.agents.analyst.pairs import has_ratios, measure, pairs_of
from pharos.agents.analyst.reasons.case_reasons import CODES, case_reasons
from pharos.agents.analyst.reasons.co_drugs import co_drug_reasons, companions
from pharos.agents.sentinel.scan import Scan
from pharos.common.wording import commonest
from pharos.evidence.labels import listings
from pharos.evidence.other_sources import across_sources
from pharos.home import Home
from pharos.records.figures import Reason, Rise
from pharos.records.run import VolumeSpike
from pharos.records.signal import Signal

_COMPANIONS = 2


@dataclass(frozen=True)
class Weighed:
    """What the data says about a pair, whatever people have done with its signal."""

    pair: Pair
    # Values for the signal's fields.
    findings: dict[str, Any]
    # From its cases and from other sources.
    reasons: list[Reason]
    spike: VolumeSpike | None
    co_drugs: list[str]


def weigh(home: Home, scan: Scan, stored: Sequence[Signal], *, only_rises: bool = False) -> Iterator[Weighed]:
    dataset, settings = scan.dataset, home.settings
    by_product = {
        found.cases.name: pairs_of(found, [s for s in stored if s.drug == found.cases.name], dataset, settings)
        for found in scan.products
    }
    if only_rises:
        by_product = {name: [p for p in pairs if p.seen or p.stored] for name, pairs in by_product.items()}
    every = [pair for pairs in by_product.values() for pair in pairs]
    scores = measure(every, dataset, settings)
    facts = read_cases(dataset, [pair for pair in every if pair.must_read])
    tiers = {}
    for name, pairs in by_product.items():
        listed = listings(home, settings.product(name), {pair: pair.reported_terms for pair in pairs})
        for pair in pairs:
            pair.listing = listed.get(pair)
            if pair.must_read:
                pair.explained = explain(pair, facts[name], dataset.vocabulary)
            if pair.seen:
                retest(pair, scan.test)
            tiers[pair] = tier_of(pair, *scores[pair], settings)
            pair.held_back = why_held_back(pair, tiers[pair], dataset.vocabulary, settings.detection)
        clusters.merge_rises(pairs, scan.test, dataset.vocabulary)
        clusters.merge_standing(pairs, dataset.vocabulary)
        by_product[name] = [pair for pair in pairs if pair.stored or not pair.lead]

    read = [pair for pairs in by_product.values() for pair in pairs if pair.must_read]
    alongside = {pair: companions(pair, facts[pair.product.name])[:_COMPANIONS] for pair in read}
    co_drugs = co_drug_reasons(dataset, scan.selection, alongside) if dataset.source.background else {}
    for found in scan.products:
        product, pairs = found.cases, by_product[found.cases.name]
        figures = Figures(product, pairs, has_ratios(product, dataset, settings))
        known: dict[Pair, Any] = {pair: pair.reaction for pair in pairs if pair.number is not None}
        elsewhere = across_sources(home, dataset.source.id, settings.product(product.name), known)
        for pair in pairs:
            findings = _from_counts(pair, figures)
            findings.update(measures=scores[pair][0], tier=tiers[pair])
            if pair.stored and not pair.must_read:
                reasons = [reason for reason in pair.stored.reasons if reason.code in CODES]
            else:
                findings |= _from_cases(pair, facts[product.name])
                reasons = list(case_reasons(pair, facts[product.name], findings["subgroups"]))
                reasons += [co_drugs[pair]] if pair in co_drugs else []
            others = [name for name, _ in alongside.get(pair, [])]
            yield Weighed(pair, findings, reasons + elsewhere.get(pair, []), found.spike, others)


def _from_counts(pair: Pair, figures: Figures) -> dict[str, Any]:
    calendar, look = pair.product.background.calendar, pair.look
    rise = look and Rise(
        start=calendar.monday(look.start),
        end=calendar.last_day(look.end - 1),
        cases=look.cases,
        expected=look.expected,
        p_value=look.p_value,
        prr=pair.rise_prr if figures.rated else None,
    )
    return {
        "rise": rise,
        "terms": list(pair.terms),
        "related": sorted({other.reaction.name for other in pair.related} - {pair.reaction.name}),
        "held_back": None if pair.lead else pair.held_back,
        "listing": pair.listing,
        "weekly": figures.weekly(pair),
        "course": figures.course(pair),
        "subgroups": figures.subgroups(pair),
    }


def _from_cases(pair: Pair, facts: Mapping[int, Facts]) -> dict[str, Any]:
    product, rows = pair.product, pair.rows
    countries = Counter(filter(None, product.values("country", rows)))
    return {
        "case_ids": product.values("case_id", rows),
        "case_digest": pair.digest,
        "serious_cases": int(product.serious[rows].sum()),
        "deaths": int(product.died[rows].sum()),
        "explained_cases": sum(map(len, pair.explained.values())),
        "countries": dict(commonest(countries)),
        "onset_days": onset_sample([days for row in rows.tolist() if (days := facts[row].onset_days) is not None]),
    }
