import pytest

from pharos.agents import herald
from pharos.agents.herald.tick import tick
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.review import decisions
from tests.support.findings import CRITICAL, page, paged, store, told
from tests.support.services import CLOUD_ID


@pytest.mark.parametrize("cloud", [True, False])
def test_jira_finds_the_ticket_of_an_unanswered_create(team, services, clock, cloud):
    services.jira.cloud, services.jira.faults = cloud, ["drop"]
    home = team()
    id = page(home, tier=Tier.HIGH)
    herald.deliver(home)
    signal = home.records.get(Signal, id)
    signal.tier = Tier.CRITICAL
    store(home, paged(home, signal, "The tier rose."))
    assert "search to catch up" in herald.deliver(home, at_once=True).failed[0]
    clock.advance(minutes=11)
    services.jira.expired = True
    assert "PHAROS_JIRA_TOKEN" in herald.deliver(home).failed[0]
    services.jira.expired = False
    assert not herald.deliver(home, at_once=True).failed
    assert list(services.jira.issues) == ["PV-1"] == [home.records.get(Signal, id).ticket]
    assert "The tier rose." in "".join(services.jira.issues["PV-1"]["comments"])


def test_jira_creates_the_ticket_once_it_is_sure_that_there_is_none(home, services, clock):
    services.jira.faults = ["500"]
    page(home)
    herald.deliver(home)
    clock.advance(minutes=10)
    assert not herald.deliver(home).failed
    assert [issue["fields"]["summary"] for issue in services.jira.issues.values()] == [CRITICAL]


@pytest.mark.parametrize("cloud", [True, False])
def test_moving_the_ticket_is_an_answer_with_the_persons_name(team, services, clock, cloud):
    services.jira.cloud = cloud
    home = team(jira={"statuses": {"Rejected": "non-validated"}})
    id = told(home, services)
    clock.advance(minutes=110)
    tick(home)
    services.jira.move("PV-1", "Safety Lead", "In Progress", "indeterminate")
    clock.advance(minutes=10)
    tick(home)
    assert not services.mail.mails
    services.jira.move("PV-1", "Safety Lead", "Rejected", "done")
    tick(home, at_once=True)
    assert [(step.actor, step.state, step.reason) for step in home.records.get(Signal, id).history] == [
        ("Safety Lead (Jira)", "under review", "Moved PV-1 to In Progress."),
        ("Safety Lead (Jira)", "non-validated", "Moved PV-1 to Rejected."),
    ]


def test_a_move_is_found_behind_more_edits_than_clouds_search_gives(home, services, clock):
    id = told(home, services)
    clock.advance(minutes=10)
    edits = [{"created": "2026-01-01T00:00:00.000+0000", "items": [{"field": "description"}]}] * 110
    services.jira.issues["PV-1"]["changelog"]["histories"] += edits
    services.jira.move("PV-1", "Safety Lead", "In Progress", "indeterminate")
    services.jira.issues["PV-1"]["changelog"]["histories"] += edits
    tick(home, at_once=True)
    assert home.records.get(Signal, id).state is State.UNDER_REVIEW


def test_old_moves_robots_and_our_own_reopening_answer_nothing(home, services, clock):
    id = told(home, services)
    clock.advance(minutes=10)
    services.jira.move("PV-1", "Automation", "In Progress", "indeterminate", accountType="app")
    tick(home, at_once=True)
    assert home.records.get(Signal, id).state is State.NEW
    clock.advance(minutes=1)
    services.jira.move("PV-1", "Safety Lead", "Done", "done")
    tick(home, at_once=True)
    clock.advance(minutes=1)
    signal = home.records.get(Signal, id)
    assert signal.state is State.CLOSED
    signal.state = State.NEW
    store(home, paged(home, signal, "The cases have doubled."))
    for _ in range(2):
        tick(home, at_once=True)
        assert home.records.get(Signal, id).unanswered_since


@pytest.mark.parametrize("cloud", [True, False])
def test_an_answer_on_the_last_page_of_a_search_stops_the_escalation(team, services, clock, cloud):
    services.jira.cloud = cloud
    home = team()
    ids = [told(home, services, "CARDIVEX", f"Reaction {n}") for n in range(5)]
    clock.advance(hours=2)
    for key in services.jira.issues:
        services.jira.move(key, "Safety Lead", "In Progress", "indeterminate")
    tick(home)
    assert {home.records.get(Signal, id).state for id in ids} == {State.UNDER_REVIEW}
    assert not services.mail.mails
    # The search alone found them.
    assert not services.jira.read


def test_a_scoped_token_is_given_its_address_and_works_there(team, services):
    services.jira.scoped = True
    page(team())
    assert f"https://api.atlassian.com/ex/jira/{CLOUD_ID}" in herald.deliver(team()).failed[0]
    assert not herald.deliver(team(jira={"url": f"{services.jira.url}/ex/jira/{CLOUD_ID}"}), at_once=True).failed
    assert list(services.jira.issues) == ["PV-1"]


@pytest.mark.parametrize("found_by", ["page", "decision", "poll"])
def test_a_deleted_ticket_is_made_again(home, services, clock, found_by):
    id = told(home, services)
    clock.advance(minutes=20)
    del services.jira.issues["PV-1"]
    if found_by == "page":
        store(home, paged(home, home.records.get(Signal, id), "The first death."))
    elif found_by == "decision":
        decisions.decide(home, id, State.UNDER_REVIEW, "reviewer", "")
    assert not (tick if found_by == "poll" else herald.deliver)(home).failed
    assert list(services.jira.issues) == ["PV-2"] == [home.records.get(Signal, id).ticket]
    issue = services.jira.issues["PV-2"]
    assert (issue["fields"]["summary"], len(issue["comments"])) == (CRITICAL, int(found_by == "decision"))


def test_no_ticket_is_made_for_an_ended_signal_or_while_the_project_is_out_of_sight(home, services, clock):
    id = told(home, services, tier=Tier.HIGH)
    clock.advance(minutes=20)
    services.jira.hidden = True
    assert "permission" in tick(home, at_once=True).failed[0]
    assert home.records.get(Signal, id).ticket == "PV-1"
    services.jira.hidden = False
    services.jira.issues.clear()
    decisions.decide(home, id, State.CLOSED, "reviewer", "Known.")
    assert not tick(home, at_once=True).failed
    assert services.jira.made == 1
