"""Which cases are taken for one patient, and which look alike and are not."""

import csv
import importlib.util
import random

import pytest

from pharos import duplicates
from pharos.sources.ingest import ingest
from tests.support.cases import case, load
from tests.support.command import pharos

WOMAN = {"age_years": 54, "sex": "F", "country": "GB"}
DATED = WOMAN | {"event_date": "2026-03-09"}
HEART = "Myocarditis, Headache"


def linked(home, **sources):
    """Each patient with several cases, as their ids, after loading these sources."""
    for name, cases in sources.items():
        load(home, cases, name)
    return [" ".join(id for _, id in patient.cases) for patient in duplicates.update(home).all_linked]


def others(number=300):
    pick = random.Random(1)
    return [
        case(f"o{n}", f"DRUG{pick.randrange(30)}", f"Term {pick.randrange(40)}", age_years=pick.randrange(90), sex="M")
        for n in range(number)
    ]


def humira(id, terms=HEART, ingredients=None, **columns):
    return case(id, [{"seq": 1, "role": "PS", "name": "HUMIRA", "ingredients": ingredients}], terms, **columns)


@pytest.mark.parametrize("quoted", ["ACM-00601", " acm-00601", "GB-ACME-ACM-00601"])
def test_a_company_number_links_its_own_case_to_the_public_one(home, quoted):
    public = humira(29000001, "Myopericarditis", "ADALIMUMAB", sender="ACME", sender_case_id=quoted)
    assert linked(home, own=[humira("ACM-00601")], fda=[public]) == ["29000001 ACM-00601"]
    assert [link.ground for link in duplicates.update(home).all_linked[0].links] == ["number"]


def test_an_authority_number_links_two_companies(home):
    cases = [case(n, "X", "Rash", sender=f"Company {n}", authority_case_id="GB-MHRA-ADR 2468") for n in (1, 2)]
    assert linked(home, fda=cases) == ["1 2"]


@pytest.mark.parametrize(
    "first, second",
    [
        *(({"sender_case_id": filler}, {"sender_case_id": filler}) for filler in ("NYC", "UNKNOWN", "000000", "12345")),
        ({"sender_case_id": "US-ACME-24680"}, {"sender_case_id": "DE-ACME-24680"}),
        ({"sender_case_id": "A-24680", "sex": "F"}, {"sender_case_id": "A-24680", "sex": "M"}),
        ({"sender_case_id": "A-24680", "age_years": 8}, {"sender_case_id": "A-24680", "age_years": 40}),
        ({"sender_case_id": "A-24680", "event_date": "2025"}, {"sender_case_id": "A-24680", "event_date": "2026-03"}),
    ],
)
def test_a_filler_or_a_number_of_clashing_cases_links_nothing(home, first, second):
    assert linked(home, fda=[case(1, "X", "Rash", **first), case(2, "X", "Rash", **second)]) == []


def test_two_tables_that_count_alike_share_no_patient(home):
    tables = {name: [case(10001, "X", "Rash", sender_case_id="10001")] for name in ("own", "partner")}
    assert linked(home, **tables) == []


def test_a_published_case_from_several_companies_is_one_patient(home):
    copies = [
        case(1, "PRAMIPEXOLE, C:LEVODOPA", "Gambling, Mania, Insomnia", sender="A", **WOMAN),
        case(2, "LEVODOPA, PRAMIPEXOLE DIHYDROCHLORIDE", "Gambling, Mania", "2026-06-20", sender="B", **WOMAN),
        case(3, "PRAMIPEXOLE", "Gambling, Insomnia, Debt", "2026-07-01", sender="C", **WOMAN),
        case(4, "PRAMIPEXOLE, C:LEVODOPA", "Gambling, Mania, Insomnia", sender="D", **WOMAN | {"sex": "M"}),
    ]
    assert linked(home, fda=[*others(), *copies]) == ["1 2 3"]


def test_a_rare_agreement_weighs_more(home):
    def pair(name, drug, terms):
        days = "2024-05-04", "2026-05-04"
        return [case(f"{name}{n}", drug, terms, days[n], sender=f"S{n}", age_years=54, sex="F") for n in (0, 1)]

    common = [case(n, "ASPIRIN", "Nausea, Rash", age_years=n % 90, sex="M") for n in range(900)]
    cases = [*common, *pair("common", "ASPIRIN", "Nausea, Rash"), *pair("rare", "RARIN", "Mania, Gambling")]
    assert linked(home, fda=cases) == ["rare0 rare1"]


