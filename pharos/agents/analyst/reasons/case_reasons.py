"""What ANALYST finds by reading a pair's cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from pharos.agents.analyst.explained_rows import EXPLANATIONS, Explained, all_rows
from pharos.agents.analyst.facts import FactsByRow
from pharos.agents.analyst.pairs import Pair, countries
from pharos.agents.sentinel.calendar import UNDATED, Ints
from pharos.agents.sentinel.portfolio import FATAL, SERIOUS, Portfolio
from pharos.common.wording import commonest, counted, figure
from pharos.records.figures import Reason, Subgroup

# Guesses.
_UNLIKELY = 1e-3
_FEW = 3
_MANY_DRUGS = 20


def case_reasons(
    pair: Pair, facts: FactsByRow, explained: Explained, recent: Ints, onsets: list[int], subgroups: Sequence[Subgroup]
) -> Iterator[Reason]:
    """A cluster is looked for among the `recent` cases, if there are any. All else is of all its cases."""
    portfolio, rows = pair.product.portfolio, pair.rows
    if not len(rows):
        return
    cases, read = counted(len(rows), "case"), [facts[row] for row in rows.tolist()]
    for code, own in explained.items():
        yield Reason(
            code=code,
            bearing="against" if 4 * len(own) >= len(rows) else "context",
            text=f"{len(own):,} of {cases} {EXPLANATIONS[code].reason}.",
            figures={"cases": len(own), "of": len(rows)},
        )
    yield _seriousness(portfolio, rows, cases)
    yield from _challenge("dechallenge", [f.dechallenge for f in read], "It abated when the product was stopped")
    yield from _challenge("rechallenge", [f.rechallenge for f in read], "It came back when the product was given again")
    yield from _onset(onsets)
    yield from _crowded([len(each.drugs) for each in read], cases)
    yield from _subgroup(subgroups)
    if 0 < len(recent) < len(rows):
        rows, cases = recent, counted(len(recent), "recent case")
    yield from _country(pair, rows, cases)
    yield from _sender(portfolio, rows, [facts[row].sender for row in rows.tolist()], cases)
    yield from _alike(portfolio, np.setdiff1d(rows, all_rows(explained), assume_unique=True))


def _seriousness(portfolio: Portfolio, rows: Ints, cases: str) -> Reason:
    serious, deaths = int((portfolio.gravity[rows] >= SERIOUS).sum()), int((portfolio.gravity[rows] == FATAL).sum())
    unknown = portfolio.values("serious", rows).count(None)
    return Reason(
        code="seriousness",
        bearing="for" if deaths or 2 * serious >= len(rows) else "against",
        text=f"Serious in {serious:,} of {cases}"
        + (f" (counting {unknown:,} that do not say)" if unknown else "")
        + f", with {counted(deaths, 'death') if deaths else 'no death'}.",
        figures={"serious": serious, "deaths": deaths, "of": len(rows)},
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
            figures={"median_days": middle, "cases": len(days)},
        )


def _country(pair: Pair, rows: Ints, cases: str) -> Iterator[Reason]:
    here = countries(pair.product.portfolio, rows)
    usual, known = pair.product.countries - here, here.total()
    others = usual.total()
    high = {
        country: number
        for country, number in commonest(here)
        if number >= _FEW and _unlikely(number, known, (usual[country] + 0.5) / (others + 1))
    }
    if 2 * sum(high.values()) >= len(rows):
        share = sum(usual[country] for country in high) / max(others, 1)
        places = ", ".join(f"{country} {number}" for country, number in high.items())
        yield Reason(
            code="country",
            bearing="context",
            text=f"A country cluster: {sum(high.values()):,} of {cases} ({places}), "
            f"against {share:.0%} of the product's other cases.",
            figures={**high, "usual_share": share},
        )


def _sender(portfolio: Portfolio, rows: Ints, senders: list[str | None], cases: str) -> Iterator[Reason]:
    """A maker sends most of its own cases, so one sender is remarkable only when they also came on one day."""
    days = portfolio.received[rows].tolist()
    batches = Counter((sender, day) for sender, day in zip(senders, days, strict=True) if sender and day != UNDATED)
    largest = max(batches.values(), default=0)
    if largest >= _FEW and 2 * largest > len(rows):
        text = f"{largest:,} of {cases} came from one sender on one day."
        yield Reason(code="sender", bearing="against", text=text, figures={"cases": largest, "of": len(rows)})
    elif len(rows) >= 5 and len(set(senders)) == 1 and senders[0]:
        yield Reason(code="sender", bearing="context", text=f"All {cases} came from one sender.")


def _crowded(drugs: Sequence[int], cases: str) -> Iterator[Reason]:
    number = sum(each >= _MANY_DRUGS for each in drugs)
    if 2 * number > len(drugs):
        text = f"In {number:,} of {cases} there are {_MANY_DRUGS} or more drugs, so little points to this one."
        yield Reason(code="crowded", bearing="against", text=text, figures={"cases": number, "of": len(drugs)})


def _alike(portfolio: Portfolio, rows: Ints) -> Iterator[Reason]:
    """Copies from different senders often differ in dates and drugs. That is too little to remove them on."""
    patients = zip(*(portfolio.values(column, rows) for column in ("age_years", "sex", "country")), strict=True)
    number = max(Counter(each for each in patients if None not in each).values(), default=0)
    if number >= _FEW and 2 * number >= len(rows):
        text = f"{number:,} cases have the same age, sex and country, and may be one patient."
        yield Reason(code="alike", bearing="against", text=text, figures={"cases": number, "of": len(rows)})


def _subgroup(subgroups: Sequence[Subgroup]) -> Iterator[Reason]:
    by_name = {group.name: group for group in subgroups}
    for kinds in (("children", "adults", "the elderly"), ("females", "males")):
        groups = [by_name[name] for name in kinds if name in by_name]
        cases, exposed = sum(g.cases for g in groups), sum(g.drug_cases for g in groups)
        expected = sum(g.expected or 0 for g in groups)
        for g in groups:
            absent_in_rest = cases - g.cases < max(_FEW, 1.5 * (expected - (g.expected or 0)))
            if g.cases >= _FEW and absent_in_rest and _unlikely(g.cases, cases, g.drug_cases / exposed):
                yield Reason(
                    code="subgroup",
                    bearing="for",
                    text=f"It shows only in {g.name}: {g.cases:,} of their {g.drug_cases:,} cases"
                    + (f" ({figure(g.expected)} expected)" if g.expected is not None else "")
                    + f", against {cases - g.cases:,} of the others' {exposed - g.drug_cases:,}.",
                    figures={"subgroup": g.name, "cases": g.cases, "of": g.drug_cases},
                )


def _unlikely(number: int, among: int, share: float) -> bool:
    return number > among * share and bool(bdtrc(np.float64(number - 1), among, share) < _UNLIKELY)
