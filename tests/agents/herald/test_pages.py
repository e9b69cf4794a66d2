"""What is sent, and to whom."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.agents import herald
from pharos.agents.herald import buttons
from pharos.agents.herald.channels import open_channels
from pharos.agents.herald.channels.base import Envelope
from pharos.agents.herald.channels.jira.sender import wiki_text
from pharos.agents.herald.channels.slack import blocks
from pharos.agents.herald.tick import tick
from pharos.records.delivery import DeliveryState
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.review import State
from pharos.records.run import Outcome
from pharos.records.signal import Signal
from pharos.review import decisions
from tests.support.findings import WHY_NOW, make_signal, page, paged, store
from tests.support.services import LEAD, VP

CRITICAL, HIGH = "CRITICAL: CARDIVEX – Blindness", "HIGH: CARDIVEX – Syncope"
HOSTILE = "<!channel> {code}\n=1+1"


def test_exactly_the_tier_table_and_nothing_twice(engine, home, services):
    page(home)
    page(home, "CARDIVEX", "Syncope", Tier.HIGH)
    store(home, Outcome(signal=make_signal(home, "CARDIVEX", "Rash", Tier.MONITORING), opened=True))
    assert not herald.deliver(home).failed
    assert not herald.deliver(home, at_once=True).delivered
    assert services.slack.texts == [CRITICAL, HIGH]
    assert services.mail.subjects == [(LEAD, CRITICAL), (LEAD, HIGH), (VP, CRITICAL)]
    tickets = [(i["fields"]["summary"], i["fields"]["priority"]["name"]) for i in services.jira.issues.values()]
    assert tickets == [(CRITICAL, "Highest"), (HIGH, "High")]
    assert herald.problems(home) == []
    assert not (home.path / "outbox").exists()


def test_a_page_says_it_all_in_each_channel_and_names_no_case(home, services):
    id = page(home)
    herald.deliver(home)
    mail = services.mail.mails[0]
    html = mail.get_body(("html",)).get_content()
    bodies = [mail.get_body(("plain",)).get_content(), html, json.dumps(services.slack.posts)]
    for body in (*bodies, services.jira.issues["PV-1"]["fields"]["description"]):
        for said in (WHY_NOW, "52 cases against 3.0 expected", "23.1 (95% interval 17.0 to 31.4)", "One sender"):
            assert said in body
        for said in ("up to 2026-08-02", f"pharos signals show {id}", f"http://localhost:8000/signals/{id}", "08:00"):
            assert said in body
        assert "90000001" not in body
    (chart,) = (part for part in mail.walk() if part.get_content_type() == "image/png")
    assert f"cid:{chart['Content-ID'][1:-1]}" in html


def test_a_products_own_people_replace_the_teams(team, services):
    home = team(products=[{"name": "Cardivex", "safety_lead": "cardio@example.org", "slack_channel": "#cardio"}])
    page(home)
    herald.deliver(home)
    assert services.mail.subjects == [("cardio@example.org", CRITICAL), (VP, CRITICAL)]
    assert [post["channel"] for post in services.slack.posts] == ["#cardio"]


def test_many_pages_are_one_summary_that_names_every_critical(home, services):
    for n in range(14):
        page(home, "CARDIVEX", f"Grave {n}")
        page(home, "CARDIVEX", f"Lesser {n}", Tier.HIGH)
    herald.deliver(home)
    assert services.slack.texts == ["28 new pages: 14 CRITICAL, 14 HIGH"]
    assert services.mail.subjects == [(LEAD, services.slack.texts[0]), (VP, "14 new pages: 14 CRITICAL")]
    for body in (
        json.dumps(services.slack.posts),
        *(m.get_body(("plain",)).get_content() for m in services.mail.mails),
    ):
        assert len(set(re.findall(r"Grave \d+", body))) == 14
    assert len(services.jira.issues) == 28


def shared_page(home, *drugs, **fields):
    outcomes = [paged(home, make_signal(home, drug, **fields)) for drug in drugs]
    for outcome in outcomes:
        outcome.page.key, outcome.page.co_suspects = outcome.signal.reaction, list(drugs)
    store(home, *outcomes)
    return [outcome.signal.id for outcome in outcomes]


def test_co_suspects_are_one_page_to_each_address_and_one_escalation(team, services, clock):
    home = team(products=[{"name": "ALPHA"}, {"name": "BETA"}, {"name": "GAMMA", "safety_lead": "gamma@example.org"}])
    ids, subject = shared_page(home, "ALPHA", "BETA", "GAMMA"), "CRITICAL: ALPHA, BETA, GAMMA – Blindness"
    services.slack.faults = ["drop"]
    herald.deliver(home)
    assert not herald.deliver(home, at_once=True).failed
    assert services.slack.texts == [subject, f"{subject} (repeat)"]
    assert services.mail.subjects == [("gamma@example.org", subject), (LEAD, subject), (VP, subject)]
    assert [id in services.mail.text("gamma@example.org") for id in ids] == [False, False, True]
    assert [home.records.get(Signal, id).ticket for id in ids] == ["PV-1"] * 3
    services.forget()
    clock.advance(hours=2)
    tick(home)
    assert services.mail.subjects == [(VP, f"Unanswered {subject}")]
    services.jira.move("PV-1", "Safety Lead", "Done", "done")
    tick(home, at_once=True)
    assert {home.records.get(Signal, id).state for id in ids} == {State.UNDER_REVIEW}


def test_one_press_answers_a_shared_page(home, services, monkeypatch):
    monkeypatch.setenv("PHAROS_SLACK_SIGNING_SECRET", "secret")
    ids = shared_page(home, "ALPHA", "BETA")
    herald.deliver(home)
    (actions,) = (block["elements"] for block in services.slack.posts[0]["blocks"] if block["type"] == "actions")
    buttons.pressed(home, {"user": {"id": "U1"}, "actions": actions})
    assert {home.records.get(Signal, id).state for id in ids} == {State.ACKNOWLEDGED}


def test_a_shared_page_counts_once_towards_a_summary(home, services):
    shared_page(home, *"ABCDEFG")
    herald.deliver(home)
    for n in range(6):
        shared_page(home, "A", "B", reaction=f"Reaction {n}")
    herald.deliver(home)
    assert services.slack.texts == ["CRITICAL: A, B, C, D and 3 more – Blindness", "6 new pages: 6 CRITICAL"]


@pytest.mark.parametrize(
    ("level", "reaction", "subject", "new"),
    [
        ("term", "Blindness", "Blindness", "20 cases, 9 fatal"),
        ("deaths", "DEATHS", "deaths of any cause", "20 deaths"),
        ("lot", "LOT A12", "serious cases of lot A12", "20 serious cases, 9 fatal"),
    ],
)
def test_a_page_says_what_is_new(home, services, level, reaction, subject, new):
    outcome = paged(home, make_signal(home, reaction=reaction, level=level, tier=Tier.NONE))
    vars(outcome.page).update(cases=20, deaths=9, from_narratives=2, terms=["Blindness", "Coma"])
    store(home, outcome)
    herald.deliver(home)
    assert services.mail.subjects == [(LEAD, f"HIGH: CARDIVEX – {subject}")]
    before, after = services.mail.text(LEAD).split(" (for 2 only the narrative gives the reaction)")
    assert f"New: {new}" in before + after
    assert "Reported as: Blindness, Coma" in services.mail.text(LEAD)


def test_news_of_a_signal_joins_its_thread_and_ticket(home, services):
    id = page(home, tier=Tier.HIGH)
    herald.deliver(home)
    store(home, Outcome(signal=home.records.get(Signal, id), update="40 of its cases were withdrawn."))
    herald.deliver(home)
    decisions.decide(home, id, State.CLOSED, "reviewer", "Case 90000001 is a duplicate.")
    herald.deliver(home)
    services.jira.move("PV-1", "Reviewer", "Done", "done")
    signal = home.records.get(Signal, id)
    signal.state, signal.tier = State.NEW, Tier.CRITICAL
    store(home, paged(home, signal, "The first death."))
    herald.deliver(home)
    assert [post.get("thread_ts") for post in services.slack.posts] == [None, *["1700000000.000001"] * 3]
    assert [post.get("reply_broadcast") for post in services.slack.posts] == [None, False, False, True]
    (issue,) = services.jira.issues.values()
    for said, comment in zip(("withdrawn", "Closed by reviewer", "The first death"), issue["comments"], strict=True):
        assert said in comment
    assert (issue["fields"]["priority"]["name"], issue["fields"]["status"]["name"]) == ("Highest", "To Do")
    assert "90000001" not in json.dumps([services.slack.posts, issue["comments"]])
    assert [(step.actor, step.state) for step in signal.history] == [("reviewer", "closed"), ("ANALYST", "new")]


def test_a_channel_that_is_not_set_up_is_filed_and_never_delivered(make_home):
    home = make_home()
    id = page(home)
    report = herald.deliver(home)
    assert (report.delivered, report.failed) == ([], [])
    assert sorted(path.suffix for path in (home.path / "outbox").iterdir()) == [".eml", ".json", ".txt"]
    assert {each.state for each in home.records.get(Signal, id).deliveries} == {DeliveryState.FILED}


def test_planning_twice_and_previewing_add_nothing(home, services):
    finding = paged(home, make_signal(home))
    previews = herald.preview(home, [finding])
    assert sorted(each.recipient for each in previews) == ["#safety", "PV", LEAD, VP]
    assert WHY_NOW in previews[0].text
    assert not finding.signal.deliveries
    herald.plan(home, [finding])
    herald.plan(home, [finding])
    assert len(finding.signal.deliveries) == 4
    assert services.slack.requests == services.jira.requests == 0


@pytest.mark.parametrize("pages", [1, 6])
def test_a_hostile_name_stays_text(home, services, pages):
    for n in range(pages):
        page(home, HOSTILE, f"<b>=?utf-8?q?=0D=0ABcc:_x@example.org?= {n}")
    assert not herald.deliver(home).failed
    (post,) = services.slack.posts
    formatted = [post["text"], *(block for block in post["blocks"] if block["type"] != "header")]
    assert "<!channel>" not in json.dumps(formatted)
    assert "&lt;!channel&gt; {code} =1+1" in json.dumps(formatted)
    assert services.jira.issues["PV-1"]["fields"]["summary"].startswith("CRITICAL: <!channel> {code} =1+1 – ")
    for mail in services.mail.mails:
        assert "Bcc" not in mail
        assert "<!channel> {code} =1+1" in mail.get_body(("plain",)).get_content()
        assert not re.search("<!channel>|<b>=", mail.get_body(("html",)).get_content())


@given(
    text=st.text(st.sampled_from("<>&!{}[]|*_\\\n\r\0\u2028@#=?-+^~` a") | st.characters(codec="utf-8"), max_size=300)
)
def test_any_text_stays_text(make_home, text):
    message = Message(subject=f"s{text}", lead=text, parts=[Part(heading="h", lines=[Line(label=text, text=text)])])
    for block in blocks.posts(message, False)[0]["blocks"][1:]:
        assert not re.search("[<>]", block["text"]["text"])
    assert not re.search(r"(?<!\\)[{}\[\]|*_!]|\\\\", wiki_text(message.lead))
    home = make_home()
    head = (
        open_channels(home.settings, home.path, home.clock)["email"]
        .render(Envelope("1", LEAD, message))
        .partition(b"\r\n\r\n")[0]
    )
    assert len(re.findall(rb"^\S", head, re.MULTILINE)) == 8
