"""Reading one source's change log from where the last run stopped."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.changes.new_data import rules_fingerprint, vocabulary_fingerprint
from pharos.agents.changes.news import RECENT_DAYS, News, Recent
from pharos.agents.changes.tracker import Arrived, Tracker, needed_columns
from pharos.agents.changes.versions import ProductNames, Runs, gravity_of
from pharos.agents.changes.watching import advanced
from pharos.agents.sentinel.excess import reach
from pharos.common.arrays import rebatched
from pharos.evidence import narratives
from pharos.home import Home
from pharos.records.watch import ToldBeforeLog, Watch
from pharos.store.dataset import Dataset

_CASES_AT_ONCE = 50_000


@dataclass(frozen=True)
class Changes:
    """What a run finds in the log. Nothing is stored until `save`."""

    watch: Watch
    runs: Runs
    tracker: Tracker
    arrived: Arrived
    news: News
    # Any signal may have changed, and not only those that `news.touched` names.
    everything: bool

    def save(self, home: Home) -> None:
        """A run that dies before this is made again. Totals that are behind the watch catch up."""
        home.records.save(self.watch)
        self.tracker.save(_folder(home, self.watch), _definitions(home, self.watch), self.watch.checkpoints[-1].run)


def read_changes(home: Home, dataset: Dataset, seen: Watch, marked: Mapping[str, frozenset[str]], run: str) -> Changes:
    """`marked` has each product's designated and targeted terms."""
    source, today, until = dataset.source, home.clock().date(), dataset.everything.until
    watch = advanced(seen, dataset, dataset.drug_names.resolve_all(home.settings.products), run, today)
    watch.rules, last = rules_fingerprint(home, source), watch.checkpoints[-1]
    last.cutoff = min(last.cutoff, until or last.cutoff)
    runs, earlier = Runs(watch), [each.run for each in watch.checkpoints[:-1]]

    # New settings can make a recent case of the team's own one to be noticed, so all of them are looked at again.
    again = source.own and seen.rules not in ("", watch.rules)
    kept = None if again else Tracker.load(_folder(home, watch), _definitions(home, watch), earlier, dataset.vocabulary)
    tracker = kept or Tracker.empty(
        dataset.vocabulary, home.settings.detection, watch.checkpoints[max(runs.last - 1, 0)].cutoff
    )
    since = today - timedelta(days=RECENT_DAYS)
    recent = Recent(since, [] if kept else _ingested_since(dataset, since), again) if source.own else None
    names, news = ProductNames(runs), News(runs, marked, recent)
    batches = _batches(dataset, runs, tracker.done, needed_columns(names))
    if told := home.records.get(ToldBeforeLog, source.id):
        batches = (_with_told_as_seen(batch, told) for batch in batches)
    arrived = tracker.take(batches, runs, names, news)
    return Changes(watch, runs, tracker, arrived, news, (seen.rules, seen.undone) != (watch.rules, watch.undone))


def _batches(dataset: Dataset, runs: Runs, done: int, columns: Sequence[str]) -> Iterator[pa.Table]:
    """Every version of the cases that changed after the run `done`. Before any run, that is all cases."""
    after = int(runs.positions[max(done, 0)])
    if done < 0:
        for batch in rebatched(dataset.batches(replace(dataset.everything, scope="live"), columns), _CASES_AT_ONCE):
            yield batch.filter(pc.less_equal(batch["position"], after))
    changed = dataset.batches(replace(dataset.everything, scope="log", changed_after=after), ["case_id"])
    ids = pa.chunked_array((chunk for batch in changed for chunk in batch["case_id"].chunks), pa.string()).unique()
    for at in range(0, len(ids), _CASES_AT_ONCE):
        yield dataset.versions(ids[at : at + _CASES_AT_ONCE].to_pylist(), columns)


def _ingested_since(dataset: Dataset, since: date) -> list[str]:
    """The cases that an ingest since that day has changed or, in a source without dates, has brought."""
    positions = [extract.position for extract in dataset.source.extracts if extract.at.date() >= since]
    found = []
    for batch in dataset.batches(replace(dataset.everything, scope="log"), ["case_id", "position", "replaced_at"]):
        brought, replaced = np.asarray(batch["position"]), np.asarray(batch["replaced_at"])
        changed = np.isin(replaced, positions) & (replaced > brought)
        undated = np.isin(brought, positions) & (dataset.source.cutoff is None)
        found += batch["case_id"].filter(changed | undated).to_pylist()
    return found


def _with_told_as_seen(batch: pa.Table, told: ToldBeforeLog) -> pa.Table:
    position = np.asarray(batch["position"])
    was = np.array([told.gravity.get(case_id, -1) for case_id in batch["case_id"].to_pylist()])
    known = (position > told.seen) & (position <= told.stored) & (gravity_of(batch) <= was)
    return batch.set_column(batch.column_names.index("position"), "position", [np.where(known, told.seen, position)])


def _folder(home: Home, watch: Watch) -> Path:
    return home.data_folder / "cache" / watch.id / "totals"


def _definitions(home: Home, watch: Watch) -> str:
    """All that the totals depend on, apart from the log."""
    settings = home.settings
    parts = (watch.generation, sorted(watch.products), reach(settings.detection), narratives.VERSION)
    return hashlib.sha256(f"{parts} {vocabulary_fingerprint(settings.vocabulary)}".encode()).hexdigest()
