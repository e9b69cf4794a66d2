"""What ANALYST finds by reading a signal's cases."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import median
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from pharos.agents.analyst.details import Details
from pharos.agents.analyst.explanations import EXPLANATIONS
from pharos.common.countries import fold_eu
from pharos.common.wording import commonest, counted, figure
from pharos.records.figures import Reason, Subgroup

# Guesses.
_UNLIKELY = 1e-3
_FEW = 3
_MANY_DRUGS = 20


def case_reasons(
    cases: Sequence[Details],
    explained: Sequence[str],
    rise_ids: Collection[str],
    *,
    patients: Sequence[Details] | None = None,
    only_newest: bool = False,
    product_countries: Mapping[str, int] | None = None,
) -> Iterator[Reason]:
    """`explained` names each case's explanation. Clusters are looked for among the cases of the rise, if it has any.

    `patients` are the cases without duplicates and without those that reviewers excluded.
    """
    size, patients = len(cases), cases if patients is None else patients
    named = f"the newest {size:,} cases" if only_newest else counted(size, "case")
    for code, words in EXPLANATIONS.items():
        if number := explained.count(code):
            bearing: Literal["against", "context"] = "against" if 4 * number >= size else "context"
            text = f"{number:,} of {named} {words.reason}."
            yield Reason(code=code, bearing=bearing, text=text, figures={"cases": number, "of": size})
    yield from _challenge("dechallenge", [c.dechallenge for c in patients], "It abated when the product was stopped")
    yield from _challenge(
        "rechallenge", [c.rechallenge for c in patients], "It came back when the product was given again"
    )
    yield from _onset(onset_days(patients))
    yield from _crowded([len(case.all_drugs) for case in cases], named)
    unexplained = [case for case, why in zip(cases, explained, strict=True) if not why]
    if 0 < len(recent := [case for case in cases if case.case_id in rise_ids]) < size:
        cases, named = recent, counted(len(recent), "recent case")
        unexplained = [case for case in unexplained if case.case_id in rise_ids]
    if cases and product_countries:
        yield from _country(cases, product_countries, named)
    yield from _sender(cases, named)
    yield from _alike(unexplained)


def onset_days(cases: Sequence[Details]) -> list[int]:
    return sorted(case.onset_days for case in cases if case.onset_days is not None)


def subgroup_reasons(subgroups: Sequence[Subgroup]) -> Iterator[Reason]:
    by_name = {group.name: group for group in subgroups}
    for kinds in (("children", "adults", "the elderly"), ("females", "males")):
        groups = [by_name[name] for name in kinds if name in by_name]
        cases, exposed = sum(g.cases for g in groups), sum(g.drug_cases for g in groups)
        expected = sum(g.expected or 0 for g in groups)
        for g in groups:
            absent_in_rest = cases - g.cases < max(_FEW, 1.5 * (expected - (g.expected or 0)))
            if g.cases >= _FEW and absent_in_rest and _unlikely(g.cases, cases, g.drug_cases / exposed):
                rest = {"other_cases": cases - g.cases, "other_of": exposed - g.drug_cases}
                yield Reason(
                    code="subgroup",
                    bearing="for",
                    text=f"It shows only in {g.name}: {g.cases:,} of their {g.drug_cases:,} cases"
                    + (f" ({figure(g.expected)} expected)" if g.expected is not None else "")
                    + f", against {cases - g.cases:,} of the others' {exposed - g.drug_cases:,}.",
                    figures={"subgroup": g.name, "cases": g.cases, "of": g.drug_cases, "expected": g.expected, **rest},
                )


def _challenge(code: str, answers: list[bool | None], positive: str) -> Iterator[Reason]:
    yes, no = answers.count(True), answers.count(False)
    if yes or no:
        bearing: Literal["for", "against", "context"] = "for" if yes > no else "against" if no >= _FEW else "context"
        text = f"{positive} in {yes} of the {counted(yes + no, 'case')} with an answer."
        yield Reason(code=code, bearing=bearing, text=text, figures={"yes": yes, "no": no})


def _onset(days: list[int]) -> Iterator[Reason]:
    if len(days) >= _FEW:
        low, high = (days[(len(days) - 1) * quarter // 4] for quarter in (1, 3))
        middle = median(days)
        yield Reason(
            code="onset",
            bearing="context",
            text=f"Median time to onset: {middle:g} day{'s' * (middle != 1)} (quartiles {low} and {high}), "
            f"in the {len(days):,} cases with both dates.",
            figures={"median_days": middle, "cases": len(days), "low": low, "high": high},
        )


def _country(cases: Sequence[Details], product_countries: Mapping[str, int], named: str) -> Iterator[Reason]:
    """FAERS now codes the EU's members as one, so they are one in all of its years."""
    here, usual = Counter(fold_eu(case.country) for case in cases if case.country), Counter[str]()
    for country, number in product_countries.items():
        usual[fold_eu(country)] += number
    usual -= here
    known, others = here.total(), usual.total()
    high = {
        country: number
        for country, number in commonest(here)
        if number >= _FEW and _unlikely(number, known, (usual[country] + 0.5) / (others + 1))
    }
    if 2 * sum(high.values()) >= len(cases):
        share = sum(usual[country] for country in high) / max(others, 1)
        places = ", ".join(f"{country} {number}" for country, number in high.items())
        yield Reason(
            code="country",
            bearing="context",
            text=f"A country cluster: {sum(high.values()):,} of {named} ({places}), "
            f"against {share:.0%} of the product's other cases.",
            figures={**high, "usual_share": share},
        )


def _sender(cases: Sequence[Details], named: str) -> Iterator[Reason]:
    """A maker sends most of its own cases, so one sender is remarkable only when they also came on one day."""
    batches = Counter((case.sender, case.report_date) for case in cases if case.sender and case.report_date)
    largest, size = max(batches.values(), default=0), len(cases)
    if largest >= _FEW and 2 * largest > size:
        text = f"{largest:,} of {named} came from one sender on one day."
        yield Reason(code="sender", bearing="against", text=text, figures={"cases": largest, "of": size})
    elif size >= 5 and len({case.sender for case in cases}) == 1 and cases[0].sender:
        text = f"One sender sent all of {named}."
        yield Reason(code="sender", bearing="context", text=text, figures={"cases": size, "of": size})


def _crowded(drugs: Sequence[int], named: str) -> Iterator[Reason]:
    number = sum(each >= _MANY_DRUGS for each in drugs)
    if 2 * number > len(drugs):
        text = f"In {number:,} of {named} there are {_MANY_DRUGS} or more drugs, so little points to this one."
        figures = {"cases": number, "of": len(drugs), "drugs": _MANY_DRUGS}
        yield Reason(code="crowded", bearing="against", text=text, figures={**figures})


def _alike(cases: Sequence[Details]) -> Iterator[Reason]:
    patients = ((case.age_years, case.sex, case.country) for case in cases)
    number = max(Counter(each for each in patients if None not in each).values(), default=0)
    if number >= _FEW and 2 * number >= len(cases):
        text = f"{number:,} cases have the same age, sex and country, and may be one patient."
        yield Reason(code="alike", bearing="against", text=text, figures={"cases": number, "of": len(cases)})


def _unlikely(number: int, among: int, share: float) -> bool:
    return number > among * share and bool(bdtrc(np.float64(number - 1), among, share) < _UNLIKELY)
