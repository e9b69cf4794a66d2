"""Escalation, reminders and the digest, by an injected clock that starts on a Tuesday at 06:00."""

import re
import subprocess
import sys
from collections import Counter
from datetime import date

import pytest

from pharos.agents import herald
from pharos.agents.changes.watching import checkpoint
from pharos.agents.herald.tick import tick
from pharos.common.errors import EngineError, InputError
from pharos.documents import approval
from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.bookkeeping import Remark
from pharos.records.draft import Draft, content_hash
from pharos.records.figures import Tier
from pharos.records.link import LinkReview
from pharos.records.review import State
from pharos.records.run import Outcome, Run, VolumeSpike
from pharos.records.source import Ingested, Period, Source
from pharos.records.watch import Watch, WatchedProduct
from pharos.review import decisions
from pharos.store.audit import verify
from tests.support import cases
from tests.support.command import pharos
from tests.support.findings import CUTOFF, make_signal, page, store, told
from tests.support.services import LEAD, OPERATOR, VP, Service, toml


def load(home, source, cutoff):
    periods = [Period(start=date(2025, 1, 1), end=cutoff)]
    extract = Ingested(fingerprint="f", name="n", format="f", reports=1, set_aside=0, periods=periods, at=home.clock())
    home.records.save(Source(id=source, extracts=[extract]))


def test_the_vp_hears_again_at_two_hours_and_only_once(engine, team, services, clock):
    told(team(), services)
    told(team(), services, "CARDIVEX", "Syncope", Tier.HIGH)
    clock.advance(minutes=119)
    assert not tick(team()).delivered
    for _ in range(2):
        clock.advance(minutes=1)
        tick(team())
        assert services.mail.subjects == [(VP, "Unanswered CRITICAL: CARDIVEX – Blindness")]
    assert not services.slack.posts


def test_an_acknowledgement_stops_the_escalation_even_while_it_is_being_retried(home, services, clock):
    early, late = told(home, services), told(home, services, "CARDIVEX", "Syncope")
    decisions.decide(home, early, State.ACKNOWLEDGED, "reviewer", "")
    clock.advance(hours=2)
    services.mail.faults = ["429"]
    assert tick(home).failed
    decisions.decide(home, late, State.ACKNOWLEDGED, "reviewer", "")
    assert not tick(home, at_once=True).failed
    assert not services.mail.mails


def test_a_missed_escalation_shows_that_tick_is_not_running(home, services, clock):
    told(home, services)
    clock.advance(hours=3)
    assert [problem.kind for problem in herald.problems(home)] == ["unattended"]


def test_jira_being_down_does_not_hold_up_an_escalation(home, services, clock):
    told(home, services)
    services.jira.expired = True
    clock.advance(hours=2)
    assert "PHAROS_JIRA_TOKEN" in tick(home).failed[0]
    assert [to for to, _ in services.mail.subjects] == [OPERATOR, VP]


def test_one_reminder_a_day_for_unanswered_pages_and_overdue_reviews(home, services, clock):
    first, second = (told(home, services, "CARDIVEX", name, Tier.HIGH) for name in ("Syncope", "Rash"))
    decisions.decide(home, second, State.UNDER_REVIEW, "reviewer", "")
    decisions.Assign("reviewer", due=date(2026, 8, 5)).record(home, second, "lead")
    for _ in range(6):
        clock.advance(hours=9)
        tick(home)
    assert services.mail.subjects == [
        (LEAD, "Reminder: 1 unanswered page"),
        (LEAD, "Reminder: 1 unanswered page, 1 overdue review"),
    ]
    for id in (first, second):
        decisions.decide(home, id, State.CLOSED, "reviewer", "Known.")
    clock.advance(days=1)
    tick(home)
    assert len(services.mail.mails) == 2


