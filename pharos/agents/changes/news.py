"""News: a case, product, term and gravity that the change log has not shown before. And the baseline, which is not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import date
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.changes.events import Events
from pharos.agents.changes.versions import FATAL, SERIOUS, Runs, Versions
from pharos.agents.sentinel.calendar import day_number
from pharos.agents.sentinel.subjects import ANY_REACTION, FIRST_LOT, Reaction, Subjects
from pharos.agents.sentinel.totals import WHOLE_SOURCE
from pharos.common.arrays import Mask, unique
from pharos.records.notice import Covered

NEWS = pa.schema(
    {
        **dict.fromkeys(("case_id", "drug", "term"), pa.string()),
        **dict.fromkeys(("gravity", "earlier_gravity"), pa.int8()),
        "follow_up": pa.bool_(),
    }
)
"""`earlier_gravity` is the gravest in which the case had been shown with the product, or -1."""

RECENT_DAYS = 30


class Recent(NamedTuple):
    """A team's own cases that were received or followed up lately. They are news even in a baseline."""

    since: date
    # Recent by the day of their ingest, which counts where a table gives no date for a case or its follow-up.
    ingested: Collection[str]
    # They are news even if they were shown before, since the settings have changed.
    again: bool

    def among(self, versions: Versions) -> Mask:
        undated = versions.latest <= versions.received
        changed = np.asarray(pc.is_in(versions.column("case_id"), pa.array(self.ingested, pa.string())))
        return np.asarray(
            (np.maximum(versions.received, versions.latest) >= day_number(self.since)) | (undated & changed)
        )


class News:
    """Gathered from one batch of versions after another."""

    def __init__(self, runs: Runs, marked: Mapping[str, frozenset[str]], recent: Recent | None) -> None:
        """`marked` has each product's designated and targeted terms."""
        self._runs, self._marked, self._recent = runs, marked, recent
        self._tables = [NEWS.empty_table()]
        self._baseline: dict[str, Counter[str]] = defaultdict(Counter)
        # For each product, the preferred terms of its cases that changed, before and after.
        self.touched: dict[str, set[str]] = defaultdict(set)

    @property
    def table(self) -> pa.Table:
        return pa.concat_tables(self._tables)

    @property
    def baseline(self) -> list[Covered]:
        return [Covered(drug=drug, **counts) for drug, counts in sorted(self._baseline.items())]

    def add(self, versions: Versions, events: Events, subjects: Subjects) -> None:
        is_term = (events.subject >= subjects.first_term) & (events.subject < FIRST_LOT)
        events = events.where((events.product != WHOLE_SOURCE) & (is_term | (events.subject == ANY_REACTION)))
        self._note_touched(events.where((versions.sign != 0)[events.row]), subjects)
        events = events.where(versions.is_last[events.row])
        row, last = events.row, self._runs.last
        tonight, shown = versions.run[row] == last, events.first[versions.gravity[row], np.arange(len(row))]
        new = tonight & ~versions.baseline[row] & (shown == row)
        baseline = ~new & ((tonight & versions.baseline[row]) | (events.in_view == last))
        if baseline.any():
            self._count_baseline(versions, events.where(baseline), subjects)
        if self._recent:
            new |= self._recent.among(versions)[row] & (baseline | self._recent.again)
        self._tables.append(self._rows(versions, events, new, subjects))

    def _note_touched(self, events: Events, subjects: Subjects) -> None:
        products, numbers = np.divmod(unique(events.product * FIRST_LOT + events.subject), FIRST_LOT)
        for product, number in zip(products.tolist(), numbers.tolist(), strict=True):
            self.touched[self._runs.keys[product - 1]].update([subjects.all[number].name] if number else [])

    def _count_baseline(self, versions: Versions, events: Events, subjects: Subjects) -> None:
        marked = {
            key: [subjects.number(Reaction("term", term)) or -1 for term in own] for key, own in self._marked.items()
        }
        # The other events are most of them, and count for nothing here.
        events = events.where(np.isin(events.subject, [ANY_REACTION, *chain(*marked.values())]))
        for product in unique(events.product[events.subject == ANY_REACTION]).tolist():
            key, own = self._runs.keys[product - 1], events.where(events.product == product)
            gravity = versions.gravity[own.row[own.subject == ANY_REACTION]]
            self._baseline[key].update(
                cases=len(gravity),
                serious=int((gravity >= SERIOUS).sum()),
                fatal=int((gravity == FATAL).sum()),
                designated=len(unique(own.row[np.isin(own.subject, marked[key])])),
            )

    def _rows(self, versions: Versions, events: Events, new: Mask, subjects: Subjects) -> pa.Table:
        whole, pair = events.subject == ANY_REACTION, events.row << 32 | events.product
        earlier, order = (events.first[:, whole] < events.row[whole]).sum(axis=0) - 1, np.argsort(pair[whole])
        # A case without a term has a row all the same.
        kept = new & (~whole | (np.asarray(versions.column("terms").value_lengths())[events.row] == 0))
        row, names = events.row[kept], pa.array([None, *(each.name for each in subjects.all[1:])], pa.string())
        columns = [
            versions.column("case_id").take(row),
            pa.array(self._runs.keys, pa.string()).take(events.product[kept] - 1),
            names.take(events.subject[kept]),
            versions.gravity[row].astype(np.int8),
            earlier[order[pair[whole].searchsorted(pair[kept], sorter=order)]].astype(np.int8),
            ~versions.is_first[row],
        ]
        return pa.table(columns, schema=NEWS)
