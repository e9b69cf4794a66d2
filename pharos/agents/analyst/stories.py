"""One story, one page: what earlier pages mean for a candidate."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pharos.agents.analyst.context import Context
from pharos.agents.sentinel import constants
from pharos.agents.sentinel.calendar import QUARTER_DAYS, day_number
from pharos.agents.sentinel.excess import BASES, PRIOR_CASES, tail, widened
from pharos.agents.sentinel.scan import Candidate
from pharos.agents.sentinel.subjects import ANY_REACTION, DEATHS, FIRST_LOT, Reaction
from pharos.agents.sentinel.totals import DRAWN_FROM, FIRST_DAY, LAST_DAY, Population, series_number
from pharos.common.arrays import Ints, Mask
from pharos.records.figures import Rise
from pharos.records.link import CaseKey
from pharos.statistics.arrays import Floats

_WEEK = 7
# The shape of a gamma distribution with next to no spread.
_EXACT = 1e9
_GRAVE_OUTCOMES = frozenset({"DE", "LT", "HO", "CA"})


@dataclass(frozen=True)
class Story:
    """A page that was sent."""

    signal_id: str
    source: str
    drug: str
    reaction: Reaction
    rise: Rise
    # Whether each of its cases was fatal by then.
    cases: Mapping[str, bool]

    @property
    def start(self) -> int:
        return day_number(self.rise.start)

    @property
    def end(self) -> int:
        """The day after its last case."""
        return day_number(self.rise.end) + 1

    @property
    def deaths(self) -> int:
        return sum(self.cases.values())


class Stories:
    def __init__(self, context: Context, stories: Iterable[Story]) -> None:
        self._context, self._earlier = context, stories
        self._settings, self._totals = context.tests.settings, context.tests.totals

    @cached_property
    def _all(self) -> list[Story]:
        return list(self._earlier)

    def add(self, story: Story) -> None:
        self._all.append(story)

    def rationed(self, candidate: Candidate) -> Candidate:
        """After a product's first pages in a year, each further one needs a smaller p-value than the last."""
        beyond = self._pages_this_year(candidate) + 1 - constants.FREE_PAGES
        if beyond <= 0 or self._context.is_marked(candidate) or candidate.population == Population.PROFESSIONAL:
            return candidate
        allowed = candidate.windows.allowed / constants.STRICTER**beyond
        return replace(candidate, windows=replace(candidate.windows, allowed=allowed))

    def unpaged(self, candidate: Candidate) -> Candidate:
        """Without the cases that a page has used up, and the windows in which it only goes on as before."""
        source = self._context.lookups.source
        used = {id for story in self._all if story.source == source for id in self._used(story, candidate)}
        candidate = candidate.without(candidate.has(used))
        if candidate.strength > self._settings.opening_margin or not (stories := self._continued(candidate)):
            return candidate
        steps_up = np.all([self._step_up(candidate, story) for story in stories], axis=0)
        return candidate.within(steps_up | self._more_deaths(candidate, stories))

    def used_cases(self, candidate: Candidate) -> list[CaseKey]:
        """Those in any source that a page has used up, as far as this candidate goes."""
        return [(story.source, id) for story in self._all for id in self._used(story, candidate)]

    def wave(self, candidate: Candidate) -> Story | None:
        """The page that began a wave of reports, if the candidate needs its cases and does not stand out in it."""
        for story in self._recent(candidate):
            if not candidate.without(self._in_wave(candidate, story)).passes:
                return None if self._stands_out(candidate) else story
        return None

    def would_page(self, candidate: Candidate) -> bool:
        """Whether it is still beyond chance after its product's earlier pages, and no part of a wave."""
        return self.rationed(self.unpaged(candidate)).passes and not self.wave(candidate)

    def wrongly_presumed_grave(self, candidate: Candidate) -> bool:
        """Professionals' reports of any reaction count as grave only after a page, when a wave could hide them."""
        if candidate.population != Population.PROFESSIONAL or self._context.grave[candidate.subject]:
            return False
        return not (self._recent(candidate) and self._is_harm(candidate))

    def _stands_out(self, candidate: Candidate) -> bool:
        """Whether it pages by itself within a wave: a grave reaction far beyond what is expected, or a step up."""
        stories, marked = self._recent(candidate), self._context.is_marked(candidate)
        if all(self._context.subjects.number(story.reaction) != candidate.subject for story in stories):
            for story in (story for story in stories if self._is_as_grave(story, candidate)):
                candidate = candidate.without(candidate.has(self._cases_like(story, candidate)))
            if not (candidate.passes and (marked or self._is_harm(candidate))):
                return False
        # Each page shows again how unlike other products' the wave's reports are. That says less of a rise within it.
        windows, pages = candidate.windows, 1 if marked else max(self._pages_this_year(candidate), 1)
        ratio = constants.STANDS_OUT * np.where(windows.basis == BASES.index("history"), min(pages, 2), pages)
        return candidate.within(candidate.observed >= ratio * windows.expected).passes

    def _pages_this_year(self, candidate: Candidate) -> int:
        return sum(story.end > self._context.since - 4 * QUARTER_DAYS for story in self._recent(candidate))

    def _is_harm(self, candidate: Candidate) -> bool:
        """A wave calls most of its reports serious, so a grave reaction's must be more than that."""
        outcomes = self._context.lookups.read(sorted(candidate.cases), ["outcomes"])["outcomes"].to_pylist()
        milder = sum(bool(each) and _GRAVE_OUTCOMES.isdisjoint(each) for each in outcomes)
        return candidate.grave and 2 * milder < len(outcomes)

    def _used(self, story: Story, candidate: Candidate) -> Iterable[str]:
        """A case can page again when it becomes fatal, or under a graver reaction."""
        if candidate.population == Population.FATAL:
            return (id for id, fatal in story.cases.items() if fatal)
        return story.cases if self._is_as_grave(story, candidate) or candidate.subject >= FIRST_LOT else ()

    def _is_grave(self, story: Story) -> bool:
        number = self._context.subjects.number(story.reaction)
        return number is None or number >= FIRST_LOT or bool(self._context.grave[number])

    def _recent(self, candidate: Candidate) -> list[Story]:
        """The product's, oldest first. An older story is part of the history that every window is compared with."""
        context, since = self._context, candidate.day.min(initial=LAST_DAY) - 7 * self._settings.history_weeks
        own = (context.lookups.source, context.keys[candidate.product])
        return sorted((s for s in self._all if (s.source, s.drug) == own and s.end > since), key=lambda s: s.start)

    def _continued(self, candidate: Candidate) -> list[Story]:
        """Those that are as grave as the candidate, and whose reaction most of its cases have."""
        cases, stories = candidate.cases, (s for s in self._recent(candidate) if self._is_as_grave(s, candidate))
        return [story for story in stories if 2 * len(cases & self._cases_like(story, candidate)) > len(cases)]

    def _is_as_grave(self, story: Story, candidate: Candidate) -> bool:
        """The gravest are deaths. Then come designated and targeted events, other grave reactions, and the rest."""
        if candidate.population == Population.FATAL:
            return story.deaths > 0
        if self._context.is_marked(candidate):
            listed = self._context.subjects.vocabulary.grave | self._context.marked[candidate.product]
            return story.reaction.name in listed
        return self._is_grave(story) or not candidate.grave

    def _cases_like(self, story: Story, candidate: Candidate) -> Set[str]:
        """The product's cases, in the candidate's days, that have the story's reaction."""
        if (subject := self._context.subjects.number(story.reaction)) is None:
            return frozenset()
        population = Population.FATAL if story.reaction == DEATHS else min(candidate.population, Population.SERIOUS)
        series = series_number(candidate.product, subject, population)
        since = FIRST_DAY if candidate.population == Population.FATAL else candidate.day.min(initial=LAST_DAY)
        return self._totals.cases(series, since, LAST_DAY).keys()

    def _step_up(self, candidate: Candidate, story: Story) -> Mask:
        """By window: whether it is beyond the series' own rate since the story began, and its most so far."""
        windows = candidate.windows
        first, start = np.maximum(windows.start, story.start), np.maximum(windows.start, story.end)
        observed = candidate.evidence(first, np.maximum(windows.end, first))
        earlier = self._totals.count(candidate.series[:, None], story.start, start).sum(axis=0)
        earlier = (earlier - candidate.evidence(first, start)).clip(0)
        by_time = np.maximum(windows.end - start, _WEEK) / np.maximum(start - story.start, _WEEK)
        before, now = self._volume(candidate, story.start, start), self._volume(candidate, start, windows.end)
        growth = np.maximum(by_time, (now - observed) / np.maximum(before - earlier, constants.LULL_CASES))
        variation = self._settings.standing_overdispersion
        # Cases that come in batches have a low mean rate, and each batch is no step up.
        begins = np.arange(story.start, start.max(), _WEEK)[:, None]
        ends = np.maximum(np.minimum(begins + np.maximum(windows.end - start, _WEEK), start), begins)
        most = self._totals.count(candidate.series[:, None, None], begins, ends).sum(axis=0).max(axis=0)
        beyond_rate = tail(observed, (earlier + PRIOR_CASES) * growth, widened(earlier + PRIOR_CASES, variation))
        # The most is a count and not an estimate, so only the wandering of a level widens it.
        beyond_most = tail(observed, np.minimum(most, earlier), widened(_EXACT, variation))
        return np.asarray(np.maximum(beyond_rate, beyond_most) <= self._settings.max_p)

    def _more_deaths(self, candidate: Candidate, stories: list[Story]) -> Mask:
        """One page cannot say whether deaths were a cluster or will go on, so half as many again page once more."""
        once = candidate.population == Population.FATAL and len(stories) == 1
        return np.asarray((2 * candidate.observed >= stories[-1].deaths) & once)

    def _in_wave(self, candidate: Candidate, story: Story) -> Mask:
        """By case: whether the product's other reports of those weeks far outnumber what it had before the story."""
        tests, end = self._context.tests, candidate.day + constants.WAVE_AHEAD_DAYS
        start = end - QUARTER_DAYS
        since = max(story.start - 7 * self._settings.history_weeks, tests.launched[candidate.product])
        days, before = tests.calendar.covered(start, end), max(int(tests.calendar.covered(since, story.start)), 1)
        usual = self._volume(candidate, since, story.start) * days / before
        others = self._volume(candidate, start, end) - candidate.evidence(start, end)
        return np.asarray(others >= constants.WAVE_RATIO * (usual + constants.LULL_CASES))

    def _volume(self, candidate: Candidate, start: Ints | int, end: Ints | int) -> Floats:
        return self._totals.count(
            series_number(candidate.product, ANY_REACTION, DRAWN_FROM[candidate.population]), start, end
        )
