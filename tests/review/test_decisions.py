"""Outcomes, owners, decisions in bulk, and the head of the queue."""

from datetime import date

import pytest

from pharos import Pharos
from pharos.accounts.rights import Role
from pharos.accounts.users import change_account, create_account
from pharos.common.errors import UsageError
from pharos.console.app import create_app
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.review import decisions
from pharos.review.queue import MORNING
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.findings import make_signal, page
from tests.support.forms import filled, forms_on


def stored(home, *reactions, **fields):
    signals = [make_signal(home, reaction=reaction, **fields) for reaction in reactions]
    home.records.save_all(signals)
    return [signal.id for signal in signals]


def states(home):
    return {signal.reaction: signal.state for signal in home.records.scan(Signal)}


@pytest.mark.parametrize(
    ("words", "state", "outcome", "important"),
    [
        ("--outcome identified-risk --important", "closed", "identified risk", True),
        ("--outcome Potential_Risk --not-important", "closed", "potential risk", False),
        ("--outcome refuted", "refuted", "refuted", None),
    ],
)
def test_an_outcome_validates_a_signal_on_its_way(home, words, state, outcome, important):
    (row,) = pharos("signals", "close", page(home), "--reason", "Assessed.", *words.split(), "--json").json
    assert (row["state"], row["outcome"], row["important"]) == (state, outcome, important)
    assert [step.state for step in home.records.require(Signal, row["id"]).history] == ["validated", state]


@pytest.mark.parametrize("words", ["--outcome identified-risk", "--outcome refuted --important", "--outcome causal"])
def test_half_an_outcome_is_refused(home, words):
    id = page(home)
    pharos("signals", "close", id, "--reason", "Assessed.", *words.split(), expect=2)
    assert not home.records.require(Signal, id).history


def test_a_signal_closed_without_an_outcome_waits_for_one_and_reopening_takes_it_away(home):
    api, id = Pharos(), page(home)
    api.decide(id, "validated", "Plausible.")
    assert api.decide(id, "closed", "Done in Jira.")[0].outcome is None
    assert [task.note for task in api.waiting()] == ["It was validated, and closed without an outcome."]
    (signal,) = api.decide(id, "closed", "Assessed.", outcome="potential risk", important=True)
    assert [step.state for step in signal.history] == ["validated", "closed", "closed"]
    assert (signal.ending.verdict, api.waiting()) == ("closed as an important potential risk", [])
    with pytest.raises(UsageError, match="cannot become closed"):
        api.decide(id, "closed", "Again.", outcome="refuted")
    assert api.decide(id, "under review", "A new study.")[0].outcome is None


def test_an_owner_is_someone_who_can_do_the_work(home):
    (id,) = stored(home, "Rash")
    assert pharos("signals", "assign", id, "Anyone", "--json").json[0]["owner"] == "Anyone"
    people = {"reader": (Role.VIEWER, ()), "other": (Role.REVIEWER, ["Neurozan"])}
    for name, (role, products) in (people | dict.fromkeys(("gone", "able"), (Role.REVIEWER, ()))).items():
        create_account(home, name, role, None, actor="test", products=products)
    change_account(home, "gone", actor="test", disabled=True)
    for name in ("nobody", "reader", "other", "gone"):
        assert "These may: able." in pharos("signals", "assign", id, name, expect=2).err
    assert pharos("signals", "assign", id, "Able", "--json").json[0]["owner"] == "able"


def test_a_due_date_is_not_in_the_past_and_can_be_cleared(home, clock):
    (id,) = stored(home, "Rash")
    assert "in the past" in pharos("signals", "assign", id, "a", "--due", "2026-08-03", expect=2).err
    pharos("signals", "assign", id, "a", "--due", "2026-08-04")
    clock.advance(days=9)
    assert decisions.Assign("b", due=date(2026, 8, 4)).record(home, id, "a").owner == "b"
    assert pharos("signals", "assign", id, "c", "--json").json[0]["due"] == "2026-08-04"
    assert pharos("signals", "assign", id, "c", "--due", "", "--json").json[0]["due"] is None
    assert "Assigned to c, with no due date by assessor" in pharos("signals", "show", id).out


def test_if_one_signal_cannot_take_a_decision_none_does(engine, home):
    ids = stored(home, "Rash", "Gout")
    decisions.decide(home, ids[1], State.VALIDATED, "a", "Plausible.")
    for others in ([ids[1]], ["S-0"]):
        pharos("signals", "dismiss", ids[0], *others, "--reason", "Known.", expect=2)
    assert states(home) == {"Rash": "new", "Gout": "validated"}


@pytest.fixture
def mixed(home):
    """Only Rash and Gout may be swept."""
    page(home, reaction="Paged")
    stored(home, "Fatal", deaths=1)
    stored(home, "Elsewhere", drug="NEUROZAN")
    stored(home, "Ended", state=State.CLOSED)
    return stored(home, "Rash", "Gout")


SWEPT = {"Paged": "new", "Fatal": "new", "Elsewhere": "new", "Ended": "closed"}


def test_all_of_a_product_leaves_out_unanswered_pages_and_deaths(home, mixed):
    pharos("signals", "review", "--all-of", "cardivex", "--reason", "Why.")
    assert states(home) == SWEPT | {"Rash": "under review", "Gout": "under review"}
    assert "has no signal" in pharos("signals", "ack", "--all-of", "cardivx", expect=2).err


def test_select_all_takes_only_what_was_shown_and_is_still_harmless(home, mixed):
    person = Person(create_app(home), "person", "reviewer")
    (form,) = forms_on(person.get("/?product=CARDIVEX"), "/decisions")
    stored(home, "Later")
    home.records.update(Signal, mixed[1], lambda signal: setattr(signal, "deaths", 1))
    preview = person.post("/decisions", data=filled(form, everything="yes", state="non-validated", reason="Known."))
    assert states(home)["Rash"] == "new" and "1 signal left out" in preview.text
    person.post("/decisions", data=filled(forms_on(preview, "/decisions")[0]))
    assert states(home) == SWEPT | {"Rash": "non-validated", "Gout": "new", "Later": "new"}


def test_select_all_undoes_no_decision(home, mixed):
    person = Person(create_app(home), "person", "reviewer")
    (form,) = forms_on(person.get("/"), "/decisions")
    decisions.decide(home, mixed[0], State.VALIDATED, "colleague", "Plausible.")
    reply = person.post("/decisions", data=filled(form, everything="yes", state="under review", reason="All."))
    person.post("/decisions", data=filled(forms_on(reply, "/decisions")[0]))
    assert (states(home)["Rash"], states(home)["Gout"]) == ("validated", "under review")
    pharos("signals", "review", "--all-of", "cardivex", "--reason", "All.")
    assert states(home)["Rash"] == "validated"


def test_the_list_is_a_mornings_worth_in_the_order_of_the_console(home):
    stored(home, *(f"Term {n}" for n in range(30)), priority=5)
    stored(home, "Ended", priority=99, state=State.CLOSED)
    paged = page(home, reaction="Paged", priority=1)
    out = pharos("signals", "list").out
    shown = [line.split()[0] for line in out.splitlines() if line.startswith("S-")]
    assert (len(shown), shown[0]) == (MORNING, paged)
    assert "17 more" in out
    person = Person(create_app(home), "person", "viewer")
    assert [row["id"] for row in person.get("/api/v1/signals", headers=person.bearer).json()["items"]][
        :MORNING
    ] == shown
    assert [row["priority"] for row in pharos("signals", "list", "--json").json] == [99, *[5] * 30, 1]
