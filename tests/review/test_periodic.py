"""The periodic review."""

from collections import defaultdict

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from pharos import DataWarning, Pharos
from pharos.common.errors import Conflict, UsageError
from pharos.console.app import create_app
from pharos.operations import periodic_answers
from pharos.operations.periodic_review import start_review
from pharos.records.evidence import Label
from pharos.records.periodic_review import PeriodicReview, ReviewedCases
from pharos.records.signal import Signal
from pharos.review.periodic import events, reading
from pharos.review.periodic.pairs import counted_pairs
from tests.support.cases import case, load, tombstone
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.findings import make_signal
from tests.support.forms import filled, forms_on, send

FIRST = [
    case(1, "CARDIVEX", "Nausea, Rash", serious=False, age_years=70, age_group="elderly"),
    case(2, "CARDIVEX", "Nausea", serious=False),
    case(3, "CARDIVEX", "Cough", serious=True, outcomes=["HO"], age_years=9, age_group="child"),
    case(4, "CARDIVEX", "Fall", serious=False),
    case(5, "NEUROZAN, C:CARDIVEX", "Nausea"),
]


def rows(*columns):
    found = pharos("periodic", "show", "cardivex", "--json").json["rows"]
    return {row["reaction"]: tuple(row[name] for name in columns) for row in found}


@pytest.fixture
def reviewed(home, clock):
    load(home, FIRST, "own", background=False)
    pharos("periodic", "start", "Cardivex")
    pharos("periodic", "answer", "cardivex", "nausea", "Fall", "--as", "monitor", "--comment", "Watch the elderly.")
    assert "2 pairs without an answer" in pharos("periodic", "sign-off", "cardivex", expect=2).err
    pharos("periodic", "accept", "cardivex")
    pharos("periodic", "answer", "cardivex", "Cough", "--as", "no-signal")
    clock.advance(days=10)
    return pharos("periodic", "sign-off", "cardivex", "--json").json["id"]


def test_new_is_what_the_last_review_did_not_see(engine, home, reviewed, logged):
    later = [
        case(6, "CARDIVEX", "Nausea", "2019-01-01", serious=False),  # Old, and yet never seen.
        case(2, "CARDIVEX", "Nausea, Gout", version=2, serious=False),  # Gains a term.
        case(3, "CARDIVEX", "Cough", version=2, serious=True, outcomes=["DE"], age_years=9, age_group="child"),
        case(4, "CARDIVEX", "Fall", version=2, serious=False, narrative="Nothing graver."),
        tombstone(1),
    ]
    load(home, later, "own")
    pharos("periodic", "start", "cardivex")
    assert rows("new_cases", "total_cases", "new_fatal", "new_children", "follow_ups", "flags", "proposal") == {
        "GOUT": (1, 1, 0, 0, 0, ["targeted"], None),
        "COUGH": (1, 1, 1, 1, 1, ["fatal"], None),
        "NAUSEA": (1, 2, 0, 0, 0, [], "monitor"),
        "FALL": (0, 1, 0, 0, 0, [], None),
    }
    progress = pharos("periodic", "accept", "cardivex", "--json").json
    assert (progress["answered"], progress["pairs"], progress["extents"][0]["new_cases"]) == (1, 3, 3)
    assert rows("disposition")["COUGH"] == (None,)
    assert [action.removeprefix("periodic review ") for action in logged(reviewed)] == [
        *("started", "answered", "answered", "answered", "signed off")
    ]


def test_a_review_with_nothing_new_needs_no_answer_and_carries_dispositions_on(home, reviewed):
    api = Pharos().periodic
    assert api.start("cardivex").pairs == 0
    with pytest.warns(DataWarning, match="Nothing has been loaded into source own since the last review"):
        api.show("cardivex")
    api.sign_off("cardivex")
    load(home, [case(7, "CARDIVEX", "Fall", serious=False)], "own")
    assert api.start("cardivex").number == 3
    assert rows("last_disposition", "last_comment", "proposal")["FALL"] == ("monitor", "Watch the elderly.", "monitor")
    with pytest.raises(Conflict, match="signed off"):
        api.answer(reviewed, "Fall", "signal")
    assert not list(home.records.scan(Signal))


def test_it_is_due_a_period_after_the_last_count(home, reviewed, clock):
    due = {row["drug"]: row["due"] for row in pharos("periodic", "list", "--json").json}
    assert due == {"NEUROZAN": "2026-09-04", "CARDIVEX": "2026-11-04"}
    clock.advance(days=21)
    assert [(task.kind, task.title) for task in Pharos().waiting()] == [("periodic review", "NEUROZAN")]


def test_cases_that_come_during_a_review_are_counted_again_or_left_for_the_next(home):
    load(home, FIRST, "own", background=False)
    api = Pharos().periodic
    api.start("cardivex")
    api.accept("cardivex")
    api.answer("cardivex", "Cough", "monitor")
    load(home, [case(6, "CARDIVEX", "Rash", serious=False)], "own")
    assert "has new data" in pharos("periodic", "show", "cardivex").err
    assert set(api.start("cardivex").answers) == {"own/NAUSEA", "own/COUGH", "own/FALL"}
    assert len(list(home.records.scan(ReviewedCases))) == 1
    api.accept("cardivex")
    load(home, [case(7, "CARDIVEX", "Fall", serious=False)], "own")
    api.sign_off("cardivex")
    api.start("cardivex")
    assert [name for name, (new,) in rows("new_cases").items() if new] == ["FALL"]


