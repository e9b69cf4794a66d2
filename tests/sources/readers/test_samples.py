"""The public sample files, with the counts that their README gives."""

from datetime import date

import pytest

from pharos.common.errors import UsageError
from pharos.sources.ingest import ingest

SAMPLES = {
    "openfda/openfda_raw_0.json": ("fda", 100, 100),
    "openfda/event.postannotation.json": ("fda", 1, 1),
    "e2b/r2/1_ADR22Q1_example.xml": ("fda", 7, 7),
    "e2b/r2/ADR12Q4.xml": ("fda", 5, 5),
    "e2b/r3": ("own", 6, 2),
    "eudravigilance": ("eudravigilance", 175, 175),
}


def test_counts(engine, home, data):
    for path, expected in SAMPLES.items():
        funnel = ingest(home, [data / path])
        assert (funnel.sources[0].name, funnel.reports, funnel.live_cases) == expected
        assert (funnel.lines_set_aside, funnel.incomplete_cases) == ([], 0)
    assert {s.id: s.background for s in home.sources()} == {"fda": True, "own": False, "eudravigilance": False}


def test_a_researchers_table(home, data):
    assert ingest(home, [data / "tables/faers_2022q3_cases.csv.gz"]).live_cases == 215_867
    dataset = home.dataset()
    assert dataset.source.background
    assert dataset.source.cutoff is None
    assert sum(dataset.count(dataset.everything, "suspect_drugs", "terms")["cases"].to_pylist()) >= 496_307


def test_r2_fields(stored, data):
    case = stored(data / "e2b/r2/1_ADR22Q1_example.xml")["19454107"]
    assert (case["version"], case["report_date"], case["latest_date"]) == (3, date(2021, 6, 23), date(2022, 1, 4))
    assert (case["serious"], case["reporter"], case["sender"], case["country"]) == (False, "HP", None, "US")
    assert case["indications"] == [{"drug_seq": 1, "term": "PARKINSON'S DISEASE"}]
    drug = case["drugs"][0]
    assert [drug[key] for key in ("role", "ingredients", "route", "dose_unit")] == [
        "PS",
        "ISTRADEFYLLINE",
        "Oral",
        "MG",
    ]


def test_r3_fields(stored, data):
    case = stored(data / "e2b/r3/FAERS2022Scenario2.xml")["US-APHARMA-8744554B"]
    assert case["terms"] == ["10027940", "10009896"]
    assert [(drug["role"], drug["name"]) for drug in case["drugs"]] == [
        ("PS", "DRUG A"),
        ("SS", "DRUG B"),
        ("C", "DRUG C"),
    ]
    assert (case["age_years"], case["sex"], case["outcomes"], case["event_date"]) == (
        48,
        "M",
        ["DS", "OT"],
        "2014-10-10",
    )
    assert (case["sender"], case["reporter"], case["report_type"]) == ("Big Pharma Drug", "MD", "PER")
    assert case["narrative"].startswith("Case Narrative")
    assert case["indications"] == [{"drug_seq": 1, "term": "EMBOLISM VENOUS"}]


def test_listing_fields(stored, data):
    cases = stored(data / "eudravigilance")
    assert sum("EPCORITAMAB" in case["suspect_drugs"] for case in cases.values()) == 175
    case = cases["EU-EC-10018566239"]
    assert sorted(case["terms"]) == ["ASTHENIA", "DISEASE PROGRESSION", "UNEVALUABLE EVENT"]
    assert (case["outcomes"], case["age_group"], case["country"]) == (["HO", "OT"], "elderly", "EU")
    assert [(drug["role"], drug["name"]) for drug in case["drugs"]] == [("S", "EPCORITAMAB"), ("C", "DEXAMETHASONE")]
    assert cases["EU-EC-10018586865"]["serious"] is False


@pytest.mark.parametrize("path", ["openfda/humira.xml", "tables/faers_2025q4_2026q1_pairs.csv.gz"])
def test_files_without_cases_are_refused(home, data, path):
    with pytest.raises(UsageError, match=r"this is not|no column was found for case_id"):
        ingest(home, [data / path])
