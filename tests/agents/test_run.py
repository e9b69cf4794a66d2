"""A run as a whole: repeats, failures, and others at work beside it."""

import subprocess
import sys

import pytest

from pharos.agents import herald, pipeline
from pharos.api import DataWarning, Pharos
from pharos.common.errors import Busy, PharosError
from pharos.operations.status import status
from pharos.records.audit import AuditEntry
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.review import decisions
from tests.support.cases import day, load
from tests.support.documents import psur_of
from tests.support.world import HISTORY, QUARTER, planted, run_on, signal, steady, story, watching, week_after


def everything(home):
    records = [list(home.records.store.scan(kind, {})) for kind in ("signal", "audit", "run", "report", "watch")]
    return records, sorted(home.path.glob("outbox/*"))


def test_a_second_run_changes_and_sends_nothing(engine, make_home):
    home = watching(make_home)
    story(home, planted(8, "Aphasia"))
    before = everything(home)
    assert pipeline.run(home).outcome == "idle"
    assert everything(home) == before
    assert {"SENTINEL", "ANALYST", "SCRIBE", "HERALD"} <= {entry.actor for entry in home.records.scan(AuditEntry)}


def test_a_run_with_nothing_new_loads_no_heavy_library(make_home):
    home = watching(make_home, alerts={"overdue_days_by_source": {"fda": 99_999}})
    (home.path / "pharos.toml").write_text('[[products]]\nname = "X"\n[alerts.overdue_days_by_source]\nfda = 99999')
    run_on(home, steady(QUARTER))
    for command in ("run", "--help"):
        done = subprocess.run([sys.executable, "-Ximporttime", "-mpharos", command], capture_output=True, text=True)
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0
        assert not loaded & {"numpy", "pyarrow", "duckdb", "scipy", "requests", "elasticsearch", "matplotlib"}


def test_looking_stores_and_sends_nothing(make_home):
    home = watching(make_home)
    run_on(home, steady(HISTORY), HISTORY)
    load(home, steady(QUARTER) + planted(8, "Aphasia"), covers=QUARTER)
    before = everything(home)
    assert [f.signal.reaction for f in pipeline.look(home).outcomes if f.page] == ["APHASIA"]
    assert [f for f in pipeline.look(home, day("2026-05-31")).outcomes if f.page] == []
    assert [f.signal.measures.cases for f in pipeline.look(home, day("2026-06-21")).outcomes if f.page] == [7]
    assert everything(home) == before
    assert any("no run has looked" in problem for problem in status(home).problems)


def test_of_two_runs_at_once_one_refuses(make_home):
    home = watching(make_home)
    load(home, steady(QUARTER))
    with home.lease("cases", "run"), pytest.raises(Busy):
        pipeline.run(home)


def test_an_unfinished_ingest_stops_the_run_and_alerts_the_operator(make_home):
    home = watching(make_home)
    load(home, steady(QUARTER))
    home.records.update(Source, "fda", lambda source: source.unfinished.extend(source.extracts))
    with pytest.raises(PharosError, match="unfinished"):
        pipeline.run(home)
    assert list(home.path.glob("outbox/*the-run-failed*"))
    assert any("The last run failed" in problem for problem in status(home).problems)


def test_a_mistyped_product_is_named_while_the_others_run(make_home):
    home = watching(make_home, "X", "OTHRE 1")
    assert story(home, planted(8, "Aphasia")) == ["APHASIA"]
    (warning,) = pipeline.run(home).warnings
    assert "OTHRE 1 matches no case" in warning
    assert "OTHER 1" in warning


def test_a_reviewers_write_during_a_run_is_kept_and_so_is_the_page(make_home, monkeypatch):
    home, later = watching(make_home), week_after(QUARTER)
    story(home, planted(8, "Aphasia"))
    plan, interruptions = herald.plan, [signal(home, "Aphasia").id]

    def interrupted(home, findings):
        if interruptions:
            decisions.decide(home, interruptions.pop(), State.UNDER_REVIEW, "reviewer", "")
        plan(home, findings)

    monkeypatch.setattr(herald, "plan", interrupted)
    assert run_on(home, planted(30, "Aphasia", later), later) == ["APHASIA"]
    found = signal(home, "Aphasia")
    assert (found.state, len(found.pages)) == (State.UNDER_REVIEW, 2)
    assert sum(each.purpose == "page" and each.channel == "slack" for each in found.deliveries) == 2


def test_a_run_that_dies_after_storing_its_signals_pages_once(make_home, monkeypatch):
    home = watching(make_home)
    run_on(home, steady(HISTORY), HISTORY)

    def die(records):
        if records:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(home.audit, "settle", die)
        run_on(home, steady(QUARTER) + planted(8, "Aphasia"))
    pipeline.run(home)
    (found,) = home.records.scan(Signal, paged=True)
    assert (len(found.pages), {each.state for each in found.deliveries}) == (1, {"filed"})
    assert [entry.action for entry in home.records.scan(AuditEntry)].count("page decided") == 1


def test_a_name_with_odd_spaces_or_a_full_stop_finds_its_signals_everywhere(make_home):
    home = watching(make_home, "x.")
    story(home, planted(8, "Aphasia"))
    found = decisions.decide(home, signal(home, "Aphasia").id, State.VALIDATED, "reviewer", "Positive rechallenge.")
    assert "Positive rechallenge." in psur_of(home, " X. ", "writer", end=home.clock().date()).content
    with pytest.warns(DataWarning):
        assert found.id in Pharos(home.path).signals("x.")["id"].to_pylist()
    assert watching(make_home, "vitamin \u00a0d").settings.products[0].name == "vitamin d"


def test_a_product_that_no_run_has_seen_is_not_taken_for_a_quiet_one(make_home):
    run_on(watching(make_home), steady(QUARTER))
    home = watching(make_home, "X", "Other 1")
    assert [text for text in status(home).problems if "OTHER 1" in text]
    pipeline.run(home)
    assert not [text for text in status(home).problems if "OTHER 1" in text]


def test_a_failure_ends_with_the_next_run_even_if_nothing_is_new(make_home, clock):
    home = watching(make_home)
    run_on(home, steady(QUARTER))
    clock.advance(days=1)
    with pytest.raises(PharosError, match="No product"):
        pipeline.run(make_home())
    clock.advance(days=1)
    assert pipeline.run(home).outcome == "idle"
    assert not [text for text in status(home).problems if "failed" in text]


def test_giving_a_source_another_background_weighs_it_again(make_home):
    run_on(watching(make_home), steady(QUARTER))
    assert pipeline.run(watching(make_home, sources={"background": {"fda": False}})).outcome == "done"
