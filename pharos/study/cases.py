"""The cases behind the ratios: how many were left at each step, who they were, and when the reaction came."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from pharos.common.countries import country_name
from pharos.common.wording import commonest
from pharos.documents.medicines import Row
from pharos.documents.series import Outlines
from pharos.documents.wording import OUTCOMES
from pharos.records.cases import profile
from pharos.records.cases.selection import AnyOf
from pharos.records.source import LONG_WEEKEND
from pharos.screen.filtering import Field, is_recorded
from pharos.screen.methods import flow_of
from pharos.statistics.weibull import Weibull, fit_weibull
from pharos.study.design import Design, DrugAndReaction

_FLAT = ("age_years", "age_group", "sex", "country", "reporter", "serious", "outcomes", "terms")
_LEADING = 5
# The field that a source must record for each characteristic to be counted.
_NEEDS: dict[str, Field] = {
    "Sex": "sex",
    "Age": "age_group",
    "Reporter": "reporter",
    "Serious": "serious",
    "Outcomes": "outcomes",
    "Leading countries": "country",
    "Leading indications": "indications",
}
_COUNT, _FIGURE, _TEXT = pa.int64(), pa.float64(), pa.string()
_QUARTILES = {"median": 50, "q1": 25, "q3": 75}
_CHARACTERISTICS = pa.schema(
    {"drug": _TEXT, "characteristic": _TEXT, "value": _TEXT, "cases": _COUNT, "percent": _FIGURE}
    | dict.fromkeys(_QUARTILES, _FIGURE)
)
_YEARS = pa.schema(
    {"drug": _TEXT, "reaction": _TEXT, "year": _COUNT, "cases": _COUNT, "drug_cases": _COUNT, "covered": _TEXT}
)
_ONSET = pa.schema(
    {"drug": _TEXT, "reaction": _TEXT, "cases": _COUNT}
    | dict.fromkeys(_QUARTILES, _FIGURE)
    | dict.fromkeys(("shortest", "longest", "same_day", "all_cases", "padded"), _COUNT)
    | dict.fromkeys(Weibull._fields, _FIGURE)
)


def read_outlines(design: Design) -> dict[str, Outlines]:
    """For each drug, its cases with any of the reactions. Each has its profile, and `padded` for its event date."""
    dataset, found = design.dataset, {}
    among = design.cases.where(_any_reaction(design))
    for name, drug in design.drugs.items():
        cases = dataset.find(among.where(drug), (*_FLAT, *profile.COLUMNS))
        product = (
            drug
            if drug.column != "case_id"
            else design.names.drugs([name], "spellings", needed=lambda _: True).get(name, AnyOf("spellings", []))
        )
        columns = cases.select(_FLAT).to_pydict() | profile.profile(cases, product, dataset.source).to_pydict()
        columns["padded"] = profile.may_be_padded(cases, dataset.source).tolist()
        found[name] = Outlines([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])
    return found


def flow(design: Design, main: dict[DrugAndReaction, Row], outlines: dict[str, Outlines]) -> pa.Table:
    """The table of how many reports and cases were left after each step."""
    steps, analysed = flow_of(design.dataset), next(iter(main.values()))["total_cases"]
    rows: list[tuple[str, str | None, int]] = [
        ("Reports read", None, steps.reports),
        ("Less those that could not be read", None, steps.set_aside),
        ("Less earlier versions and deleted cases", None, steps.superseded),
        ("Cases", None, steps.cases),
        ("Less those without a drug or a reaction", None, steps.incomplete),
        ("Less those outside the protocol's period and filters", None, steps.complete - analysed),
        ("Cases analysed", None, analysed),
    ]
    for drug, own in outlines.items():
        rows.append(("With the drug", drug, main[drug, next(iter(design.reactions))]["drug_cases"]))
        rows.append(("With the drug and a reaction studied", drug, len(own.outlines)))
    schema = pa.schema({"step": _TEXT, "drug": _TEXT, "count": _COUNT})
    return pa.table(list(zip(*rows, strict=True)), schema=schema)


def unrecorded(design: Design) -> list[str]:
    """The characteristics that the source does not record. They have no rows, which would read as zero."""
    return [name for name, field in _NEEDS.items() if not is_recorded(design.dataset, field)]


def characteristics(design: Design, outlines: dict[str, Outlines]) -> pa.Table:
    """The table of patients' characteristics, with the same rows for every drug."""
    named, left_out = [case for drug in design.named for case in outlines[drug].outlines], unrecorded(design)
    countries = _leading(Counter(case["country"] for case in named if case["country"]))
    indications = _leading(Counter(term for case in named for term in set(case["indications"])))
    answered = any(case["dechallenge"] is not None or case["rechallenge"] is not None for case in named)
    # Sources differ in the outcomes that they ask about.
    outcomes = design.dataset.count(design.dataset.everything, "outcomes", keep=True)["outcomes"].to_pylist()
    rows: list[Row] = []
    for drug, own in outlines.items():
        tallies = {name: tally for name, tally in own.tallies.items() if name in _NEEDS or answered}
        tallies["Outcomes"] = {name: tallies["Outcomes"][name] for code, name in OUTCOMES.items() if code in outcomes}
        tallies["Leading countries"] = {country_name(code): own.count("country", code) for code in countries}
        tallies["Leading countries"]["Not reported"] = own.count("country", None)
        given = {term: sum(term in case["indications"] for case in own.outlines) for term in indications}
        tallies["Leading indications"] = given | {"Not reported": own.count("indications", [])}
        total, ages = len(own.outlines), own.values("age_years")
        rows.append({"drug": drug, "characteristic": "Cases", "cases": total})
        if "Age" not in left_out:
            rows.append({"drug": drug, "characteristic": "Age in years", "cases": len(ages)} | _quartiles(ages))
        rows += [
            {"drug": drug, "characteristic": name, "value": value, "cases": cases}
            | {"percent": 100 * cases / total if total else None}
            for name, tally in tallies.items()
            if name not in left_out
            for value, cases in tally.items()
        ]
    return pa.Table.from_pylist(rows, _CHARACTERISTICS)


