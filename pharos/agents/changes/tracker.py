"""Keeping one source's totals up from its change log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.changes.events import Counted, counted, events_of, lot_subjects, members_of, with_any_reaction
from pharos.agents.changes.news import News
from pharos.agents.changes.versions import COLUMNS, SERIOUS, ProductNames, Runs, Versions
from pharos.agents.sentinel.calendar import QUARTER_DAYS, day_number
from pharos.agents.sentinel.excess import reach
from pharos.agents.sentinel.grave import grave_subjects
from pharos.agents.sentinel.subjects import Subjects
from pharos.agents.sentinel.totals import Entries, Flag, Totals
from pharos.common.arrays import Ints, Mask
from pharos.evidence import narratives
from pharos.settings.detection import DetectionSettings
from pharos.store.cache import packs
from pharos.vocabulary.reactions import Vocabulary

_NARRATED = pa.schema({"case_id": pa.string(), "position": pa.int64(), "terms": pa.list_(pa.string())})


class Arrived(NamedTuple):
    """As in `Counted`."""

    new: Ints
    looked_back: Ints


def needed_columns(names: ProductNames) -> list[str]:
    """What `Tracker.take` needs of each version."""
    return list(dict.fromkeys([*COLUMNS, *names.columns, *narratives.COLUMNS]))


@dataclass
class Tracker:
    subjects: Subjects
    # Days before this are kept as one, since no window or history reaches them.
    horizon: int
    totals: Totals = field(default_factory=Totals)
    # By case and position: the grave terms that a version's narrative adds to its codes.
    narrated: dict[str, dict[int, list[str]]] = field(default_factory=dict)
    # The last run that is counted.
    done: int = -1
    # How many narratives have been passed over for their length since it was loaded.
    too_long: int = 0

    @classmethod
    def empty(cls, vocabulary: Vocabulary, settings: DetectionSettings, cutoff: date) -> "Tracker":
        """No run at or after this cut-off looks back beyond its horizon."""
        horizon = day_number(cutoff) - reach(settings) - 2 * QUARTER_DAYS
        return cls(Subjects(vocabulary), horizon // QUARTER_DAYS * QUARTER_DAYS)

    def take(self, batches: Iterable[pa.Table], runs: Runs, names: ProductNames, news: News | None = None) -> Arrived:
        """Count the changes since `done`. A batch has every version of its cases."""
        arrived, narrated = [], []
        for table in filter(len, batches):
            versions = Versions(table, runs, self.done)
            members, coded = members_of(versions, names), self.subjects.of_cases(versions.column("terms"))
            lots = lot_subjects(versions, members, names)
            events = events_of(versions, members, with_any_reaction(versions, coded), lots)
            if news:
                news.add(versions, events, self.subjects)
            arrived.append(self._add(counted(versions, events, runs, self.horizon)))
            if (written := _has_narrative(versions)).any():
                narrated.append(versions.table.filter(np.isin(versions.case, versions.case[written])))
        # Which terms are grave is known only once the codes are counted.
        arrived += [self._add_narratives(table, runs, names) for table in narrated]
        self.done = runs.last
        return _together(arrived)

    def narrated_terms(self, case_id: str) -> list[str]:
        """Those of its latest version that had any."""
        by_position = self.narrated.get(case_id, {0: []})
        return by_position[max(by_position)]

    def save(self, folder: Path, definitions: str, run: str) -> None:
        facts = {"definitions": definitions, "run": run, "horizon": self.horizon}
        rows = [(case_id, *each) for case_id, own in self.narrated.items() for each in own.items()]
        tables = {
            "terms": pa.table({"term": self.subjects.terms}),
            "narrated": pa.table(list(zip(*rows, strict=True)) or [(), (), ()], schema=_NARRATED),
        }
        packs.write(folder / "tracker", facts | {"parts": self.totals.save(folder / "parts")}, tables)

    @classmethod
    def load(cls, folder: Path, definitions: str, runs: list[str], vocabulary: Vocabulary) -> "Tracker | None":
        """None unless it was saved under these definitions, after one of these runs."""
        pack = packs.read(folder / "tracker", "terms", "narrated")
        if not pack or pack.facts["definitions"] != definitions or pack.facts["run"] not in runs:
            return None
        if not (totals := Totals.load(folder / "parts", pack.facts["parts"])):
            return None
        subjects = Subjects(vocabulary, pack.tables["terms"]["term"].to_pylist())
        tracker = cls(subjects, pack.facts["horizon"], totals, done=runs.index(pack.facts["run"]))
        for case_id, position, terms in zip(*pack.tables["narrated"].to_pydict().values(), strict=True):
            tracker.narrated.setdefault(case_id, {})[position] = terms
        return tracker

    def _add(self, parts: Iterator[Counted]) -> Arrived:
        entries, *arrived = zip(*parts, strict=True)
        self.totals.add(Entries.joined(entries))
        return Arrived(*map(np.hstack, arrived))

    def _add_narratives(self, table: pa.Table, runs: Runs, names: ProductNames) -> Arrived:
        versions = Versions(table, runs, self.done)
        keys = list(zip(versions.column("case_id").to_pylist(), versions.column("position").to_pylist(), strict=True))
        unread = np.flatnonzero(_has_narrative(versions) & (versions.run > self.done))
        for row, affirmed in zip(unread.tolist(), self._affirmed(versions.table.take(unread)), strict=True):
            if affirmed:
                self.narrated.setdefault(keys[row][0], {})[keys[row][1]] = sorted(affirmed)
        if not any(said := [self.narrated.get(case_id, {}).get(position, []) for case_id, position in keys]):
            return _together([])
        added, coded = map(self.subjects.of_cases, (pa.array(said, pa.list_(pa.string())), versions.column("terms")))
        events = events_of(versions, members_of(versions, names), np.setdiff1d(added, coded, assume_unique=True))
        return self._add(counted(versions, events, runs, self.horizon, Flag.NARRATIVE.value))

    def _affirmed(self, cases: pa.Table) -> list[set[str]]:
        self.too_long += sum(map(narratives.is_too_long, cases.select(["narrative", "tests"]).to_pylist()))
        subjects = self.subjects
        grave = np.flatnonzero(grave_subjects(self.totals, subjects))
        terms = frozenset(subjects.all[number].name for number in grave[grave >= subjects.first_term].tolist())
        return narratives.affirmed_terms(cases, terms, subjects.vocabulary)


def _has_narrative(versions: Versions) -> Mask:
    """Only a serious case's can count towards a page."""
    written = pc.or_(versions.column("narrative").is_valid(), versions.column("tests").is_valid())
    return np.asarray(np.asarray(written) & (versions.gravity >= SERIOUS) & versions.complete)


def _together(parts: list[Arrived]) -> Arrived:
    none = np.empty((4, 0), np.int64)
    return Arrived(*map(np.hstack, zip(Arrived(none, none), *parts, strict=True)))
