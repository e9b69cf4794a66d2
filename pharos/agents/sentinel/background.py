"""How often each reaction is reported in the whole source, week by week."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pharos.agents.sentinel.calendar import Calendar, Ints
from pharos.records.cases.selection import Selection
from pharos.records.signal import Level, SignalLevel
from pharos.store.dataset import Dataset


class Reaction(NamedTuple):
    level: SignalLevel
    name: str


class Background:
    """Reactions are numbered: first the preferred terms, then the groups."""

    def __init__(self, dataset: Dataset, selection: Selection, calendar: Calendar) -> None:
        self.calendar = calendar
        stored: dict[Reaction, tuple[str, ...]] = {
            Reaction("term", name): tuple(terms) for name, terms in dataset.stored_terms.items()
        } | {Reaction("group", name): dataset.groups.members[name].values for name in sorted(dataset.groups.members)}
        self.reactions = list(stored)
        self.number = {reaction: n for n, reaction in enumerate(stored)}
        self.terms = list(stored.values())
        weighty = dataset.vocabulary.grave | dataset.vocabulary.designated
        self.grave = np.array([reaction.name in weighty for reaction in stored], np.bool_)
        self.first_group = len(dataset.stored_terms)
        self.stored_terms = pa.array([term for terms in dataset.stored_terms.values() for term in terms], pa.string())
        places = self.places(pa.array([term for terms in self.terms for term in terms], pa.string()))
        starts = np.cumsum([0, *map(len, self.terms)])
        # Reactions by stored terms.
        self.membership = csr_array(
            (np.ones(len(places), np.bool_), places, starts), (len(stored), len(self.stored_terms))
        )
        # Reactions by preferred terms.
        self.holds = self.membership @ self.membership[: self.first_group].T

        dated = replace(selection, since=calendar.start, until=calendar.cutoff)
        self.total_cases = dataset.total(selection, keep=True)
        self.weekly_cases = np.zeros(calendar.size, np.int64)
        weeks = dataset.count(dated, "week")
        self.weekly_cases[calendar.weeks(weeks["week"])] = weeks["cases"]
        self.cases = np.zeros(len(stored), np.int64)
        self.weekly = np.zeros((len(stored), calendar.size), np.int64)
        level: Level
        for level in ("term", "group"):
            totals = dataset.count_reactions(selection, level, keep=True)
            self.cases[self._numbers(level, totals)] = totals["cases"]
            weekly = dataset.count_reactions(dated, level, "week")
            self.weekly[self._numbers(level, weekly), calendar.weeks(weekly["week"])] = weekly["cases"]
        self.weekly_cases[calendar.covered == 0] = self.weekly[:, calendar.covered == 0] = 0

    def places(self, terms: pa.Array) -> Ints:
        """Each stored term's column in `membership`."""
        return np.asarray(pc.index_in(terms, self.stored_terms), np.int64)

    def _numbers(self, level: Level, counts: pa.Table) -> Ints:
        first, end = (0, self.first_group) if level == "term" else (self.first_group, len(self.reactions))
        names = pa.array([reaction.name for reaction in self.reactions[first:end]], pa.string())
        return first + np.asarray(pc.index_in(counts["reaction"], names), np.int64)