def test_a_brand_matches_its_ingredient_in_another_source(home):
    public = [humira(1, "Rash", "ADALIMUMAB"), case(2, "ADALIMUMAB", HEART, "2026-05-20", sender="ACME", **DATED)]
    assert linked(home, own=[humira("A", **DATED)], fda=public) == ["2 A"]


@pytest.mark.parametrize("sender", [None, "ACME"])
@pytest.mark.parametrize("dates", ["both", "start", "none"])
def test_twenty_pupils_vaccinated_on_one_day_stay_twenty_even_in_two_sources(home, sender, dates):
    pupil = {"age_years": 12, "sex": "F", "country": "GB", "outcomes": ["HO"], "sender_case_id": "SCHOOL-77"}
    pupil["event_date"] = "2026-03-09" if dates == "both" else None
    pupil["therapies"] = [] if dates == "none" else [{"drug_seq": 1, "start": "2026-03-09"}]
    vaccine = [{"seq": 1, "role": "PS", "name": "HPV4", "lot": "K1234"}]
    pupils = [case(n, vaccine, "Syncope, Pallor", f"2026-04-{n + 1:02}", **pupil) for n in range(20)]
    assert linked(home, own=pupils, fda=[*others(), *(each | {"sender": sender} for each in pupils)]) == []


@pytest.mark.parametrize("reporter, senders", [("LW", 1), ("CN", 1), ("LW", 40), ("CN", 40)])
def test_plaintiffs_with_one_list_of_terms_stay_apart(home, reporter, senders):
    terms = "Alopecia, Emotional distress, Anxiety, Economic problem, Psychological trauma, Injury"
    plaintiffs = [
        case(n, "DOCETAXEL", terms, reporter=reporter, sender=f"S{n % senders}", age_years=50 + n // 2, sex="F")
        for n in range(40)
    ]
    assert linked(home, fda=[*others(), *plaintiffs]) == []


def test_a_case_that_is_like_two_does_not_join_them(home):
    vague = case("vague", "RARIN", "Mania, Gambling", sender="V", **WOMAN)
    own = [case(n, "RARIN", "Mania, Gambling", **WOMAN) for n in (1, 2)]
    assert linked(home, own=own, fda=[*others(), vague]) == ["vague 1"]


def test_a_case_without_sex_does_not_join_a_man_and_a_woman(home):
    cases = [case(n, "X", HEART, sender=f"S{n}", **DATED | {"sex": sex}) for n, sex in enumerate(["F", None, "M"])]
    assert linked(home, fda=[*others(), *cases]) == ["0 1"]


def test_of_a_company_s_605_cases_only_the_duplicate_and_those_returned_are_linked(home, data):
    ingest(home, [data / "company/own_export.csv"])
    assert linked(home) == ["ACM-00603 ACM-00604"]
    ingest(home, [data / "company/returned_by_faers"])
    assert linked(home) == ["29000001 ACM-00601", "29000002 ACM-00602", "29000003 ACM-00603 ACM-00604"]


def test_real_published_cases_are_linked_with_their_references_hidden(home, shared, tmp_path):
    spec = importlib.util.spec_from_file_location("scorer", shared / "tools/score_duplicates.py")
    spec.loader.exec_module(scorer := importlib.util.module_from_spec(spec))
    cases, out = scorer.rows(shared / "data/faers/dashboard_behaviour.csv.gz"), tmp_path / "pairs.csv"
    scorer.hide(cases, tmp_path / "hidden.csv")
    ingest(home, [tmp_path / "hidden.csv"])
    (home.path / "pharos.toml").touch()
    pharos("duplicates", "--out", out)
    pairs = list(csv.DictReader(out.read_text().splitlines()))
    assert list(pairs[0]) == ["source_a", "case_a", "source_b", "case_b", "ground"]
    shares = {kind: found / known for kind, (found, known) in scorer.score(cases, pairs).items()}
    assert shares["same article"] >= 0.9
    assert shares["other articles"] <= 0.01
    assert shares["one sender's consumers"] <= 0.001
