"""From the totals to findings: SENTINEL and then ANALYST. A run and a backtest share this."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from pharos.agents.analyst.context import Context
from pharos.agents.analyst.findings import one_a_story
from pharos.agents.analyst.lookups import Lookups
from pharos.agents.analyst.paging import judge
from pharos.agents.analyst.stories import Stories, Story
from pharos.agents.changes.tracker import Tracker
from pharos.agents.changes.versions import Runs
from pharos.agents.changes.watching import names_of
from pharos.agents.sentinel.calendar import QUARTER_DAYS, day_number
from pharos.agents.sentinel.excess import ExcessTests
from pharos.agents.sentinel.grave import grave_subjects
from pharos.agents.sentinel.scan import scan
from pharos.agents.sentinel.totals import FIRST_DAY, Population
from pharos.common.arrays import Ints
from pharos.records.finding import Finding
from pharos.settings import Settings
from pharos.vocabulary.reactions import Vocabulary


def marked_terms(settings: Settings, vocabulary: Vocabulary) -> dict[str, frozenset[str]]:
    """For each product, the designated and the targeted events."""
    return {p.key: vocabulary.designated.union(*map(vocabulary.terms_of, p.targeted)) for p in settings.products}


class Detection:
    """One source at one run."""

    def __init__(
        self,
        tracker: Tracker,
        runs: Runs,
        settings: Settings,
        has_background: bool,
        marked: Mapping[str, frozenset[str]],
        lookups: Lookups,
    ) -> None:
        launches = {product.key: day_number(product.launched) for product in settings.products if product.launched}
        launched = np.array([FIRST_DAY, *(launches.get(key, FIRST_DAY) for key in runs.keys)])
        calendar, keys = runs.calendar(runs.last), dict(enumerate(runs.keys, 1))
        self._last_day = int(runs.until[runs.last])
        self._context = Context(
            tests=ExcessTests(
                tracker.totals, calendar, settings.detection, has_background, runs.watched_from, launched
            ),
            subjects=tracker.subjects,
            grave=grave_subjects(tracker.totals, tracker.subjects),
            since=int(runs.since[runs.last]),
            keys=keys,
            names={number: names_of(product) for number, product in enumerate(runs.products, 1)},
            marked={number: marked[key] for number, key in keys.items()},
            narrated=tracker.narrated_terms,
            lookups=lookups,
        )

    def findings(self, new: Ints, stories: Iterable[Story], *, told_only: bool = False) -> list[Finding]:
        """`new` is as in `Counted`. `told_only` keeps to those that page or join a wave."""
        context = self._context
        new = _serious(new) if told_only else new
        candidates = scan(context.tests, context.subjects, context.grave, new, self._last_day)
        return judge(context, candidates, Stories(context, stories), told_only=told_only)

    def looking_back(self, recent: Ints) -> list[Finding]:
        """What the last quarter of a baseline would have given as news. `recent` is `Counted.looked_back`."""
        tests = replace(self._context.tests, watched_from=self._context.tests.watched_from - QUARTER_DAYS)
        context, serious = replace(self._context, tests=tests), _serious(recent)
        candidates = scan(tests, context.subjects, context.grave, serious, tests.calendar.cutoff, history=True)
        return judge(context, candidates, Stories(context, ()))

    def all_findings(self, new: Ints, recent: Ints, stories: Iterable[Story]) -> list[Finding]:
        """Those of the news, and those of a baseline, which never page."""
        found = self.findings(new, stories)
        earlier = [each.model_copy(update={"pages": False, "wave": None}) for each in self.looking_back(recent)]
        return one_a_story(found, earlier)


def _serious(arrived: Ints) -> Ints:
    """Without the series of all reports, which never page."""
    _, _, population, _ = arrived
    return np.asarray(arrived[:, population != Population.REPORTS])
