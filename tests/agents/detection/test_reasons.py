"""What ANALYST says about the cases is true of them."""

import pyarrow as pa

from pharos.records.cases.profile import profile
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import AnyOf
from pharos.records.source import Source
from tests.support.cases import case
from tests.support.world import HISTORY, QUARTER, planted, reason, run_on, signal, steady, story, watching


def test_a_profile_holds_only_what_is_said_of_the_product():
    drugs = [
        {"seq": 1, "name": "COMBO", "ingredients": "X\\Y", "dechallenge": "N"},
        {"seq": 1, "name": "COMBO", "ingredients": "X\\Y", "dechallenge": "Y"},
        {"seq": 2, "name": "Z", "rechallenge": "Y"},
    ]
    given = [{"drug_seq": 1, "term": "PAIN"}, {"drug_seq": 2, "term": "GOUT"}]
    starts = [{"drug_seq": 1, "start": "2026-01-10"}, {"drug_seq": 2, "start": "2025-01-01"}]
    cases = [
        case(1, drugs, event_date="2026-01-31", indications=given, therapies=starts),
        case(2, "X", event_date="2026-01", therapies=starts),
        case(3, "X", event_date="2026-01-01", therapies=starts),
    ]
    silent = {"indications": [], "dechallenge": None, "rechallenge": None, "onset_days": None}
    assert profile(pa.Table.from_pylist(cases, CASE), AnyOf("suspect_drugs", ["X"]), Source(id="fda")).to_pylist() == [
        {"indications": ["PAIN"], "dechallenge": True, "rechallenge": None, "onset_days": 21},
        silent,
        silent,
    ]


def test_country_cluster_subgroup_dechallenge_and_onset(make_home):
    home = watching(make_home)
    usual = [c | {"country": "US", "age_years": 50} for c in steady(HISTORY)]
    run_on(home, usual, HISTORY)
    drugs = [{"seq": 1, "role": "PS", "name": "X", "dechallenge": "Y", "rechallenge": "Y"}]
    dates = {"event_date": "2026-05", "therapies": [{"drug_seq": 1, "start": "2026-04-01"}]}
    news = planted(9, "Aphasia", drugs=drugs, country="JP", age_years=7, sex="F", **dates)
    run_on(home, steady(QUARTER) + [c | {"event_date": f"2026-04-1{n}"} for n, c in enumerate(news)])
    found = signal(home, "Aphasia")
    assert reason(found, "alike").figures == {"cases": 9, "of": 9}
    assert reason(found, "country").figures == {"JP": 9, "usual_share": 0}
    assert reason(found, "subgroup").figures.items() >= {"subgroup": "children", "cases": 9, "of": 9}.items()
    assert reason(found, "dechallenge").figures == reason(found, "rechallenge").figures == {"yes": 9, "no": 0}
    assert (reason(found, "onset").figures["median_days"], found.onset_days) == (13, list(range(9, 18)))
    assert sum(int(part.rpartition(" ")[2]) for part in found.priority_text.split(", ")) == found.priority


def test_a_co_reported_drug_that_explains_it_better(make_home):
    home = watching(make_home)
    story(home, planted(9, "Aphasia", drugs="X, C:CULPRIT"), history=planted(20, "Aphasia", HISTORY, drugs="CULPRIT"))
    assert reason(signal(home, "Aphasia"), "co_drug").figures.items() >= {"drug": "CULPRIT", "alone": 20}.items()


def test_reasons_from_cases_outlive_a_run_that_did_not_read_them(make_home):
    home = watching(make_home)
    story(home, [], history=planted(30, "Aphasia", HISTORY, outcomes=["DE"]))
    found = signal(home, "Aphasia")
    assert reason(found, "seriousness").figures["deaths"] == found.deaths == 30
    assert found.measures.total_cases == 365 * 9 + 30


def test_a_few_patients_with_many_drugs_and_reactions_are_one_signal(make_home):
    home, drugs = watching(make_home), ",".join(["X", *(f"DRUG {n}" for n in range(25))])
    run_on(home, steady(HISTORY) + planted(5, "Aphasia, Seizure, Tinnitus", HISTORY, drugs=drugs), HISTORY)
    found = signal(home, "Seizure")
    assert (found.related, reason(found, "crowded").bearing) == (["APHASIA", "TINNITUS"], "against")
