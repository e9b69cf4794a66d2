"""What holds after any sequence of nights. PHAROS_TEST_SEEDS sets how many sequences are tried."""

import os
import shutil
from collections import defaultdict

import pytest

from pharos.agents import pipeline
from pharos.agents.analyst import queue_figures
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


def grave_cases(nights):
    """As (product, case, ground), by the test's own reading of the cases."""
    return {
        (product.key, id, ground)
        for product in nights.home.settings.products
        for id, case in nights.live.items()
        if product.key in case["drug"].split("; ")
        for ground, holds in {
            "fatal": case["outcome"] == "DE",
            "marked": {*GRAVE, *product.targeted} & set(case["reaction"].split("; ")),
        }.items()
        if holds
    }


def noticed(home):
    """Only a notice that has gone out counts."""
    notices = list(home.records.scan(Notice))
    assert all(notice.announced for notice in notices)
    assert not [each for each in home.records.scan(Bulletin) if each.undelivered]
    return {
        (case.drug, case.case_id, "marked" if ground in ("designated", "targeted") else ground)
        for case in home.records.scan(NoticedCase, notice_id=[notice.id for notice in notices])
        for ground in case.grounds
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_grave_is_untold_and_nothing_is_told_twice(make_home, seed):
    nights = Nights(make_home, seed, background=bool(seed % 2))
    pipeline.run(nights.home)
    watched, baseline = {"X", "Y"}, set()
    for _ in range(WEEKS):
        nights.pass_a_week()
        home = nights.home
        pipeline.run(home)
        # A baseline is for a product's first load, and for old cases under new settings.
        baseline |= {each for each in grave_cases(nights) if each[0] not in watched}
        baseline |= {(drug, id, "marked") for drug in watched for id in nights.retargeted}
        assert grave_cases(nights) - baseline <= noticed(home)
        watched = {product.key for product in home.settings.products}
        assert_paged_once(home)

        sent = sorted(home.path.glob("outbox/*"))
        # The last fortnight's cases again. A file of much older ones would change what the source covers.
        nights.load([case for case in nights.live.values() if 0 < (nights.today - case["date"]).days <= 14])
        again = pipeline.run(home)
        assert (again.paged, again.noticed, sorted(home.path.glob("outbox/*"))) == ([], 0, sent)
    assert noticed(nights.home)
    assert list(nights.home.records.scan(Signal, paged=True))


def assert_paged_once(home):
    """In one state a case is in one page, or in a second under a graver reaction. Co-suspects share theirs."""
    pages = defaultdict(dict)
    for signal in (current_signal(home, each.id) for each in home.records.scan(Signal, paged=True)):
        fatal = sum(signal.paged_cases.values())
        assert len(signal.paged_cases) <= sum(page.cases for page in signal.pages) <= len(signal.paged_cases) + fatal
        assert sum(page.deaths for page in signal.pages) == fatal
        for case in signal.paged_cases.items():
            keys = {page.key for page in signal.pages}
            assert keys & pages[case].setdefault(signal.reaction, keys)
    listed = home.vocabulary.grave | home.vocabulary.designated
    assert all(len(reactions) <= 2 and len(listed.intersection(reactions)) <= 1 for reactions in pages.values())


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