def test_the_digest_leads_with_what_was_held_back_and_goes_once_after_downtime(team, services, clock):
    products = [{"name": "cardivex"}, {"name": "other", "safety_lead": "other@example.org"}]
    home = team(products=products, detection={"spike_days": 14})
    load(home, "fda", CUTOFF)
    spike = VolumeSpike(source="fda", drug="CARDIVEX", end=CUTOFF, cases=150, expected=10)
    home.records.save(Run(id="1", started_at=clock(), outcome="done", cutoffs={"fda": CUTOFF}, spikes=[spike]))
    watched = {product.key: WatchedProduct(since=0) for product in home.settings.products}
    home.records.save(Watch(id="fda", checkpoints=[checkpoint(home.sources()[0], "1", CUTOFF)], products=watched))
    signals = [
        make_signal(home, "CARDIVEX", "Rash", Tier.MONITORING),
        make_signal(home, "CARDIVEX", "Tumour", held_back="Lawyers sent these reports."),
        make_signal(home, "OTHER", "Cough", Tier.HIGH),
    ]
    store(home, *(Outcome(signal=signal) for signal in signals))
    assert not tick(home).delivered
    clock.advance(days=20, hours=1)
    tick(home)
    tick(home)
    assert services.mail.subjects == [
        (LEAD, "Weekly digest: 1 held back, 1 new"),
        ("other@example.org", "Weekly digest: 1 new"),
    ]
    text = next(mail for mail in services.mail.mails if mail["To"] == LEAD).get_body(("plain",)).get_content()
    assert re.search("22 days ago.\\s+Held back.*Tumour.*Lawyers.*MONITORING.*Rash.*150 reports", text, re.DOTALL)
    assert "150 reports in the 14 days to" in text
    assert "Cough" not in text


def test_an_empty_digest_goes_out_is_never_all_clear_and_carries_the_head(home, services, clock):
    home.audit.append(home.audit.event("test", "begun"))
    clock.advance(days=7)
    tick(home)
    assert services.mail.subjects == [(LEAD, "Weekly digest: nothing new, needs attention")]
    text = services.mail.mails[0].get_body(("plain",)).get_content()
    assert "No cases are stored" in text
    assert not verify.verify(home.engine.records, re.search(r"--head (\w+)", text)[1]).faults


def test_overdue_data_is_told_once_by_each_sources_own_pace(home, services, clock):
    load(home, "fda", date(2026, 3, 31))
    load(home, "own", date(2026, 7, 1))
    tick(home)
    assert [problem.subject for problem in herald.problems(home)] == ["own 2026-07-01"]
    clock.advance(days=2)
    tick(home)
    assert [to for to, _ in services.mail.subjects] == [OPERATOR]
    clock.advance(days=40)
    assert len(herald.problems(home)) == 2


def test_an_approval_is_chased_escalated_and_stalled(home, services, clock):
    fields = {"series": "R-1", "version": 1, "form": "assessment", "title": "Assessment", "source": "fda"}
    made = {"data_cut": "x", "created_at": clock(), "created_by": "reviewer", "content_hash": content_hash("")}
    home.records.save(Draft(id="R-1-v1", **fields, **made))
    approval.submit(home, "R-1-v1", "reviewer")
    for _ in range(8):
        clock.advance(hours=12)
        tick(home)
    steps = [(mail["To"], mail["Subject"].split()[2]) for mail in services.mail.mails]
    assert steps == [(LEAD, "waiting:"), (LEAD, "overdue:"), (VP, "overdue:"), (LEAD, "stalled:"), (VP, "stalled:")]


def test_it_logs_what_a_crash_left_unlogged_on_an_account_or_a_link(home):
    account = Account(id="ann", role="reviewer")
    link = LinkReview(id="pair", first=("fda", "1"), second=("fda", "2"))
    for record in (account, link):
        record.pending_audit = [home.audit.event("ann", "left pending", record.id)]
        home.records.save(record)
    tick(home)
    assert {entry.subject for entry in home.records.scan(AuditEntry, action="left pending")} == {"ann", "pair"}


def test_tick_does_not_wait_for_a_run(home, services):
    page(home)
    with home.lease("cases", "run"):
        assert len(tick(home).delivered) == 4


