"""What holds after any sequence of nights. PHAROS_TEST_SEEDS sets how many sequences are tried."""

import os
import shutil
from collections import Counter, defaultdict

import pytest

from pharos.agents import pipeline
from pharos.agents.analyst import queue_figures
from pharos.agents.analyst.signals import paged_cases
from pharos.home import Home
from pharos.operations.current import current_signal
from pharos.records.message import Bulletin
from pharos.records.notice import Notice, NoticedCase
from pharos.records.signal import Signal
from pharos.records.watch import Watch
from tests.support.nights import GRAVE, TERMS, Nights

pytestmark = pytest.mark.usefixtures("no_drafts")
SEEDS = range(int(os.environ.get("PHAROS_TEST_SEEDS", "2")))
WEEKS = 8


def noticed(home):
    """How often each case, drug, term and gravity has been in a notice that went out and was not taken back."""
    notices, (source,) = list(home.records.scan(Notice)), home.sources()
    assert all(notice.announced for notice in notices)
    assert not [each for each in home.records.scan(Bulletin) if each.undelivered]
    return Counter(
        (row.case_id, row.drug.removesuffix("BRAND"), event.term, event.gravity)
        for row in home.records.scan(NoticedCase, notice_id=[notice.id for notice in notices])
        for event in row.standing(source.undone)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_every_grave_event_is_in_one_notice_and_every_count_is_right(make_home, seed):
    nights = Nights(make_home, seed, background=bool(seed % 2))
    pipeline.run(nights.home)
    shown, owed = nights.events(), set()
    for _ in range(WEEKS):
        nights.pass_a_week()
        home, events = nights.home, nights.events()
        pipeline.run(home)
        for (id, drug, term), gravity in events.items():
            # No product has a label, so every serious event is noticed.
            marked = term in {name.upper() for name in (*GRAVE, *nights.watched.get(drug, ()))}
            if drug in nights.watched and gravity > shown.get((id, drug, term), -1) and (gravity or marked):
                owed.add((id, drug, term, gravity))
        shown |= {event: max(gravity, shown.get(event, 0)) for event, gravity in events.items()}
        told = noticed(home)
        assert {
            event for event in owed if not any((*event[:3], graver) in told for graver in range(event[3], 3))
        } == set()
        assert max(told.values(), default=1) == 1
        assert_paged_once(home)
        for signal in (each for each in watched_signals(home) if each.level == "term"):
            drug = signal.drug.removesuffix("BRAND")
            cases = {id: gravity for (id, *pair), gravity in events.items() if pair == [drug, signal.reaction]}
            assert (set(signal.case_ids), signal.deaths) == (set(cases), list(cases.values()).count(2))
            assert signal.measures.total_cases == len(nights.live)

        sent = sorted(home.path.glob("outbox/*"))
        # The last fortnight's cases again. A file of much older ones would change what the source covers.
        nights.load([case for case in nights.live.values() if 0 < (nights.today - case["date"]).days <= 14])
        again = pipeline.run(home)
        assert (again.paged, again.noticed, sorted(home.path.glob("outbox/*"))) == ([], 0, sent)
    assert owed
    assert list(nights.home.records.scan(Signal, paged=True))


def assert_paged_once(home):
    """In one state a case is in one page, or in a second under a graver reaction. Co-suspects share theirs."""
    pages = defaultdict(set)
    for row in paged_cases(home, "own"):
        pages[row.case_id, row.fatal].add((row.page, home.records.require(Signal, row.signal_id).reaction))
    listed = home.vocabulary.grave | home.vocabulary.designated
    assert all(len(own) <= 2 and sum(reaction in listed for _, reaction in own) <= 1 for own in pages.values())


@pytest.mark.parametrize("seed", SEEDS)
def test_an_incremental_run_equals_a_full_one(make_home, monkeypatch, tmp_path, seed):
    # The shortcuts that only a large store takes.
    monkeypatch.setattr(queue_figures, "_SMALL_SOURCE", 0)
    nights = Nights(make_home, 100 + seed, background=True)
    nights.bring([case for term in TERMS[-4:] for case in nights.cases(40, term, ago=20, over=150)])
    pipeline.run(nights.home)
    for week in range(WEEKS // 2):
        nights.pass_a_week()
        full = afresh(nights.home, tmp_path / f"full-{week}")
        assert pipeline.run(nights.home).paged == pipeline.run(full).paged
        ours, theirs = (watched_signals(home) for home in (nights.home, full))
        theirs = {signal.id: signal for signal in theirs}
        for signal in ours:
            other = theirs[signal.id]
            assert figures(signal) == figures(other)
            assert (signal.measures.ebgm or 0) == pytest.approx(other.measures.ebgm or 0, rel=0.02)
    assert any(signal.measures.ebgm for signal in ours)


def afresh(home, folder):
    """A copy that has no kept counts, and weighs every pair."""
    shutil.copytree(home.path, folder, ignore=shutil.ignore_patterns("cache"))
    copy = Home(folder, home.settings, home.clock)
    copy.records.update(Watch, "own", lambda watch: setattr(watch, "rules", ""))
    return copy


def watched_signals(home):
    watched = home.records.scan(Signal, drug=[product.key for product in home.settings.products])
    return [current_signal(home, signal.id) for signal in watched]


def figures(signal):
    counts = signal.measures.model_dump(include={"cases", "drug_cases", "reaction_cases", "total_cases", "prr"})
    return counts, signal.model_dump(include={"tier", "deaths", "case_ids", "weekly", "paged_cases"})
