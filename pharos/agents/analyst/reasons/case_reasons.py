"""What ANALYST finds by reading a pair's cases: those of its rise or, with no rise, all of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from pharos.agents.analyst.facts import Facts
from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.calendar import OUTSIDE, Ints
from pharos.common.wording import commonest, counted, figure
from pharos.records.figures import Reason, Subgroup

CODES = frozenset(
    {"lawyers", "indication", "copies", "seriousness", "dechallenge", "rechallenge", "onset"}
    | {"country", "sender", "crowded", "alike", "subgroup", "co_drug"}
)
"""These reasons hold until the cases change."""

_EXPLAINED = {
    "lawyers": "came from lawyers",
    "indication": "have as their reaction what the product was given for",
    "copies": "look like copies of another (the same event date, age, sex, country and drugs)",
}
_UNLIKELY = 1e-3
_FEW = 3
_MANY_DRUGS = 20


def case_reasons(pair: Pair, facts: Mapping[int, Facts], subgroups: Sequence[Subgroup]) -> Iterator[Reason]:
    rows = pair.recent(pair.rows)
    if not len(rows):
        return
    cases = counted(len(rows), "recent case" if pair.look else "case")
    read = [facts[row] for row in rows.tolist()]
    for code, explained in pair.explained.items():
        if number := len(pair.recent(explained)):
            yield Reason(
                code=code,
                bearing="against" if 4 * number >= len(rows) else "context",
                text=f"{number:,} of {cases} {_EXPLAINED[code]}.",
                figures={"cases": number, "of": len(rows)},
            )
    yield _seriousness(pair, rows, cases)
    yield from _challenge("dechallenge", [f.dechallenge for f in read], "It abated when the product was stopped")
    yield from _challenge("rechallenge", [f.rechallenge for f in read], "It came back when the product was given again")
    yield from _onset([f.onset_days for f in read if f.onset_days is not None])
    yield from _country(pair, rows, cases)
    yield from _sender(pair, rows, [f.sender for f in read], cases)
    yield from _crowded(read, cases)
    yield from _alike(pair, facts, cases)
    yield from _subgroup(subgroups)


def _seriousness(pair: Pair, rows: Ints, cases: str) -> Reason:
    serious, deaths = int(pair.product.serious[rows].sum()), int(pair.product.died[rows].sum())
    unknown = pair.product.values("serious", rows).count(None)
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
        ordered = sorted(days)
        low, median, high = (ordered[(len(days) - 1) * quarter // 4] for quarter in (1, 2, 3))
        yield Reason(
            code="onset",
            bearing="context",
            text=f"Median time to onset: {counted(median, 'day')} (quartiles {low} and {high}), "
            f"in the {len(days):,} cases with both dates.",
            figures={"median_days": median, "cases": len(days)},
        )


def _country(pair: Pair, rows: Ints, cases: str) -> Iterator[Reason]:
    here = Counter(filter(None, pair.product.values("country", rows)))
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


def _sender(pair: Pair, rows: Ints, senders: list[str | None], cases: str) -> Iterator[Reason]:
    """A maker sends most of its own cases, so one sender is remarkable only when they also came on one day."""
    days = pair.product.day[rows].tolist()
    batches = Counter((sender, day) for sender, day in zip(senders, days, strict=True) if sender and day != OUTSIDE)
    largest = max(batches.values(), default=0)
    if largest >= _FEW and 2 * largest > len(rows):
        text = f"{largest:,} of {cases} came from one sender on one day."
        yield Reason(code="sender", bearing="against", text=text, figures={"cases": largest, "of": len(rows)})
    elif len(rows) >= 5 and len(set(senders)) == 1 and senders[0]:
        yield Reason(code="sender", bearing="context", text=f"All {cases} came from one sender.")


def _crowded(read: Sequence[Facts], cases: str) -> Iterator[Reason]:
    number = sum(len(facts.drugs) >= _MANY_DRUGS for facts in read)
    if 2 * number > len(read):
        text = f"In {number:,} of {cases} there are {_MANY_DRUGS} or more drugs, so little points to this one."
        yield Reason(code="crowded", bearing="against", text=text, figures={"cases": number, "of": len(read)})


def _alike(pair: Pair, facts: Mapping[int, Facts], cases: str) -> Iterator[Reason]:
    """Copies from different senders often differ in dates and drugs. That is too little to remove them on."""
    rows = pair.recent(pair.unexplained)
    ages = [facts[row].age for row in rows.tolist()]
    patients = zip(ages, pair.product.values("sex", rows), pair.product.values("country", rows), strict=True)
    number = max(Counter(each for each in patients if None not in each).values(), default=0)
    if number >= _FEW and 2 * number >= len(rows):
        text = f"{number:,} of {cases} have the same age, sex and country, and may be one patient."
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
