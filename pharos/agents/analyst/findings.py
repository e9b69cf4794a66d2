"""Putting a candidate into words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pyarrow as pa
from scipy.special import bdtrc

from pharos.agents.analyst.context import Context
from pharos.agents.analyst.naming import LEVELS, named_terms, reaction_of
from pharos.agents.sentinel.calendar import day_date
from pharos.agents.sentinel.constants import MOST
from pharos.agents.sentinel.excess import BASES
from pharos.agents.sentinel.scan import Candidate
from pharos.common.wording import commonest, counted, figure
from pharos.records import figures
from pharos.records.cases.codes import REPORTERS
from pharos.records.cases.selection import Keyword
from pharos.records.figures import Rise
from pharos.records.finding import Finding

_ORIGINS: tuple[Keyword, ...] = ("reporter", "sender", "country")


def finding_of(context: Context, candidate: Candidate, *, pages: bool = False) -> Finding:
    windows, best, kept = candidate.windows, candidate.best, candidate.in_window
    ids, patients = candidate.ids[kept].tolist(), candidate.weight[kept] > 0
    cases = context.lookups.read(ids, ["outcomes", *_ORIGINS])
    fatal = np.array(["DE" in outcomes for outcomes in cases["outcomes"].to_pylist()])
    first, last = (day_date(min(int(day), context.tests.calendar.cutoff)) for day in candidate.day[kept][[0, -1]])
    rise = Rise(
        start=first,
        end=last,
        cases=int(patients.sum()),
        expected=float(windows.expected[best]),
        p_value=float(candidate.p_values[best]),
        basis=BASES[windows.basis[best]],
        beyond_chance=candidate.passes,
    )
    deaths, (level, reaction) = int((fatal & patients).sum()), reaction_of(context, candidate)
    origins = _origins(context, candidate, cases, first) if pages else ()
    return Finding(
        source=context.lookups.source,
        drug=context.keys[candidate.product],
        level=level,
        reaction=reaction,
        rise=rise,
        cases=dict(zip(ids, fatal.tolist(), strict=True)),
        deaths=deaths,
        terms=named_terms(context, candidate),
        from_narratives=int((candidate.from_narrative[kept] & patients).sum()),
        why_now=" ".join([_why_now(rise, deaths, len(ids)), *origins]),
        pages=pages,
    )


def _why_now(rise: Rise, deaths: int, records: int) -> str:
    cases = counted(rise.cases, "new serious case") + f" ({deaths:,} fatal)" * bool(deaths)
    what = counted(deaths, "new death") if deaths == rise.cases else cases
    duplicates = f" They are in {records:,} reports, of which some are duplicates." * (records > rise.cases)
    return (
        f"{what} since {rise.start}, where {figure(rise.expected)} were expected from {figures.BASES[rise.basis]}."
        + duplicates
    )


def _origins(context: Context, candidate: Candidate, cases: pa.Table, first: date) -> Iterator[str]:
    """Where most cases come from one kind of reporter, one sender or one country, unlike the product's others."""
    for column in _ORIGINS:
        for value, number in commonest(Counter(cases[column].drop_null().to_pylist()))[:1]:
            if number < MOST * len(cases):
                continue
            usual = context.lookups.earlier_share(context.names[candidate.product], column, value, first)
            if 2 * usual < number / len(cases) and bdtrc(number - 1, len(cases), usual) < context.tests.settings.max_p:
                words = {
                    "reporter": f"one kind of reporter ({REPORTERS.get(value, value)})",
                    "country": f"one country ({value})",
                }
                yield (
                    f"{number:,} of the {len(cases):,} reports came from {words.get(column, 'one sender')}, "
                    f"against {usual:.0%} of the product's earlier ones."
                )


def one_a_story(told: Sequence[Finding], quiet: Sequence[Finding]) -> list[Finding]:
    """A signal has one finding in a run, and one that is not told counts only if its cases are not another's."""
    kept: dict[tuple[str, str, str], Finding] = {}
    for finding in told:
        key = (finding.drug, finding.level, finding.reaction)
        kept[key] = _joined(kept[key], finding) if key in kept else finding
    for finding in sorted(quiet, key=lambda f: (not f.held_back, LEVELS.index(f.level), f.rise.p_value, f.reaction)):
        if (key := (finding.drug, finding.level, finding.reaction)) in kept:
            continue
        own = ((name, other) for name, other in kept.items() if other.drug == finding.drug)
        lead = next((n for n, other in own if 2 * len(finding.cases.keys() & other.cases) > len(finding.cases)), key)
        kept[lead] = (
            kept[lead].model_copy(update={"related": [*kept[lead].related, finding.reaction]})
            if lead in kept
            else finding
        )
    return list(kept.values())


def _joined(first: Finding, second: Finding) -> Finding:
    """Two excesses under one name that both page are one page."""
    if not (first.pages and second.pages):
        return second if second.pages else first
    one, two, cases = first.rise, second.rise, first.cases | second.cases
    sums = {"cases": one.cases + two.cases, "expected": one.expected + two.expected}
    rise = one.model_copy(update=sums | {"start": min(one.start, two.start), "end": max(one.end, two.end)})
    deaths = first.deaths + second.deaths
    return first.model_copy(
        update={
            "rise": rise,
            "cases": cases,
            "deaths": deaths,
            "terms": list(dict.fromkeys(first.terms + second.terms)),
            "from_narratives": first.from_narratives + second.from_narratives,
            "related": first.related + second.related,
            "why_now": _why_now(rise, deaths, len(cases)),
        }
    )
