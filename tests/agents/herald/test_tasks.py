"""Work that has an owner and a date is chased as a page is. The clock starts on Tuesday 4 August at 06:00."""

import json
from datetime import date

import pytest

from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.agents.herald.tick import tick
from pharos.documents import approval
from pharos.records.draft import Draft, content_hash
from pharos.records.review import ActionKind
from pharos.review import actions
from tests.support.cases import case, load
from tests.support.findings import make_signal
from tests.support.services import LEAD, VP

ANN, PRIVATE = "ann@example.org", "See case 90000001."


@pytest.fixture
def home(team):
    home = team(people={"addresses": {"Ann": ANN}})
    for name in ("ann", "bob"):
        create_account(home, name, Role.REVIEWER, None, actor="test")
    return home


@pytest.fixture
def signal(home):
    home.records.save(signal := make_signal(home))
    return signal.id


@pytest.fixture
def days(services, clock):
    def run(home, number):
        """Who is told what on each of the next days, by ticks at 06:00 and 18:00. The digest is left out."""
        told = []
        for _ in range(number):
            services.forget()
            for _ in range(2):
                assert not tick(home).failed
                clock.advance(hours=12)
            assert "90000001" not in json.dumps([services.slack.posts, list(map(str, services.mail.mails))])
            told.append([(to, s.partition(":")[0]) for to, s in services.mail.subjects if "digest" not in s])
        return told

    return run


def test_an_action_is_told_reminded_of_and_escalated_once(home, signal, days):
    actions.AddAction(PRIVATE, owner="ann", due=date(2026, 8, 6), kind=ActionKind.LABEL_VARIATION).record(
        home, signal, "bob"
    )
    reminders = [(ANN, "Reminder"), (LEAD, "Reminder")]
    assert days(home, 5) == [[(ANN, "Action")], [], reminders, [*reminders, (VP, "Overdue action")], reminders]
    actions.FinishAction(1).record(home, signal, "ann")
    assert days(home, 1) == [[]]


def test_the_lead_stands_in_for_an_owner_without_an_address(home, signal, days):
    actions.AddAction(PRIVATE, owner="bob", due=date(2026, 8, 5)).record(home, signal, "ann")
    assert days(home, 2) == [[(LEAD, "Action")], [(LEAD, "Reminder")]]


def test_an_emerging_issue_is_chased_daily_until_the_authorities_are_told(home, signal, days):
    actions.DeclareEmerging(PRIVATE).record(home, signal, "ann")
    told = days(home, 5)
    assert {tuple(to for to, _ in day) for day in told[1:]} == {(ANN, LEAD, VP)}
    deadlines = [day[0][1].removeprefix("Emerging safety issue, notification ") for day in told]
    assert deadlines == ["due 2026-08-07"] * 3 + ["due today", "OVERDUE"]
    actions.FinishAction(1, note="Sent.").record(home, signal, "ann")
    assert days(home, 1) == [[]]


def test_a_periodic_review_is_reminded_of_weekly_once_due_and_the_digest_links_to_it(team, services, days):
    home = team(products=[{"name": "cardivex", "review_every": "1 week"}], alerts={"overdue_days": 9999})
    load(home, [case(1, "CARDIVEX", "Nausea")])
    reminded = [n for n, day in enumerate(days(home, 15)) if (LEAD, "Reminder") in day]
    assert reminded == [7, 14]
    assert "/periodic?drug=CARDIVEX" in services.mail.text(LEAD)
    tick(home, digest=True)
    assert "CARDIVEX: due on 2026-08-11\r\n  http://localhost:8000/periodic?drug=CARDIVEX" in services.mail.text(LEAD)


def test_a_draft_that_cannot_be_approved_is_chased_with_its_author_and_then_escalated(home, days, clock, services):
    fields = {"series": "R-1", "version": 1, "form": "summary", "title": "Summary", "source": "fda", "gaps": 2}
    made = {"data_cut": "x", "created_at": clock(), "created_by": "ann", "content_hash": content_hash("")}
    home.records.save(Draft(id="R-1-v1", **fields, **made))
    approval.submit(home, "R-1-v1", "ann")
    waiting, overdue = [day for day in days(home, 3) if day][:2]
    assert (waiting, {to for to, _ in overdue}) == ([(ANN, "Approval waiting")], {ANN, LEAD, VP})
    assert "It has 2 gaps. It waits for ann." in " ".join(services.mail.text(VP).split())


def test_a_draft_that_is_sent_back_tells_its_writer_once_without_the_reason(home, days, clock):
    fields = {"series": "R-1", "version": 1, "form": "summary", "title": "Summary", "source": "fda"}
    made = {"data_cut": "x", "created_at": clock(), "created_by": "ann", "content_hash": content_hash("")}
    home.records.save(Draft(id="R-1-v1", **fields, **made))
    approval.submit(home, "R-1-v1", "ann")
    approval.send_back(home, "R-1-v1", "bob", PRIVATE)
    assert days(home, 2) == [[(ANN, "Sent back")], []]