def test_the_answer_signal_raises_one_and_is_not_carried_over_once_that_has_ended(home):
    load(home, FIRST, "own", background=False)
    api = Pharos()
    review = api.periodic.start("cardivex")
    api.periodic.answer("cardivex", "cough", "signal", "A child in hospital.")
    (signal,) = home.records.scan(Signal)
    assert (signal.reaction, signal.origin, signal.raisings[0].reference) == ("COUGH", "periodic review", review.id)
    assert signal.measures.cases == 1
    api.periodic.accept("cardivex")
    api.periodic.sign_off("cardivex")
    load(home, [case(6, "CARDIVEX", "Cough", serious=False)], "own")
    api.periodic.start("cardivex")
    assert rows("proposal", "signal")["COUGH"] == ("signal", signal.id)
    api.decide(signal.id, "non-validated", "A cold.")
    assert rows("proposal")["COUGH"] == (None,)


def test_sources_stay_apart_and_a_first_review_can_begin_at_a_day(home, tmp_path):
    others = [case(f"b{n}", f"FILLER {n % 5}", "Nausea" if n % 100 else "Rash") for n in range(600)]
    load(home, others + [case(n, "CARDIVEX", "Rash", f"2026-0{n}-01") for n in range(1, 6)])
    load(home, FIRST, "own", background=False)
    api = Pharos()
    api.periodic.start("cardivex", since="2026-04-01")
    with pytest.raises(UsageError, match="sources fda and own"):
        api.periodic.answer("cardivex", "rash", "listed")
    api.periodic.answer("cardivex", "rash", "listed", "=SUM(A1)", source="fda")
    pharos("periodic", "show", "cardivex", "--out", tmp_path / "review.xlsx")
    header, *cells = CalamineWorkbook.from_path(tmp_path / "review.xlsx").get_sheet_by_index(0).to_python()
    first = dict(zip(header, cells[0], strict=True))
    wanted = {"source": "fda", "new_cases": 2, "total_cases": 5, "flags": "newly disproportionate"}
    assert {name: first[name] for name in wanted} == wanted
    assert first["prr"] == pytest.approx(api.screen("cardivex", source="fda")["prr"][0].as_py())
    assert first["comment"] == "=SUM(A1)"


def test_a_misspelt_product_is_refused_and_one_without_cases_says_so(home):
    load(home, FIRST[:1])
    assert "Watched: CARDIVEX, NEUROZAN" in pharos("periodic", "start", "cardivx", expect=2).err
    assert "No case in source fda names the product" in pharos("periodic", "start", "neurozan").err
    assert pharos("periodic", "sign-off", "neurozan", "--json").json["pairs"] == 0


# Each case's terms, and its gravity: not serious, serious or fatal. `a` is another name of `A`.
CASES = st.dictionaries(st.sampled_from("12345"), st.tuples(st.sets(st.sampled_from("aABC")), st.integers(0, 2)))


@given(before=CASES, now=CASES)
def test_the_count_of_new_cases_is_that_of_a_plain_loop(before, now):
    def table(cases, name=str):
        flat = [(id, term, gravity) for id, (terms, gravity) in cases.items() for term in set(map(name, terms))]
        return pa.Table.from_pylist(
            [{"source": "s", "case_id": id, "reaction": t, "serious": g > 0, "fatal": g > 1} for id, t, g in flat],
            events.EVENTS,
        )

    wanted = defaultdict(int)
    for id, (terms, gravity) in now.items():
        old_terms, old_gravity = before.get(id, ((), 0))
        for term in set(map(str.upper, terms)):
            wanted[term] += term not in map(str.upper, old_terms) or gravity > old_gravity
    found = events.compared(table(now, str.upper), events.unpacked(events.packed(table(before))), str.upper)
    assert {pair.reaction: pair.new["cases"] for pair in counted_pairs(found)} == wanted


def test_a_signal_that_was_evaluated_with_all_its_cases_accounts_for_them_and_stays_closed(home):
    load(home, [case(1, "CARDIVEX", "Coma", outcomes=["DE"])])
    api = Pharos()
    id = api.open_signal("cardivex", "Coma", origin="case", reason="A death.").id
    api.decide(id, "closed", "Assessed.", outcome="potential risk", important=True)
    pharos("periodic", "start", "cardivex")
    pharos("periodic", "answer", "cardivex", "Coma", "--as", "signal")
    assert api.signal(id).state == "closed"
    load(home, [case(2, "CARDIVEX", "Coma")])
    pharos("periodic", "start", "cardivex")
    api.periodic.answer("cardivex", "Coma", "signal")
    assert api.signal(id).state != "closed"


def test_a_reaction_with_an_open_signal_is_not_proposed_as_no_signal(home):
    load(home, FIRST, "own", background=False)
    home.records.save(make_signal(home, reaction="RASH", source="own"))
    Pharos().periodic.start("cardivex")
    assert rows("proposal")["RASH"] == ("monitor",)


