"""The agents' four questions have the same answers on both engines."""

import random
from datetime import date, timedelta

import numpy as np
import pytest

from pharos.records.cases.selection import AnyOf
from pharos.settings.detection import DetectionSettings
from pharos.statistics.disproportion import measures
from pharos.store import questions
from tests.support.cases import case, load, tombstone

pytestmark = pytest.mark.usefixtures("engine")

ODD = 'O"NEIL (5%) *OR* ?SOURCE'
PRODUCT = AnyOf("suspect_drugs", ["A", "A SODIUM", ODD])
LIVER = AnyOf("terms", ["JAUNDICE", "HEPATITIS"])
MONDAY = date(2026, 3, 2)


def test_a_case_counts_once_whichever_of_the_names_and_terms_it_has(home, monkeypatch):
    odd = [{"seq": 1, "role": "PS", "name": "BRAND", "ingredients": f"{ODD}\\U"}]
    load(home, [case("other source", "A", "Jaundice")], source="own")
    load(
        home,
        [
            case(1, "A, A SODIUM, W", "Jaundice, Hepatitis", "2026-03-02", country="JP", outcomes=["HO", "DE"]),
            case(2, "A SODIUM", "Hepatitis, Rash", "2026-03-08", country="US"),
            case(3, odd, "Jaundice", "2026-03-17", country="US"),
            case(4, "A", "Rash", "2026-03-17"),
            case(5, "A", "Jaundice", "2026-03-25"),
            case(6, "A", "Jaundice", None),
            case(7, "W, C:A", "Jaundice", "2026-03-03", outcomes=["DE"]),
            *(case(f"w{n}", "W", "Rash", "2026-03-03") for n in range(9)),
            case("gone", "A", "Jaundice", "2026-03-03"),
            case("no reaction", "A", "", "2026-03-03"),
        ],
        covers=("2026-03-01", "2026-03-18"),
    )
    dataset = load(home, [tombstone("gone")], covers=("2026-04-01", "2026-04-02"))

    def counts(product, condition, until=None):
        return list(questions.prr(dataset, product, condition, 5, until).model_dump().values())[:4]

    # The second time, no question fits in one query.
    for most in (1000, 0):
        monkeypatch.setattr(questions, "_MOST_CLAUSES", most)
        assert counts(PRODUCT, LIVER) == [5, 6, 6, 16]
        assert counts(PRODUCT, LIVER, date(2026, 3, 8)) == [2, 2, 3, 12]
        assert counts(PRODUCT, AnyOf("outcomes", ["DE"])) == [1, 6, 2, 16]
        assert counts(AnyOf("spellings", [f"BRAND\t{ODD}\\U"]), AnyOf("case_id", ["3", "7"])) == [1, 1, 2, 16]
        assert counts(AnyOf("suspect_drugs", []), AnyOf("terms", [])) == [0, 0, 0, 16]
        assert questions.prr(dataset, PRODUCT, LIVER, 10).prr_low == measures([5], [6], [6], [16])["prr_low"][0]
        assert questions.prr(dataset, PRODUCT, LIVER, 11).prr is None
        assert list(questions.countries(dataset, PRODUCT, LIVER).items()) == [("US", 2), ("unknown", 2), ("JP", 1)]
        assert questions.countries(dataset, PRODUCT, LIVER, MONDAY) == {"JP": 1}
        weeks = questions.weekly(dataset, PRODUCT, LIVER, MONDAY, date(2026, 5, 1))
        assert [(str(week), *cases) for week, *cases in weeks] == [
            ("2026-03-02", 2, 2),
            ("2026-03-09", 0, 0),
            ("2026-03-16", 1, 2),
            ("2026-03-30", 0, 0),
        ]
        assert questions.weekly(dataset, PRODUCT, LIVER, date(2026, 3, 23), date(2026, 3, 29)) == []


def test_the_sharpest_spike_is_the_one_found_by_trying_every_day(home):
    draw, settings = random.Random(3), DetectionSettings(baseline_days=30, spike_min_cases=5, spike_ratio=1.5)
    days = [MONDAY + timedelta(n) for n in range(120)]
    received = {name: draw.choices(days, k=40) + draw.choices(days[n : n + 5], k=8) for n, name in enumerate("ABCDEF")}
    received |= {name: draw.choices(days, k=40) + [draw.choice(days)] * 6 for name in "GHIJKL"} | {"QUIET": days}
    cases = [
        case(f"{name}{n}", f"{name}, {name} HCL", "Rash", day)
        for name in received
        for n, day in enumerate(received[name])
    ]
    load(home, cases, covers=(days[0], days[44]))
    dataset = load(home, [tombstone("none")], covers=(days[60], days[-1]))
    covered = set(days[:45] + days[60:])

    def sharpest(name, ends):
        spikes = []
        for end in ends:
            window, baseline = ({end - timedelta(n) for n in span} & covered for span in (range(7), range(7, 37)))
            seen, before = (sum(day in span for day in received[name]) for span in (window, baseline))
            if len(baseline) >= 10 and seen >= 5 and seen >= 1.5 * (expected := before * 7 / len(baseline)):
                spikes.append((name, end, seen, expected))
        return max(spikes, key=lambda spike: spike[2] - spike[3], default=None)

    products = {name: AnyOf("suspect_drugs", [name, f"{name} HCL"]) for name in received}
    for ends, least in ((days, 8), (days[62:90], 2), (days[:9], 0)):
        found = questions.volume_spikes(dataset, products, ends[0], ends[-1], settings)
        wanted = [spike for name in received if (spike := sharpest(name, ends))]
        assert [(spike.drug, spike.end, spike.cases, spike.expected) for spike in found] == wanted
        assert len(wanted) >= least
        known = {name: np.array(own, "datetime64[D]").astype(np.int64) for name, own in received.items()}
        assert questions.volume_spikes(dataset, products, ends[0], ends[-1], settings, known) == found
    assert questions.volume_spikes(dataset, products, days[-1] + timedelta(200), days[-1], settings) == []
