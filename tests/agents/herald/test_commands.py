"""From FAERS files to a recorded decision, as a user would."""

import json
import re
import shutil
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from pharos.agents.herald.jobs import JobRecord
from pharos.agents.herald.tick import tick
from pharos.common.clock import utc_now
from pharos.home import Home
from pharos.operations.nightly import nightly
from pharos.operations.schedule import Schedule
from pharos.records.evidence import Label
from tests.drills import outbox
from tests.support import story
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.findings import page
from tests.support.services import LEAD, OPERATOR, VP, free_port, toml
from tests.support.waiting import until


@pytest.fixture
def configure(tmp_path, services, monkeypatch):
    def write(**changes):
        lenient = {"alerts": {"overdue_days_by_source": {"fda": 100_000}}, "products": story.PRODUCTS}
        (tmp_path / "home").mkdir(exist_ok=True)
        (tmp_path / "home/pharos.toml").write_text(toml(services.settings | lenient | changes))

    monkeypatch.setenv("PHAROS_USER", "safety-lead")
    write()
    return write


def test_the_story(configure, services, tmp_path):
    *history, news = story.quarters(tmp_path)
    pharos("ingest", *history)
    pharos("run")
    pharos("ingest", news)
    services.forget()
    assert "CRITICAL: CARDIVEX" in pharos("run", "--dry-run").out
    assert not services.slack.posts
    for command in ("run", "run", "tick"):
        pharos(command)
    assert (len(services.slack.posts), len(services.jira.issues)) == (4, 3)
    assert [to for to, _ in services.mail.subjects] == [LEAD] * 4 + [VP] * 2
    texts = [mail.get_body((kind,)).get_content() for mail in services.mail.mails for kind in ("plain", "html")]
    sent = json.dumps([services.slack.posts, services.jira.issues, texts], default=str)
    assert not re.search(rf"\b{story.FIRST_CASE_ID // 10_000}\d{{4}}\b|{story.AGE}", sent)

    answered, ignored = (s for s in pharos("signals", "list", "--json").json if s["paged"] and s["tier"] == "CRITICAL")
    assert "acknowledged, with safety-lead" in pharos("signals", "ack", answered["id"]).out
    services.forget()
    tick(Home(clock=lambda: utc_now() + timedelta(hours=2)))
    escalations = [each for each in services.mail.subjects if "Unanswered" in each[1]]
    assert escalations == [(VP, f"Unanswered CRITICAL: CARDIVEX – {ignored['reaction']}")]

    pharos("signals", "close", answered["id"], expect=2)
    assert "reason is required" in pharos("signals", "close", answered["id"], "--reason", " ", expect=2).err
    pharos("signals", "close", answered["id"], "S-NONE", "--reason", "Known.", expect=2)
    assert pharos("signals", "validate", answered["id"], "--reason", "New.", "--json").json[0]["state"] == "validated"
    assert "due 2030-01-31" in pharos("signals", "assign", answered["id"], "reviewer", "--due", "2030-01-31").out
    pharos("audit", "verify")


def test_a_short_drill(tmp_path):
    tally = outbox.drill(tmp_path, {}, ["kill while sending", "kill", "500"], seed=3)
    assert tally["runs"] == 3 and tally["notices owed"] >= 6
    assert outbox.passed(tally)


def test_nightly_runs_even_if_gathering_fails_and_tells_the_operator(configure, services, tmp_path, workflow):
    inbox = tmp_path / "home/inbox"
    inbox.mkdir()
    shutil.copy(story.quarters(tmp_path)[0], inbox)
    (inbox / "broken.zip").write_bytes(b"PK\x03\x04 cut short")
    night = pharos("nightly", "--json", expect=1).json
    assert night["run"]["outcome"] == "done"
    assert (OPERATOR, "Needs attention: New data could not be gathered") in services.mail.subjects
    workflow("nightly.yaml", "steps: [run]")
    assert pharos("nightly").out == ""


def test_a_label_that_cannot_be_refreshed_is_told_once_a_week_and_fails_no_night(team, services, clock, monkeypatch):
    monkeypatch.setattr("pharos.common.http.FIRST_PAUSE", 0)
    home = team(products=[{"name": "CARDIVEX"}], fetch={"openfda_url": f"http://127.0.0.1:{free_port()}"})
    load(home, [case(1, "CARDIVEX", "Rash")])
    home.records.save(Label(id="CARDIVEX", title="CARDIVEX", passages=[], fetched_at=clock() - timedelta(days=60)))
    for days, told in ((0, 1), (0, 1), (7, 2)):
        clock.advance(days=days)
        night = nightly(home)
        assert (night.failed, len(night.warnings)) == ([], 1)
        assert services.mail.subjects.count((OPERATOR, "Needs attention: Drug names or labels are getting old")) == told


def test_schedule_catches_up_on_a_missed_night_and_stops_when_told(configure, services):
    home = Home()
    home.records.save(JobRecord(id="nightly", done_at=utc_now() - timedelta(days=3)))
    with subprocess.Popen([sys.executable, "-m", "pharos", "schedule"], stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: utc_now() - home.records.get(JobRecord, "nightly").done_at < timedelta(hours=1))
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    # The home has no cases, so the night's run fails.
    assert (OPERATOR, "Needs attention: The run failed") in services.mail.subjects


def test_schedule_keeps_ticking(team, services, clock, workflow):
    workflow("nightly.yaml", "at: 05:00")
    with Schedule(team().path, team, seconds=0.05):
        page(team())
        until(lambda: len(services.mail.mails) == 2)
        clock.advance(hours=2)
        until(lambda: len(services.mail.mails) == 3)


def outcomes(*options, expect):
    return {check["name"]: check for check in pharos("doctor", "--json", *options, expect=expect).json}


def test_doctor_posts_nothing_unless_asked(configure, services):
    assert {check["outcome"] for check in outcomes(expect=0).values()} == {"ok"}
    assert not (services.slack.posts or services.mail.mails)
    outcomes("--send", expect=0)
    assert services.mail.subjects == [(LEAD, "A test"), (OPERATOR, "A test"), (VP, "A test")]
    assert not services.jira.issues


def test_doctor_says_how_to_mend_each_fault(configure, services, webhook):
    services.slack.expired, services.mail.refusing = True, {VP: "550 No such user"}
    configure(
        jira=services.settings["jira"] | {"priorities": {"P1": "Blocker"}},
        elasticsearch={"url": f"http://127.0.0.1:{free_port()}"},
    )
    checks = outcomes(expect=1)
    assert checks["engine"]["outcome"] == "failed"
    assert "PHAROS_SLACK_WEBHOOK_URL" in checks["slack"]["text"]
    assert "Highest, High, Low" in checks["jira"]["text"]
    assert f"Check the address {VP}" in checks["email"]["text"]
    assert "-secret" not in json.dumps(checks)