def test_the_operator_hears_once_a_day_that_the_store_is_unreadable(team, services, clock):
    (folder := team().data_folder).mkdir()
    (folder / "records.sqlite").write_text("This is no database." * 100)
    for hours in (0, 1, 24):
        clock.advance(hours=hours)
        with pytest.raises(EngineError):
            tick(team())
    assert [to for to, _ in services.mail.subjects] == [OPERATOR] * 2


def test_lost_cases_are_told_daily_while_pages_still_go_out(team, services, clock):
    cases.load(home := team(), [cases.case(1, "CARDIVEX", "Rash")])
    page(home, tier=Tier.HIGH)
    for file in home.data_folder.rglob("*.parquet"):
        file.unlink()
    for _ in range(2):
        tick(team())
    assert [to for to, _ in services.mail.subjects] == [LEAD, OPERATOR]
    assert ".parquet" in services.mail.text(OPERATOR)
    assert ".parquet" in herald.attention(team())[0]


def test_what_an_upgrade_left_to_be_said_is_told_once(home, services):
    home.records.save(Remark(id="retired", text="A setting was commented out."))
    tick(home)
    assert services.mail.subjects == [(OPERATOR, "Needs attention: A setting was commented out.")]
    assert not list(home.records.scan(Remark))


def test_the_operator_hears_of_a_broken_workflow(home, services, workflow):
    workflow("routing.yaml", "pages: [")
    with pytest.raises(InputError):
        tick(home)
    assert "routing.yaml" in services.mail.mails[0].get_body(("plain",)).get_content()


def test_a_tick_a_year_ahead_ends_nothing_and_status_says_so(home, services, clock):
    told(home, services, tier=Tier.HIGH)
    load(home, "own", clock().date())
    tick(home)
    services.mail.faults = ["429"] * 3
    clock.advance(days=365)
    tick(home)
    clock.advance(days=-365, minutes=5)
    assert any("The clock has been wrong" in text for text in herald.attention(home))
    assert not tick(home).failed
    assert (OPERATOR, "Needs attention: The clock has been wrong") in services.mail.subjects
    assert any("The clock has been wrong" in text for text in herald.attention(home))
    services.forget()
    for _ in range(15):
        clock.advance(days=1)
        tick(home)
    sent = Counter(subject.partition(":")[0] for _, subject in services.mail.subjects)
    assert sent == {"Reminder": 15, "Weekly digest": 2, "Needs attention": 1}
    assert not any("clock" in text for text in herald.attention(home))


@pytest.mark.parametrize("command", ["tick", "nightly"])
@pytest.mark.parametrize(("right", "slip"), [("[jira]", "[jira"), ("url", "uri"), ("operator =", "operater =")])
def test_the_operator_hears_of_a_slip_in_the_settings(home, services, command, right, slip):
    sections = "".join(f"[{name}]\n{toml(values)}" for name, values in services.settings.items())
    if right.startswith("operator"):
        herald.deliver(home)
    (home.path / "pharos.toml").write_text(sections.replace(f"\n{right}", f"\n{slip}"))
    for _ in range(2):
        pharos(command, expect=2)
    assert [to for to, _ in services.mail.subjects] == [OPERATOR]
    assert "pharos.toml" in services.mail.text(OPERATOR)


def test_the_heartbeat_beats_only_while_all_is_delivered(home, services, monkeypatch):
    monitor = Service()
    monitor.answer = lambda *_: (200, "OK", {})
    monkeypatch.setenv("PHAROS_HEARTBEAT_URL", monitor.url)
    tick(home)
    services.slack.expired = True
    page(home)
    tick(home)
    monitor.close()
    assert monitor.requests == 1


def test_a_tick_with_nothing_due_loads_no_heavy_library(home, services):
    told(home, services, tier=Tier.HIGH)
    code = (
        "import sys; from pharos.agents.herald.tick import tick; from pharos.home import Home;"
        "from tests.support.clock import FakeClock; tick(Home(clock=FakeClock())); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyarrow", "numpy", "duckdb", "matplotlib", "jira", "slack_sdk", "requests", "jinja2"} & set(loaded)
