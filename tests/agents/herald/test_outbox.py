"""Nothing is lost when a channel misbehaves, and nothing is repeated without saying so."""

from concurrent.futures import ThreadPoolExecutor

from pharos.agents import herald
from pharos.agents.herald import held
from pharos.agents.herald.channels.not_set_up import UsedChannel
from pharos.agents.herald.tick import tick
from pharos.home import Home
from pharos.operations.backup import transfer
from pharos.operations.doctor import examine
from pharos.store.upgrade import base, migrations
from tests.support.findings import CRITICAL, page, told
from tests.support.services import LEAD, OPERATOR, VP, free_port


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


def test_a_sender_without_the_secret_does_not_file_the_page_away(make_home, services, webhook, monkeypatch):
    home = make_home()
    page(home)
    monkeypatch.delenv("PHAROS_SLACK_WEBHOOK_URL")
    assert "not set up for this job" in herald.deliver(home).failed[0]


def test_a_channel_that_has_delivered_and_is_missing_is_a_fault(make_home, services, webhook, monkeypatch, clock):
    herald.alert_operator(make_home(), "first", "All is well.")
    herald.deliver(make_home())
    with monkeypatch.context() as without_secret:
        without_secret.delenv("PHAROS_SLACK_WEBHOOK_URL")
        page(make_home())
        result = herald.deliver(make_home())
        assert "was in use, but is not set up for this job" in result.failed[0]
        assert "slack" not in {sent.channel for sent in result.filed if sent.subject == CRITICAL}
        assert {check.name: check.outcome for check in examine(make_home())}["slack"] == "failed"
    clock.advance(minutes=1)
    result = herald.deliver(make_home())
    assert ([sent.subject for sent in result.delivered], result.failed) == ([CRITICAL], [])

    monkeypatch.delenv("PHAROS_SLACK_WEBHOOK_URL")
    home = make_home(alerts={"retired_channels": ["slack"]})
    herald.alert_operator(home, "second", "All is still well.")
    assert not herald.deliver(home).failed


def test_an_upgrade_finds_the_channels_that_have_delivered(home, services):
    told(home, services)
    for used in list(home.records.scan(UsedChannel)):
        home.records.delete(used)
    base.apply(home.engine.records, migrations._used_channels)
    assert [used.id for used in home.records.scan(UsedChannel)] == ["email", "jira", "slack"]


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


def test_a_restored_home_holds_what_was_owed_until_it_is_released(home, services, clock, tmp_path):
    told(home, services, "CARDIVEX", "Coma")
    page(home, "CARDIVEX", "Rash")
    transfer.backup(home, tmp_path / "saved.zip", "operator")
    restored = Home(tmp_path / "restored", home.settings, clock)
    transfer.restore(restored, tmp_path / "saved.zip", "operator")
    clock.advance(hours=2)
    for at_once in (False, True):
        result = tick(restored, at_once=at_once)
        assert not result.delivered and all("pharos tick --release" in text for text in result.failed) and result.failed
    assert not (services.slack.posts or services.mail.mails)

    page(restored, "CARDIVEX", "Syncope")
    assert {sent.subject for sent in tick(restored).delivered} == {"CRITICAL: CARDIVEX – Syncope"}

    held.release(restored, "operator")
    result = tick(restored)
    assert not result.failed
    assert {sent.repeat for sent in result.delivered if sent.subject == "CRITICAL: CARDIVEX – Rash"} == {True}
    assert any("Coma" in sent.subject for sent in result.delivered)
