"""The rise test by itself, on simulated counts."""

from datetime import date, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pharos.agents.sentinel.calendar import Calendar
from pharos.agents.sentinel.rise import Overdispersion, RiseTest, Series, Windows, estimate_overdispersion
from pharos.records.source import Period
from pharos.settings.detection import DetectionSettings
from pharos.statistics.ebgm import Prior

SETTINGS = DetectionSettings()
START, WEEKS = date(2025, 6, 30), 52
PRIOR = Prior(0.4, 0.08, 17, 20, 0.04)


def series(cases, volume=200):
    weeks = cases.shape[1]
    rest, elsewhere = np.full(cases.shape, volume), np.full(cases.shape, 20)
    return Series(cases, cases, rest, elsewhere, np.full(weeks, 20_000), 1.0, np.zeros(len(cases), bool))


def risen(counts, last_day=WEEKS * 7 - 1, threshold=1e-4, overdispersion=(0.02, 0.1), volume=200):
    cutoff = START + timedelta(days=last_day)
    windows = Windows(Calendar([Period(start=START, end=cutoff)], START, cutoff), 40, SETTINGS)
    test = RiseTest(windows, SETTINGS, threshold, Overdispersion(*overdispersion), PRIOR)
    return {pair for pair, look in test(series(counts, volume)).items() if look.doubt <= 1}


def test_steady_pairs_rise_about_as_seldom_as_the_threshold_says():
    rng = np.random.default_rng(1)
    levels = np.where(rng.random(20_000) < 0.04, rng.gamma(0.4, 12.5, 20_000), rng.gamma(17, 0.05, 20_000))
    counts = rng.poisson(0.2 * levels[:, None], (20_000, WEEKS))
    assert len(risen(counts)) <= 20_000 * 1e-4 * len(SETTINGS.window_weeks)


def test_looking_every_night_finds_nothing_that_one_look_at_the_end_does_not():
    daily = np.random.default_rng(2).poisson(0.1, (300, WEEKS * 7))
    at_the_end = risen(daily.reshape(300, WEEKS, 7).sum(axis=2), threshold=1e-2, volume=196)
    nightly = set()
    for last in range(40 * 7, WEEKS * 7):
        weeks = last // 7 + 1
        known = np.where(np.arange(WEEKS * 7) <= last, daily, 0).reshape(300, WEEKS, 7).sum(axis=2)[:, :weeks]
        nightly |= risen(known, last, 1e-2, volume=np.append(np.full(weeks - 1, 196), 28 * (last % 7 + 1)))
    assert at_the_end
    assert nightly == at_the_end


@given(st.lists(st.integers(0, 4), min_size=WEEKS, max_size=WEEKS), st.integers(0, 40), st.integers(0, 40))
def test_more_recent_cases_never_end_a_rise(usual, added, more):
    counts = np.array([usual, usual])
    counts[:, -1] += (added, added + more)
    assert risen(counts) != {0}


def test_overdispersion_is_recovered_from_the_data():
    rng = np.random.default_rng(3)
    means = np.full((2000, WEEKS), 5.0)
    means[:, -14:] *= rng.lognormal(0, 0.6, (2000, 1))
    found = estimate_overdispersion([series(rng.poisson(means))], SETTINGS)
    assert 0.8 < found.standing / np.expm1(0.36) < 1.2