def test_routine_is_only_what_is_listed_or_not_serious(home):
    home.records.save(Label(id="CARDIVEX", title="Label", terms={"Pneumonia": False, "Sepsis": True, "Stroke": False}))
    company = [{"term": "Stroke", "listed": False}]
    grave = [case(6, "CARDIVEX", "Pneumonia"), case(7, "CARDIVEX", "Sepsis", outcomes=["DE"])]
    load(home, [*FIRST, *grave, case(8, "CARDIVEX", reactions=company)], "own", background=False)
    pharos("periodic", "start", "cardivex")
    said = pharos("periodic", "accept", "cardivex").out
    assert 'Recorded "no signal" for 3 pairs and "listed" for 1 pair' in said and "3 pairs still to be read" in said
    left = {
        name: (listing, proposal)
        for name, (given, listing, proposal) in rows("disposition", "listing", "proposal").items()
        if not given
    }
    assert left == {"COUGH": ("not listed", None), "SEPSIS": ("listed", None), "STROKE": ("not listed", None)}


def test_accepting_keeps_what_was_typed_and_nothing_that_was_only_filled_in(home):
    load(home, [*FIRST, case(6, "CARDIVEX", "Gout", serious=False)], "own", background=False)
    api = Pharos()
    api.open_signal("cardivex", "Gout", origin="case", reason="Targeted.")
    page, person = f"/periodic/{api.periodic.start('cardivex').id}", Person(create_app(home), "ann", "reviewer")
    typed = {"disposition.own/COUGH": "monitor", "comment.own/RASH": "Mild.", "disposition.own/FALL": ""}
    send(person, page, f"{page}/routine", **typed)
    assert "Recorded your own 2 answers" in person.get(page).text
    assert rows("disposition", "comment", "proposal") == {
        "GOUT": (None, None, "signal"),
        "COUGH": ("monitor", "", None),
        "NAUSEA": ("no signal", "", None),
        "RASH": ("no signal", "Mild.", None),
        "FALL": (None, None, "no signal"),
    }


@pytest.mark.parametrize("format", [2, 3])
def test_a_signed_review_gains_no_later_signal_and_is_not_counted_again(home, clock, format):
    load(home, FIRST, "own", background=False)
    api, person = Pharos(), Person(create_app(home), "ann", "reviewer")
    page = f"/periodic/{(id := api.periodic.start('cardivex').id)}"
    api.periodic.answer(id, "Cough", "signal")
    api.periodic.accept(id)
    (count_again,) = forms_on(person.get(page), "/periodic")
    api.periodic.sign_off(id)
    if format == 2:
        home.records.update(PeriodicReview, id, lambda review: setattr(review, "signals", None))

    def shown():
        return [person.get(page + view).text.partition("<main")[2] for view in ("", "?view=all")], person.get(
            f"{page}/pairs.csv"
        ).text

    before = shown()
    assert "Signal: " in before[0][0]
    clock.advance(hours=1)
    api.decide(rows("signal")["COUGH"][0], "non-validated", "A cold.")
    api.open_signal("cardivex", "Rash", origin="case", reason="Later.")
    load(home, [case(6, "CARDIVEX", "Rash"), tombstone(2)], "own")
    assert shown() == before
    assert person.post("/periodic", data=filled(count_again)).status_code == 409
    assert [review.id for review in home.records.scan(PeriodicReview)] == [id]


def test_a_review_keeps_only_its_new_cases_and_old_ones_of_a_new_synonym_are_new(home, make_home, reviewed):
    load(home, [case(6, "CVX-202", "Gout"), case(7, "CARDIVEX", "Fall", serious=False)], "own")
    second = start_review(home, "cardivex", "ann")
    assert reading.events_in(home.records, second)["case_id"].to_pylist() == ["7"]
    periodic_answers.sign_off(home, periodic_answers.accept_routine(home, second, "ann"), "lead")
    home = make_home(products=[{"name": "Cardivex", "synonyms": "CVX-202"}])
    assert reading.events_in(home.records, start_review(home, "cardivex", "ann"))["case_id"].to_pylist() == ["6"]


def test_a_review_follows_one_of_format_2_which_kept_all_its_cases(home, reviewed):
    counts = home.records.require(PeriodicReview, reviewed).counts
    home.records.update(ReviewedCases, counts, lambda stored: setattr(stored, "seen", None))
    load(home, [case(7, "CARDIVEX", "Fall", serious=False)], "own")
    assert reading.events_in(home.records, start_review(home, "cardivex", "ann"))["case_id"].to_pylist() == ["7"]


def test_reviews_follow_a_renamed_product_and_a_signed_one_keeps_its_name(home, make_home, reviewed):
    home = make_home(products=[{"name": "Newname", "synonyms": "Cardivex"}])
    second = start_review(home, "newname", "ann")
    assert (second.number, second.pairs) == (2, 0)
    assert set(reading.exported(home, reading.find_review(home, reviewed), "ann")["drug"].to_pylist()) == {"CARDIVEX"}
