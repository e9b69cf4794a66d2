"""The demo's invented cases, as FAERS files: a year of ordinary reports, and then one bad week."""

import itertools
import random
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from pharos.records.cases.schema import REPORT
from pharos.records.source import DAY
from pharos.sources.faers.write import write_quarter

InventedCase = dict[str, Any]

PRODUCT = "CARDIVEX"
SUED = "GLUCORA"
WATCHED = (PRODUCT, SUED, "NEUROZAN")
_OTHERS = tuple(a + b for a in ("ALVE", "BRONI", "DERMA", "LUMI", "OSTEO", "RENA") for b in ("TREX", "QUOL", "ZYNE"))
_TERMS = (
    *("Nausea", "Fatigue", "Headache", "Diarrhoea", "Dizziness", "Rash", "Vomiting", "Dyspnoea", "Pruritus", "Pyrexia"),
    *("Arthralgia", "Insomnia", "Fall", "Cough", "Constipation", "Anaemia", "Pneumonia", "Hypotension", "Tremor"),
    *("Palpitations", "Syncope", "Oedema peripheral", "Alopecia", "Myalgia", "Hypoglycaemia", "Acute kidney injury"),
    *("Seizure", "Vision blurred", "Pancreatitis", "Pulmonary embolism", "Angioedema", "Visual acuity reduced"),
)
_WEIGHTS = tuple(1 / rank**1.3 for rank in range(2, len(_TERMS) + 2))
# A product's well-known reactions, which are in the baseline and do not page.
_KNOWN = {PRODUCT: "Hypotension", SUED: "Hypoglycaemia", "NEUROZAN": "Tremor"}
_INDICATIONS = {PRODUCT: "Hypertension", SUED: "Type 2 diabetes mellitus", "NEUROZAN": "Neuralgia"}
_VISION = ("Sudden visual loss", "Blindness", "Visual acuity reduced", "Vision blurred")
_COUNTRIES = {"US": 60, "GB": 9, "DE": 8, "FR": 7, "CA": 7, "BR": 4, "JP": 3, "AU": 2}
_CASES_A_DAY = 30


class CaseGenerator:
    def __init__(self) -> None:
        self._random = random.Random(1)
        self._ids = itertools.count(90_000_001)

    def ordinary(self, first: date, last: date) -> list[InventedCase]:
        """The background cases of these days. CARDIVEX has one every other day."""
        cases = []
        for day in (first + timedelta(days=n) for n in range((last - first).days + 1)):
            drugs = self._random.choices(WATCHED[1:] + _OTHERS, k=_CASES_A_DAY) + [PRODUCT] * (day.toordinal() % 2)
            cases += [self._case(drug, day) for drug in drugs]
        return cases

    def bad_week(self, monday: date) -> list[InventedCase]:
        """Fifty reports of vision loss on CARDIVEX; and, to show what does not page, a lawsuit over GLUCORA."""
        days = [monday + timedelta(days=n) for n in range(7)]
        cases = self.ordinary(days[0], days[-1])
        for n, country in enumerate(["JP"] * 24 + ["KR"] * 15 + ["IN"] * 11):
            case = self._case(PRODUCT, days[n % 7], _VISION[n % 4], onset_days=self._random.randint(3, 21))
            case["drugs"][0]["dechallenge"] = "Y" if n % 3 == 0 else "U"
            outcomes = ["HO", "DS"] if n % 2 else ["OT"]
            cases.append(case | {"country": country, "reporter": "MD", "outcomes": outcomes})
        lawsuit = {"country": "US", "reporter": "LW", "outcomes": ["HO"]}
        return cases + [self._case(SUED, days[2], "Pancreatitis") | lawsuit for _ in range(18)]

    def _case(self, drug: str, day: date, term: str | None = None, onset_days: int | None = None) -> InventedCase:
        pick, case_id = self._random, str(next(self._ids))
        terms = [term] if term else pick.choices(_TERMS, _WEIGHTS, k=pick.randint(1, 3))
        if not term and drug in _KNOWN and pick.random() < 0.15:
            terms.append(_KNOWN[drug])
        event = day - timedelta(days=pick.randint(2, 20))
        start = event - timedelta(days=onset_days or pick.randint(1, 400))
        others = [other for other in pick.sample(_OTHERS, pick.randint(0, 2)) if other != drug]
        dose = {"route": "Oral", "dose_amount": "20", "dose_unit": "MG", "dose_frequency": "QD"}
        return {
            "case_id": case_id,
            "version": 1,
            "report_date": day,
            "latest_date": day,
            "event_date": str(event),
            "sender": f"INVENTED SENDER {pick.randint(1, 9)}",
            "reporter": pick.choice(("MD", "MD", "PH", "HP", "CN", "CN")),
            "country": pick.choices(list(_COUNTRIES), list(_COUNTRIES.values()))[0],
            "age_years": float(pick.randint(30, 88)),
            "sex": pick.choice("FM"),
            "outcomes": pick.choices(([], ["OT"], ["HO"], ["DE"]), (38, 36, 23, 3))[0],
            "drugs": [
                {"seq": seq, "role": "PS" if seq == 1 else "C", "name": name, "ingredients": name, **dose}
                for seq, name in enumerate([drug, *others], 1)
            ],
            "reactions": [{"term": each} for each in dict.fromkeys(terms)],
            "indications": [{"drug_seq": 1, "term": _INDICATIONS.get(drug, "Product used for unknown indication")}],
            "therapies": [{"drug_seq": 1, "start": str(start)}],
        }


_WEEK = timedelta(weeks=1)
_QUARTERS = 4


class DemoFiles(NamedTuple):
    history: list[Path]
    history_until: date
    week: Path
    week_until: date


def write_demo_files(folder: Path, today: date) -> DemoFiles:
    """Write the files. The bad week is the last whole week before today that lies within one quarter."""
    monday = today - timedelta(days=today.weekday()) - _WEEK
    if _quarter_start(monday) != _quarter_start(monday + _WEEK - DAY):
        monday -= _WEEK
    spans, last = [], monday - DAY
    for _ in range(_QUARTERS):
        spans.append((_quarter_start(last), last))
        last = _quarter_start(last) - DAY
    folder.mkdir(parents=True, exist_ok=True)
    world = CaseGenerator()
    history = [_write(world.ordinary(first, last), folder, first) for first, last in reversed(spans)]
    return DemoFiles(
        history, monday - DAY, _write(world.bad_week(monday), folder, monday, "_week"), monday + _WEEK - DAY
    )


def _quarter_start(day: date) -> date:
    return date(day.year, day.month - (day.month - 1) % 3, 1)


def _write(cases: list[InventedCase], folder: Path, day: date, suffix: str = "") -> Path:
    quarter = f"{day.year}Q{(day.month + 2) // 3}"
    path = folder / f"invented_{quarter.lower()}{suffix}.zip"
    return write_quarter(pa.Table.from_pylist(cases, REPORT), path, quarter)
