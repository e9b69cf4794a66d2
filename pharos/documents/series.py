"""A signal's case series: what its patients have in common, and the most informative of them in full."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from itertools import repeat
from statistics import median
from typing import Any

import pyarrow as pa

from pharos.common.wording import commonest
from pharos.documents.medicines import Row, medicines
from pharos.documents.wording import AGE_GROUPS, OUTCOMES, REPORTERS, SEXES
from pharos.home import Home
from pharos.records.cases import profile
from pharos.records.cases.codes import PROFESSIONALS
from pharos.records.cases.schema import CASE, DRUG
from pharos.records.cases.selection import AnyOf
from pharos.records.link import CaseKey
from pharos.records.signal import CurrentSignal
from pharos.review.series import Member, ReviewedSeries, SeriesPatient, reviewed_series

MOST_CASES = 100

_FLAT = (
    "case_id",
    "report_date",
    "report_kind",
    "age_years",
    "age_group",
    "sex",
    "reporter",
    "serious",
    "outcomes",
    "suspect_drugs",
)
_ANSWERS = {True: "Yes", False: "No"}
_NOT_REPORTED, _UNANSWERED = "Not reported", "Not reported, or does not apply"


@dataclass(frozen=True)
class Outlines:
    """What some cases have in common."""

    # For each case, its flat columns and its `profile` for the product.
    outlines: list[Row]

    def count(self, column: str, value: object = True) -> int:
        return sum(case[column] == value for case in self.outlines)

    def values(self, column: str) -> list[Any]:
        return sorted(case[column] for case in self.outlines if case[column] is not None)

    def spread(self, column: str) -> dict[str, float] | None:
        """The median and the range, in the cases that give the value."""
        known = self.values(column)
        return {"cases": len(known), "median": median(known), "low": known[0], "high": known[-1]} if known else None

    @cached_property
    def tallies(self) -> dict[str, dict[str, int]]:
        """Counts of patients by characteristic. Each adds up to the total, except for outcomes and indications."""
        indications = Counter(term for case in self.outlines for term in set(case["indications"]))
        leading = commonest(indications)[:5]
        outcomes = Counter(code for case in self.outlines for code in set(case["outcomes"]))
        return {
            "Sex": self._tally("sex", SEXES),
            "Age": self._tally("age_group", AGE_GROUPS),
            "Reporter": self._tally("reporter", REPORTERS),
            "Leading indications": dict(leading) | {_NOT_REPORTED: self.count("indications", [])},
            "Serious": self._tally("serious", _ANSWERS),
            "Outcomes": {name: outcomes[code] for code, name in OUTCOMES.items()},
            "Abated on stopping": self._tally("dechallenge", _ANSWERS, _UNANSWERED),
            "Came back on restarting": self._tally("rechallenge", _ANSWERS, _UNANSWERED),
        }

    def _tally(self, column: str, names: dict[Any, str], rest: str = _NOT_REPORTED) -> dict[str, int]:
        found = Counter(names.get(case[column], rest) for case in self.outlines)
        return {name: found[name] for name in (*names.values(), rest)}


@dataclass(frozen=True)
class CaseSeries(Outlines):
    """A signal's patients in all sources, with one outline each, the most informative first."""

    signal: CurrentSignal
    # One whole, `arranged` case for each of the first patients. Its key `patient` holds the outline.
    cases: list[Row] = field(default_factory=list)
    review: ReviewedSeries = field(default_factory=ReviewedSeries)

    def member(self, case: Row) -> Member:
        """The reviewers' judgement of this case's patient."""
        member: Member = case["patient"]["member"]
        return member

    @property
    def post_marketing_days(self) -> list[date | None]:
        return [case["report_date"] for case in self.outlines if case["report_kind"] != "trial"]

    @property
    def serious(self) -> int:
        return self.count("serious")

    @property
    def deaths(self) -> int:
        return sum("DE" in case["outcomes"] for case in self.outlines)


def read_series(home: Home, signal: CurrentSignal, most: int | None) -> CaseSeries:
    """Reads an outline of every case, and then the `most` informative patients' cases whole."""
    review, reader = reviewed_series(home, signal), _Reader(home, signal)
    flat = reader.outlines([member.key for patient in review.patients for member in patient.members])
    found = (_outline(patient, flat, reader.own_sources) for patient in review.patients)
    outlines = sorted(filter(None, found), key=_informativeness, reverse=True)
    whole = reader.whole([outline["key"] for outline in outlines[:most]])
    cases = [whole[each["key"]] | {"patient": each} for each in outlines[:most] if each["key"] in whole]
    return CaseSeries(outlines, signal, cases, review)


