"""A signal's case series: what all its cases have in common, and the most informative of them in full."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import repeat
from statistics import median
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.wording import commonest
from pharos.documents.medicines import Row, medicines
from pharos.documents.wording import AGE_GROUPS, OUTCOMES, PROFESSIONALS, REPORTERS, SEXES
from pharos.home import Home
from pharos.records.cases import profile
from pharos.records.cases.schema import DRUG
from pharos.records.cases.selection import AnyOf
from pharos.records.signal import CurrentSignal
from pharos.review.series import Member, Series, reviewed_series
from pharos.store.dataset import Dataset

MOST_CASES = 100

_READ_WHOLE = 5_000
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
class CaseSeries:
    signal: CurrentSignal
    # Each live case's flat columns and its profile for the product, the most informative first.
    outlines: list[Row] = field(default_factory=list)
    # The first of them, whole and `arranged`.
    cases: list[Row] = field(default_factory=list)
    review: Series = field(default_factory=lambda: Series([]))
    # Whole too: those that reviewers added, which are in none of the counts. Each has its `source`.
    added: list[Row] = field(default_factory=list)

    def member(self, case: Row) -> Member | None:
        """What reviewers made of it."""
        return self._members.get((case.get("source", self.signal.source), case["case_id"]))

    @cached_property
    def _members(self) -> dict[tuple[str, str], Member]:
        return {(member.source, member.case_id): member for member in self.review.members}

    @property
    def post_marketing_days(self) -> list[date | None]:
        return [case["report_date"] for case in self.outlines if case["report_kind"] != "trial"]

    @property
    def withdrawn(self) -> int:
        return len(self.signal.case_ids) - len(self.outlines)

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
        """A case can have several outcomes and indications; the others add up to all the cases."""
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


def read_series(home: Home, dataset: Dataset, signals: Sequence[CurrentSignal], most: int | None) -> list[CaseSeries]:
    """One query for all the signals. Many cases take two: their outlines, then the `most` informative of each."""
    ids = _distinct(signal.case_ids for signal in signals)
    at_once = most is None or len(ids) <= _READ_WHOLE
    table = dataset.cases(ids, () if at_once else (*_FLAT, *profile.COLUMNS))
    places = {case_id: place for place, case_id in enumerate(table["case_id"].to_pylist())}
    products = {signal.drug: dataset.product(home.settings.product(signal.drug)) for signal in signals}
    outlines = []
    for signal in signals:
        own = table.take(pa.array([places[id] for id in signal.case_ids if id in places], pa.int64()))
        facts = profile.profile(own, products[signal.drug])
        rows = zip(own.select(_FLAT).to_pylist(), facts.to_pylist(), strict=True)
        outlines.append(sorted((flat | {"product": fact} | fact for flat, fact in rows), key=_worth, reverse=True))
    chosen = _distinct((case["case_id"] for case in cases[:most]) for cases in outlines)
    table = (
        table.filter(pc.is_in(table["case_id"], pa.array(chosen, pa.string()))) if at_once else dataset.cases(chosen)
    )
    whole = {case["case_id"]: case for case in table.to_pylist()}
    series = []
    for signal, cases in zip(signals, outlines, strict=True):
        told = [whole[case["case_id"]] | {"product": case["product"]} for case in cases[:most]]
        review = reviewed_series(home, signal)
        added = _read_added(home, signal, review.added[:most])
        series.append(CaseSeries(signal, cases, arranged(told, products[signal.drug], signal.terms), review, added))
    return series


def _read_added(home: Home, signal: CurrentSignal, members: Sequence[Member]) -> list[Row]:
    added = []
    for source in sorted({member.source for member in members}):
        dataset = home.dataset(source)
        product = dataset.product(home.settings.product(signal.drug))
        table = dataset.cases([member.case_id for member in members if member.source == source])
        rows = zip(table.to_pylist(), profile.profile(table, product).to_pylist(), strict=True)
        added += arranged([case | {"product": fact, "source": source} for case, fact in rows], product, signal.terms)
    return added


def arranged(cases: Sequence[Row], product: AnyOf | None = None, terms: Collection[str] = ()) -> list[Row]:
    """Adds `suspects` and `concomitants`. The product and the terms come first, since a case may name hundreds."""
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


def _distinct(lists: Iterable[Iterable[str]]) -> list[str]:
    return sorted({value for values in lists for value in values})


def _worth(case: Row) -> int:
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
