"""Nothing is lost when a channel misbehaves, and nothing is repeated without saying so."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from pharos.agents import herald
from pharos.records.audit import AuditEntry
from pharos.records.figures import Tier
from pharos.records.signal import Signal
from tests.support.findings import page, paged, store
from tests.support.services import LEAD, OPERATOR, VP, free_port

CRITICAL = "CRITICAL: CARDIVEX – Blindness"


@pytest.mark.parametrize("way", ["bot", "webhook"])
@pytest.mark.parametrize("fault", ["hang", "drop"])
def test_slack_repeats_an_unknown_outcome_once_and_says_so(request, team, services, clock, way, fault):
    if way == "webhook":
        request.getfixturevalue("webhook")
    home = team(alerts={"timeout_seconds": 1.5 if fault == "hang" else 30})
    services.slack.faults = [fault]
    page(home)
    assert herald.deliver(home).failed
    assert services.slack.texts == [CRITICAL]
    clock.advance(minutes=1)
    herald.deliver(home)
    assert services.slack.texts == [CRITICAL, f"{CRITICAL} (repeat)"]


def test_retry_after_holds_for_the_whole_channel(home, services, clock):
    services.slack.faults = ["429"]
    page(home)
    herald.deliver(home)
    clock.advance(seconds=299)
    page(home, "CARDIVEX", "Syncope")
    assert len(herald.deliver(home).failed) == 1
    assert services.slack.writes == 1
    clock.advance(seconds=1)
    assert not herald.deliver(home).failed
    assert sorted(services.slack.texts) == [CRITICAL, "CRITICAL: CARDIVEX – Syncope"]


def test_retries_back_off_and_a_long_outage_is_told(home, services, clock):
    services.slack.faults = ["500"] * 5
    page(home)
    attempts = []
    for minute in range(33):
        before = services.slack.writes
        herald.deliver(home)
        attempts += [minute] * (services.slack.writes - before)
        clock.advance(minutes=1)
    assert attempts == [0, 1, 3, 7, 15, 31]
    assert services.mail.subjects == [(LEAD, CRITICAL), (OPERATOR, "Not delivered: slack #safety"), (VP, CRITICAL)]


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


def test_a_repeated_mail_keeps_its_message_id(home, services):
    services.mail.faults = ["drop"]
    page(home, tier=Tier.HIGH)
    herald.deliver(home)
    herald.deliver(home, at_once=True)
    first, second = services.mail.mails
    assert first["Message-ID"] == second["Message-ID"]
    assert second["Subject"] == f"{first['Subject']} (repeat)"


def test_a_refused_recipient_is_shown_told_and_mended_in_the_settings(team, services):
    services.mail.refusing = {"typo@example.org": "550 No such user"}
    home = team(people={"vp": ["typo@example.org"]})
    id = page(home)
    assert "550 No such user" in herald.deliver(home).failed[0]
    herald.deliver(home, at_once=True)
    (problem,) = herald.problems(home)
    assert (problem.kind, problem.subject, problem.signals) == ("failed", "email typo@example.org", [id])
    assert services.slack.texts == [CRITICAL, "Not delivered: email typo@example.org"]
    assert not herald.deliver(team(), at_once=True).failed
    assert services.mail.subjects == [(LEAD, CRITICAL), (OPERATOR, services.slack.texts[1]), (VP, CRITICAL)]


@pytest.mark.parametrize("way", ["bot", "webhook"])
def test_a_page_goes_by_itself_once_an_expired_secret_is_renewed(request, home, services, clock, caplog, way):
    if way == "webhook":
        request.getfixturevalue("webhook")
    caplog.set_level(logging.DEBUG)
    services.slack.expired = True
    page(home)
    (failure,) = herald.deliver(home).failed
    assert "PHAROS_SLACK_" in failure
    services.slack.expired = False
    clock.advance(hours=1)
    assert not herald.deliver(home).failed
    assert services.slack.texts == [CRITICAL]
    assert "-secret" not in "".join([failure, caplog.text, *map(str, home.records.scan(AuditEntry))])


def test_a_sender_without_the_secret_does_not_file_the_page_away(make_home, services, webhook, monkeypatch):
    home = make_home()
    page(home)
    monkeypatch.delenv("PHAROS_SLACK_WEBHOOK_URL")
    assert "this process's environment" in herald.deliver(home).failed[0]


def test_what_could_not_connect_is_no_repeat(team, services):
    nowhere = f"http://127.0.0.1:{free_port()}"
    home = team(slack={"api_url": nowhere}, jira={"url": nowhere}, email={"port": free_port()})
    page(home)
    assert len(herald.deliver(home).failed) == 4
    report = herald.deliver(team(), at_once=True)
    assert [sent.repeat for sent in report.delivered] == [False] * 4


def test_senders_at_once_send_each_message_once(engine, team, services):
    for n in range(3):
        page(team(), "CARDIVEX", f"Reaction {n}")
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda _: herald.deliver(team()), range(4)))
    assert not any(report.failed for report in reports)
    assert (len(services.slack.posts), len(services.jira.issues), len(services.mail.mails)) == (3, 3, 6)


def test_an_operator_alert_is_sent_once_for_its_key(home, services):
    for _ in range(2):
        herald.alert_operator(home, "run 1", "The run failed. The disk is full.")
        herald.deliver(home)
    assert services.mail.subjects == [(OPERATOR, "Needs attention: The run failed")]
    assert len(services.slack.posts) == 1
