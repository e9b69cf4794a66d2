"""Young products, changes of patients, bystanders, late reports and narratives."""

import pytest

from pharos.records.run import Run
from pharos.records.signal import Signal
from tests.support.world import HISTORY, QUARTER, planted, reason, run_on, signal, steady, story, watching

pytestmark = pytest.mark.usefixtures("no_drafts")
YEAR = (HISTORY[0], QUARTER[1])


@pytest.fixture
def home(make_home):
    return watching(make_home)


def test_a_young_product_is_compared_with_patients_of_its_own_age(make_home):
    home = watching(make_home, "NEW")
    infants = planted(150, "Cough", HISTORY, "OTHER 1", age_years=0.3) + planted(
        50, "Apnoea", HISTORY, "OTHER 1", age_years=0.3
    )
    news = [
        case
        for number, term in [(15, "Cough"), (6, "Apnoea"), (5, "Intussusception")]
        for case in planted(number, term, QUARTER, "NEW", age_years=0.3)
    ]
    assert story(home, news, infants) == ["INTUSSUSCEPTION"]
    assert signal(home, "Intussusception").rise.basis == "peers"


@pytest.mark.parametrize(("age", "paged"), [(0.1, []), (40, ["APNOEA"])])
def test_a_product_that_moves_to_infants_brings_their_illnesses(home, age, paged):
    infants = [c for term in ("Apnoea", "Cough") for c in planted(120, term, YEAR, "OTHER 1", age_years=0.1)]
    news = [c for term in ("Apnoea", "Ailment 1", "Ailment 2") for c in planted(9, term, QUARTER, age_years=age)]
    history, rest = ([c for c in infants if (str(c["report_date"]) < QUARTER[0]) == early] for early in (True, False))
    adults = planted(200, "Cough", HISTORY, "OTHER 2", age_years=40)
    assert [name for name in story(home, news + rest, history + adults) if name == "APNOEA"] == paged


def test_a_harm_that_trickles_in_over_years(make_home):
    home = watching(make_home, "NEW")
    run_on(home, steady(HISTORY, drugs=()), HISTORY)
    paged = []
    for year in range(2026, 2031):
        span = (f"{year}-04-01", f"{year + 1}-03-31")
        cases = steady(span, drugs=(), others=2) + planted(12, "Ailment 1", span, "NEW", serious=False)
        cases += planted(12, f"Ailment {year % 20}", span, "NEW")[:2] + planted(1, "Myocarditis", span, "NEW")
        paged.append("MYOCARDITIS" in run_on(home, cases, span))
    assert paged == [False, False, True, False, False]


@pytest.mark.parametrize(("launched", "paged"), [(None, []), ("2026-04-01", ["MYOCARDITIS"])])
def test_launched_says_that_earlier_reports_are_no_history(make_home, launched, paged):
    home = make_home(products=[{"name": "NEW", "launched": launched}])
    trials = planted(20, "Myocarditis", HISTORY, "NEW") + planted(20, "Ailment 1", HISTORY, "NEW")
    news = planted(6, "Myocarditis", QUARTER, "NEW") + planted(3, "Ailment 1", QUARTER, "NEW")
    assert story(home, news, trials) == paged


def test_the_page_goes_to_the_product_that_the_cases_point_to(make_home):
    home = watching(make_home, "X", "NEW")
    together, alone = planted(9, "Aphasia", drugs="X, NEW"), planted(5, "Aphasia", drugs="NEW")
    run_on(home, steady(HISTORY, drugs=("X", "X", "X")), HISTORY)
    assert run_on(home, steady(QUARTER, drugs=("X", "X", "X")) + together + alone) == ["APHASIA"]
    assert [(each.drug, each.pages[0].co_suspects) for each in paged(home)] == [("NEW", [])]


def test_a_bystander_is_not_paged_though_it_has_every_case(make_home):
    home, often = watching(make_home, "A", "NEW"), ("A",) * 3
    run_on(home, steady(HISTORY, drugs=often), HISTORY)
    run_on(home, steady(QUARTER, drugs=often) + planted(12, "Aphasia", drugs="A, NEW"))
    assert [each.drug for each in paged(home)] == ["NEW"]


def test_co_suspects_that_the_cases_cannot_tell_apart_share_a_page(make_home):
    home = watching(make_home, "X", "Y")
    run_on(home, steady(HISTORY, drugs=["X, Y"]), HISTORY)
    run_on(home, steady(QUARTER, drugs=["X, Y"]) + planted(9, "Aphasia", drugs="X, Y"))
    pages = {each.drug: each.pages[0] for each in paged(home)}
    assert (pages["X"].co_suspects, pages["Y"].co_suspects, pages["X"].key) == (["Y"], ["X"], pages["Y"].key)


def paged(home):
    return list(home.records.scan(Signal, paged=True))


def test_late_reports_explain_an_excess(home):
    assert story(home, planted(12, "Aphasia", event_date="2023-02")) == []
    assert reason(signal(home, "Aphasia"), "late").figures["cases"] == 12


def test_reports_without_a_date_among_late_ones_are_late_too(home):
    assert story(home, planted(20, "Aphasia", event_date="2023-02") + planted(9, "Aphasia")) == []


def test_a_lawyers_report_elsewhere_does_not_make_late_reports_count(home):
    lawyer = planted(1, "Rash", HISTORY, "OTHER 1", reporter="LW")
    assert story(home, planted(9, "Aphasia", event_date="2023-02"), lawyer) == []


def test_a_long_therapy_is_not_lateness(home):
    assert story(home, planted(9, "Aphasia", therapies=[{"drug_seq": 1, "start": "2019-01-01"}])) == ["APHASIA"]


def test_a_test_heads_no_page(home):
    assert story(home, planted(9, "Biopsy skin abnormal") + planted(9, "Blood sodium increased, Aphasia")) == [
        "APHASIA"
    ]


def test_a_term_that_no_list_knows_is_grave_if_its_cases_are(home):
    story(home, planted(8, "Oddity"))
    assert "serious or fatal unusually often" in reason(signal(home, "Oddity"), "grave").text


@pytest.mark.parametrize(
    ("narrative", "pages"),
    [("Admitted with hepatic failure.", 1), ("No hepatic failure was found.", 0), ("History of hepatic failure.", 0)],
)
def test_a_narrative_that_affirms_a_grave_condition_counts_towards_a_page(home, narrative, pages):
    story(home, planted(2, "Hepatic failure") + [planted(1, f"Ailment {n}", narrative=narrative)[0] for n in range(4)])
    assert [(s.measures.cases, s.pages[0].cases, s.pages[0].from_narratives) for s in paged(home)] == [
        (2, 6, 4)
    ] * pages


def test_three_cases_with_dozens_of_drugs_and_terms_are_not_hundreds_of_findings(home):
    drugs, terms = (", ".join(f"{kind} {n}" for n in range(40)) for kind in ("DRUG", "Oddity"))
    assert story(home, planted(3, terms, drugs=f"X, {drugs}")) == []
    assert not [each for each in home.records.scan(Signal) if each.reaction.startswith("ODDITY")]


def test_a_narrative_past_the_limit_is_passed_over_with_a_warning(home):
    long = planted(1, "Rash", narrative="Admitted with hepatic failure. " * 40_000)
    assert story(home, long + planted(8, "Aphasia")) == ["APHASIA"]
    assert "1 narrative too long to be read" in home.records.last(Run).warnings[0]
