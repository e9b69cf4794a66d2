"""What must wake nobody, and is shown all the same."""

import pytest

from pharos.agents import pipeline
from pharos.records.review import State
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.review import decisions
from tests.support.cases import tombstone
from tests.support.world import (
    HISTORY,
    QUARTER,
    planted,
    reason,
    run_on,
    signal,
    steady,
    story,
    watching,
    week_after,
)

pytestmark = pytest.mark.usefixtures("no_drafts")
NEXT = week_after(QUARTER)


@pytest.fixture
def home(make_home):
    return watching(make_home)


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"reporter": "LW"}, "lawyers"),
        ({"indications": [{"drug_seq": 1, "term": "Aphasia"}]}, "indication"),
        ({"serious": False}, "seriousness"),
    ],
)
def test_an_explained_rise_is_held_back_with_its_reason(home, columns, code):
    assert story(home, planted(12, "Aphasia", **columns)) == []
    found = signal(home, "Aphasia")
    assert found.held_back
    assert (found.measures.cases, reason(found, code).bearing) == (12, "against")


def test_the_usual_indication_is_presumed_where_none_is_given(home):
    stated = planted(12, "Aphasia", indications=[{"drug_seq": 1, "term": "Aphasia"}])
    unknown = planted(8, "Aphasia", indications=[{"drug_seq": 1, "term": "Product used for unknown indication"}])
    assert story(home, stated + unknown) == []


def test_off_label_use_is_no_medical_event(home):
    assert story(home, planted(12, "Off label use")) == []
    assert signal(home, "Off label use").held_back == "It is not a medical event."


@pytest.mark.parametrize(("recent", "paged"), [(60, []), (250, ["APHASIA"])])
def test_a_listed_reaction_pages_only_when_it_rises_sharply(make_home, recent, paged):
    (make_home().path / "label.txt").write_text("Aphasia\n")
    home = make_home(products=[{"name": "X", "label": "label.txt"}], detection={"standing_overdispersion": 0.01})
    assert story(home, planted(recent, "Aphasia", QUARTER), history=planted(60, "Aphasia", HISTORY)) == paged
    assert bool(signal(home, "Aphasia").held_back) == (not paged)


def test_a_batch_is_a_volume_spike_and_no_page(home):
    assert story(home, steady(("2026-06-22", "2026-06-24"), drugs=["X"] * 40, others=0)) == []
    (spike,) = (spike for run in home.records.scan(Run) for spike in run.spikes)
    assert (spike.cases, spike.expected) == (127, 7)


def test_a_wave_in_all_drugs_is_no_page(home):
    assert story(home, planted(10, "New term") + planted(80, "New term", drugs="OTHER 1")) == []


def test_one_story_is_one_page_under_its_narrowest_name(home):
    assert story(home, planted(12, "Blindness, Headache")) in (["BLINDNESS"], ["HEADACHE"])
    (found,) = (each for each in home.records.scan(Signal) if not each.reaction.startswith("AILMENT"))
    assert {found.reaction, *found.related} == {"BLINDNESS", "HEADACHE", "VISION LOSS"}


def test_a_rise_that_the_baseline_told_of_stays_quiet(home):
    assert story(home, [], history=planted(12, "Aphasia", ("2026-03-02", "2026-03-27"))) == []
    assert signal(home, "Aphasia").opened_as == "rising"


def test_older_history_is_a_baseline(home):
    older = ("2025-01-01", "2025-06-30")
    run_on(home, steady(HISTORY), HISTORY)
    assert run_on(home, steady(older) + planted(9, "Aphasia", ("2025-06-02", "2025-06-27")), older) == []
    assert home.records.last(Run).baseline_products == ["X"]


def test_old_cases_under_a_new_name_are_a_baseline(make_home):
    story(watching(make_home), planted(9, "Aphasia", drugs="BRAND", outcomes=["DE"]))
    run = pipeline.run(make_home(products=[{"name": "X", "synonyms": ["Brand"]}]))
    assert (run.paged, run.noticed, run.baseline_products) == ([], 0, ["X"])


@pytest.mark.parametrize("closed", [False, True])
def test_a_paged_signal_is_quiet_until_it_steps_up(home, closed):
    story(home, planted(40, "Aphasia"))
    if closed:
        decisions.decide(home, signal(home, "Aphasia").id, State.CLOSED, "reviewer", "Not causal.")
    assert run_on(home, planted(12, "Aphasia", NEXT), NEXT) == []
    assert run_on(home, planted(60, "Aphasia", NEXT), NEXT) == ["APHASIA"]
    found = signal(home, "Aphasia")
    assert (found.state, [page.cases for page in found.pages]) == (State.NEW, [40, 72])


def test_a_signal_whose_cases_were_withdrawn_says_so(home):
    news = planted(8, "Aphasia")
    story(home, news)
    assert run_on(home, [tombstone(c["case_id"]) for c in news]) == []
    found = signal(home, "Aphasia")
    assert (found.measures.cases, reason(found, "withdrawn").figures) == (0, {"cases": 8})
    assert any("withdrawn" in delivery.note for delivery in found.deliveries if delivery.purpose == "update")


def test_a_designated_event_is_a_signal_from_its_first_case(make_home):
    (make_home().path / "dme.csv").write_text("pt\nAphasia\n")
    home = watching(make_home, vocabulary={"dme": "dme.csv"})
    assert story(home, planted(1, "Aphasia")) == []
    assert signal(home, "Aphasia").opened_as == "designated"


def test_a_date_beyond_the_cut_off_is_news_and_moves_no_cut_off(home):
    assert story(home, planted(9, "Aphasia", ("2026-07-20", "2026-07-24"))) == ["APHASIA"]
    assert str(signal(home, "Aphasia").cutoff) == QUARTER[1]


def test_a_group_with_its_terms_own_name_is_no_news_in_the_next_run(home):
    assert story(home, planted(8, "Pancreatitis")) == ["PANCREATITIS"]
    run_on(home, steady(NEXT), NEXT)
    assert {delivery.purpose for delivery in signal(home, "Pancreatitis").deliveries} == {"page"}
