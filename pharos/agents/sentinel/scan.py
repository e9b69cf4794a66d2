"""SENTINEL: looks through the new weeks for each watched product, by counts alone."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import WEEK, Calendar, Ints
from pharos.agents.sentinel.portfolio import ProductCases, load_portfolio
from pharos.agents.sentinel.rise import Look, RiseTest, Series, Windows, estimate_overdispersion, threshold
from pharos.agents.sentinel.series import RarerParts, rarer_parts, series_of
from pharos.agents.sentinel.volume import volume_spike
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.run import VolumeSpike
from pharos.screen.counts import Crossing
from pharos.screen.priors import prior_of
from pharos.settings import Settings
from pharos.statistics.ebgm import Prior
from pharos.statistics.prior import FitFailed
from pharos.store.dataset import Dataset

# Follow-ups and late cases change weeks that an earlier run has seen, so the last quarter is looked at again.
_LOOK_BACK = 13 * WEEK
# For a source too small to fit one: a tenth of all pairs stand out, and the rest lie loosely about the background.
_WIDE_PRIOR = Prior(0.2, 0.02, 2, 2, 0.1)


@dataclass(frozen=True)
class Candidates:
    """What SENTINEL hands to ANALYST for one product."""

    cases: ProductCases
    # By reaction number. Tested with and without lawyers' reports, since an old lawsuit can mask a new rise.
    rises: dict[int, Look]
    spike: VolumeSpike | None


@dataclass(frozen=True)
class Scan:
    dataset: Dataset
    selection: Selection
    test: RiseTest
    products: list[Candidates]


def scan_source(
    dataset: Dataset,
    products: Mapping[str, AnyOf],
    all_settings: Settings,
    *,
    seen_until: date | None,
    as_of: date | None = None,
) -> Scan:
    """`seen_until` is the cut-off of the last run. Windows end at the data's cut-off, never at today's date."""
    source, settings = dataset.source, all_settings.detection
    cutoff = min(day for day in (source.cutoff, as_of) if day)
    seen_until = min(seen_until or cutoff - _LOOK_BACK, cutoff)
    first_end = seen_until - _LOOK_BACK
    calendar = Calendar(
        source.coverage, first_end - WEEK * (max(settings.window_weeks) + settings.history_weeks), cutoff
    )
    selection = replace(dataset.everything, until=as_of)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # The prior needs every pair of the source counted, which is the longest question.
        prior = pool.submit(_prior, dataset, all_settings)
        portfolio = load_portfolio(dataset, selection, products, Background(dataset, selection, calendar))
        frequent = [np.flatnonzero(product.counts >= settings.min_cases) for product in portfolio]
        unprompted = [series_of(p, numbers, ~p.from_lawyer) for p, numbers in zip(portfolio, frequent, strict=True)]
        parts = [
            rarer_parts(p, numbers[numbers >= p.background.first_group], ~p.from_lawyer)
            for p, numbers in zip(portfolio, frequent, strict=True)
        ]
        test = RiseTest(
            Windows(calendar, calendar.week_of(first_end) + 1, settings),
            settings,
            threshold([*unprompted, *(part.series for part in parts)], settings),
            estimate_overdispersion(unprompted, settings),
            prior.result(),
        )

        def candidates(product: ProductCases, reactions: Ints, series: Series, part: RarerParts) -> Candidates:
            rises = _rises(part.groups, part.series, test) | _rises(reactions, series, test)
            spike = volume_spike(source.id, product, seen_until + timedelta(days=1), settings)
            return Candidates(product, rises | _rises_with_lawyers(product, test), spike)

        return Scan(dataset, selection, test, list(pool.map(candidates, portfolio, frequent, unprompted, parts)))


def _prior(dataset: Dataset, settings: Settings) -> Prior | None:
    if not dataset.source.background:
        return None
    try:
        prior = prior_of(Crossing(dataset, dataset.everything), settings.statistics)
    except FitFailed:
        return _WIDE_PRIOR
    # The test takes the second component for the ordinary pairs. On a small table it may be something else.
    return prior if prior.p < 0.5 and 0.25 < prior.alpha2 / prior.beta2 < 2 else _WIDE_PRIOR


def _rises(reactions: Ints, series: Series, test: RiseTest) -> dict[int, Look]:
    return {int(reactions[n]): look for n, look in (test(series, serious=True) | test(series)).items()}


def _rises_with_lawyers(product: ProductCases, test: RiseTest) -> dict[int, Look]:
    reactions = np.flatnonzero(product.by_reaction @ product.from_lawyer.astype(np.int64) >= test.settings.min_cases)
    return _rises(reactions, series_of(product, reactions, np.ones(len(product), np.bool_)), test)