def read_excluded(home: Home, series: CaseSeries) -> list[Row]:
    """As `CaseSeries.cases`, for the excluded cases that are none of its patients'."""
    taken = {case for patient in series.review.patients for case in patient.cases}
    members = [member for member in series.review.excluded if member.key not in taken]
    whole = _Reader(home, series.signal).whole([member.key for member in members])
    return [
        case | {"patient": case | case["product"] | {"member": member, "numbers": [member.key]}}
        for member in members
        if (case := whole.get(member.key))
    ]


class _Reader:
    """Reads live cases. It adds `source` to each, and `product`: the case's profile for the signal's product."""

    def __init__(self, home: Home, signal: CurrentSignal) -> None:
        self._dataset, self._product, self._signal = cache(home.dataset), home.settings.product(signal.drug), signal
        self.own_sources = {source.id for source in home.sources() if source.own}

    def outlines(self, keys: Sequence[CaseKey]) -> dict[CaseKey, Row]:
        return {
            (source, case["case_id"]): case | case["product"]
            for source, _, cases in self._read(keys, (*_FLAT, *profile.COLUMNS), _FLAT)
            for case in cases
        }

    def whole(self, keys: Sequence[CaseKey]) -> dict[CaseKey, Row]:
        terms = {term for each in self._signal.by_source for term in each.terms}
        return {
            (source, case["case_id"]): case
            for source, product, cases in self._read(keys, CASE.names, CASE.names)
            for case in arranged(cases, product, terms)
        }

    def _read(
        self, keys: Sequence[CaseKey], columns: Sequence[str], kept: Sequence[str]
    ) -> Iterator[tuple[str, AnyOf, list[Row]]]:
        for source in sorted({source for source, _ in keys}):
            dataset = self._dataset(source)
            product, table = (
                dataset.product(self._product),
                dataset.cases([id for of, id in keys if of == source], columns),
            )
            rows = zip(
                table.select(kept).to_pylist(), profile.profile(table, product, dataset.source).to_pylist(), strict=True
            )
            yield source, product, [case | {"source": source, "product": facts} for case, facts in rows]


def _outline(patient: SeriesPatient, flat: Mapping[CaseKey, Row], own_sources: Collection[str]) -> Row | None:
    """A patient's most informative case, which `key` names, with its blanks filled from their other cases."""
    cases = [flat[member.key] for member in patient.members if member.key in flat]
    if not cases:
        return None
    cases.sort(
        key=lambda case: ("DE" in case["outcomes"], case["source"] in own_sources, _informativeness(case)), reverse=True
    )
    outline, days = dict(cases[0]), [case["report_date"] for case in cases if case["report_date"]]
    for other in cases[1:]:
        outline |= {name: value for name, value in other.items() if outline[name] in (None, [])}
        outline["serious"] = other["serious"] or outline["serious"]
        outline["outcomes"] = list(dict.fromkeys([*outline["outcomes"], *other["outcomes"]]))
    key = outline["source"], outline["case_id"]
    numbers = [key, *(case for case in patient.cases if case != key)]
    return outline | {
        "key": key,
        "numbers": numbers,
        "member": patient.members[0],
        "report_date": min(days, default=None),
    }


def arranged(cases: Sequence[Row], product: AnyOf | None = None, terms: Collection[str] = ()) -> list[Row]:
    """Add `suspects` and `concomitants` to each case, and put the product and these terms first in its lists."""
    names = pa.struct([DRUG.field("name"), DRUG.field("ingredients")])
    drugs = pa.array([drug for case in cases for drug in case["drugs"]], names)
    own = iter(profile.is_product(drugs, product)) if product else repeat(False)
    return [_arranged(case, [drug | {"first": next(own)} for drug in case["drugs"]], terms) for case in cases]


def _arranged(case: Row, drugs: list[Row], terms: Collection[str]) -> Row:
    drugs.sort(key=lambda drug: (not drug["first"], drug["role"] != "PS"))
    found = medicines(case | {"drugs": drugs})
    return case | {
        "reactions": sorted(case["reactions"], key=lambda reaction: reaction["term"] not in terms),
        "suspects": [medicine for medicine in found if medicine.suspect],
        "concomitants": [medicine for medicine in found if not medicine.suspect],
    }


def _informativeness(case: Row) -> int:
    """How much a case can tell an assessor about cause and harm. The points are guesses."""
    points = (
        (6, case["rechallenge"] is not None),
        (4, "DE" in case["outcomes"]),
        (3, case["dechallenge"] is not None),
        (3, case["onset_days"] is not None),
        (2, case["serious"]),
        (2, case["reporter"] in PROFESSIONALS),
        (1, len(case["suspect_drugs"]) == 1),
        (1, case["indications"]),
        (1, case["age_years"] is not None and case["sex"]),
        (-6, case["reporter"] == "LW"),
    )
    return sum(worth for worth, holds in points if holds)