def years(design: Design) -> pa.Table:
    """Cases by year. In a year that the source does not cover, a count of zero is given as null."""
    crossing, found = design.crossing, defaultdict[tuple[object, ...], int](int)
    for row in (*crossing.pairs("year").to_pylist(), *crossing.by_drug("year").to_pylist()):
        found[row["drug"], row.get("reaction"), row["year"] and row["year"].year] = row["cases"]
    covered = dict(_coverage(design))
    dated = [year for _, _, year in found if isinstance(year, int)]
    # Start at the first year in which any of the drugs was reported.
    span = range(min(dated), max([*dated, *covered]) + 1) if dated else range(0)
    undated = [None] * any(year is None for _, _, year in found)
    rows = []
    for drug, reaction in design.pairs():
        for year in (*span, *undated):
            empty = 0 if year is None or year in covered else None
            counts = {"cases": found[drug, reaction, year] or empty, "drug_cases": found[drug, None, year] or empty}
            about = {"drug": drug, "reaction": reaction, "year": year, "covered": year and covered.get(year, "no")}
            rows.append(about | counts)
    return pa.Table.from_pylist(rows, _YEARS)


def onset_days(design: Design, outlines: dict[str, Outlines]) -> dict[DrugAndReaction, list[int]]:
    return {pair: _days(design, _with_reaction(design, outlines, pair)) for pair in design.pairs()}


def onset(design: Design, outlines: dict[str, Outlines]) -> pa.Table:
    """The table of times to onset. Its `cases` are those with such a time, out of `all_cases`."""
    rows = []
    for pair in design.pairs():
        own = _with_reaction(design, outlines, pair)
        days = _days(design, own)
        row = {"drug": pair[0], "reaction": pair[1], "cases": len(days), "same_day": days.count(0)}
        row |= {"shortest": min(days, default=None), "longest": max(days, default=None)}
        row |= {"all_cases": len(own.outlines), "padded": own.count("padded")}
        rows.append(row | _quartiles(days) | (fit._asdict() if (fit := fit_weibull(days)) else {}))
    return pa.Table.from_pylist(rows, _ONSET)


def _any_reaction(design: Design) -> AnyOf:
    return AnyOf("terms", (term for reaction in design.reactions.values() for term in reaction.values))


def _with_reaction(design: Design, outlines: dict[str, Outlines], pair: DrugAndReaction) -> Outlines:
    terms = set(design.reactions[pair[1]].values)
    return Outlines([case for case in outlines[pair[0]].outlines if not terms.isdisjoint(case["terms"])])


def _days(design: Design, cases: Outlines) -> list[int]:
    longest = design.protocol.max_onset_days
    return [days for days in cases.values("onset_days") if longest is None or days <= longest]


def _leading(counts: Counter[str]) -> list[str]:
    return [name for name, _ in commonest(counts)[:_LEADING]]


def _quartiles(values: Sequence[float]) -> dict[str, float]:
    return {name: float(np.percentile(values, rank)) for name, rank in _QUARTILES.items()} if values else {}


def _coverage(design: Design) -> Iterator[tuple[int, str]]:
    """Each year that the source covers within the protocol's period, with "yes" if fully and else "partly"."""
    since, until = design.request.since or date.min, design.request.until or date.max
    for period in design.dataset.source.coverage:
        start, end = max(period.start, since), min(period.end, until)
        for year in range(start.year, end.year + 1) if start <= end else ():
            whole = start - date(year, 1, 1) <= LONG_WEEKEND and date(year, 12, 31) - end <= LONG_WEEKEND
            yield year, "yes" if whole else "partly"
