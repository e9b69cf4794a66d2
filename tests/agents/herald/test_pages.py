"""What is sent, and to whom."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.agents import herald
from pharos.agents.herald.channels import blocks, open_channels
from pharos.agents.herald.channels.base import Envelope
from pharos.agents.herald.channels.jira import wiki_text
from pharos.records.delivery import DeliveryState
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.review import State
from pharos.records.run import Outcome
from pharos.records.signal import Signal
from pharos.review import decisions
from tests.support.findings import WEEKS, WHY_NOW, make_signal, page, paged, store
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
    id = page(home, weekly=WEEKS)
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


def test_a_summary_too_long_for_slack_continues():
    lines = [Line(label=f"Reaction {n}", text="x" * 100, link="https://example.org") for n in range(400)]
    posts = blocks.posts(Message(subject="Many", parts=[Part(heading="CRITICAL", lines=lines)]), False)
    assert all(len(json.dumps(post["blocks"], ensure_ascii=False)) < 13_000 for post in posts)
    assert len(re.findall(r"Reaction \d+", json.dumps(posts))) == 400


def test_a_baseline_is_one_short_ranked_summary(home, services):
    signals = [make_signal(home, f"DRUG {n % 3}", f"Reaction {n}", priority=n) for n in range(300)]
    store(home, *(Outcome(signal=signal, baseline=True) for signal in signals))
    assert sum(bool(signal.deliveries) for signal in signals) == 10
    herald.deliver(home)
    assert services.slack.texts == ["Baseline: 300 open signals for 3 products"]
    (mail,) = services.mail.mails
    text = mail.get_body(("plain",)).get_content()
    assert re.findall(r"Reaction (\d+)", text) == [str(n) for n in range(299, 289, -1)]
    assert "and 290 more" in text
    assert not services.jira.issues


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
    head = open_channels(make_home())["email"].render(Envelope("1", LEAD, message)).partition(b"\r\n\r\n")[0]
    assert len(re.findall(rb"^\S", head, re.MULTILINE)) == 8


def test_the_teams_template_is_used_and_a_broken_one_costs_no_page(home, services):
    folder = home.path / "templates" / "messages"
    folder.mkdir(parents=True)
    (folder / "mail.txt").write_text("Ours: {{ message.subject }}")
    (folder / "mail.html").write_text("{{ message.subjcet }}")
    page(home)
    herald.deliver(home)
    mail = services.mail.mails[0]
    assert mail.get_body(("plain",)).get_content().strip() == f"Ours: {CRITICAL}"
    assert "messages/mail.html failed" in mail.get_body(("html",)).get_content()
