"""Which cases a run has to tell of without a page, and the record that it did."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst import notices
from pharos.agents.renewal import Loaded
from pharos.agents.sentinel import ledger
from pharos.agents.sentinel.arrivals import Arrivals, Night, arrivals
from pharos.agents.sentinel.calendar import Calendar, Mask, day_date, day_number
from pharos.agents.sentinel.portfolio import NON_SERIOUS, Portfolio
from pharos.common.errors import PharosError
from pharos.common.wording import some
from pharos.evidence.labels import listings
from pharos.home import Home
from pharos.records.evidence import Listedness
from pharos.records.notice import Covered, Notice, NoticedCase
from pharos.records.source import Source
from pharos.records.told import Told, ToldCases
from pharos.records.watch import Watch
from pharos.settings import Product
from pharos.store.engines.repository import Repository

_IDS_A_RECORD = 200_000


class ProductTelling(NamedTuple):
    arrivals: Arrivals
    # By its live cases: has a designated or a targeted event.
    marked: Mask
    # All that was stored of it is in tonight's baseline.
    first_load: bool
    cases: list[ToldCases]
    noticed: list[NoticedCase]
    covered: Covered | None


@dataclass(frozen=True)
class Telling:
    source: Source
    night: Night
    products: dict[str, ProductTelling]
    # How many records the source's ledger has.
    entries: int

    @property
    def watched_from(self) -> dict[str, date]:
        return {name: day_date(each.arrivals.watched_from) for name, each in self.products.items()}

    def notice(self, run: str, at: datetime) -> Notice | None:
        cases = [case for each in self.products.values() for case in each.noticed]
        covered = [each.covered for each in self.products.values() if each.covered]
        if not (cases or covered):
            return None
        source = self.source
        return Notice(
            id=f"{run}-{source.id}",
            run=run,
            source=source.id,
            at=at,
            cutoff=source.cutoff,
            cases=cases,
            baseline=covered,
        )

    def records(self, run: str, at: datetime) -> Iterator[Told]:
        """The notice goes with the first, so that a crash can repeat a case but never lose one."""
        notice, parts, size = self.notice(run, at), [list[ToldCases]()], 0
        for cases in (cases for each in self.products.values() for cases in each.cases):
            if size > _IDS_A_RECORD:
                parts, size = [*parts, []], 0
            parts[-1].append(cases)
            size += len(cases.case_ids)
        for n, part in enumerate(parts if size or notice else ()):
            yield Told(
                id=f"{self.source.id}-{self.entries + n:08}",
                source=self.source.id,
                data_cut=self.source.data_cut,
                run=run,
                at=at,
                since=day_date(self.night.since),
                until=day_date(self.night.until),
                cases=part,
                notice=None if n else notice,
            )


def tell(home: Home, loaded: Loaded, seen: Watch | None, told: Sequence[Told]) -> Telling:
    portfolio, source = loaded.portfolio, loaded.dataset.source
    night = Night(
        Calendar(seen.coverage, seen.cutoff) if seen and seen.cutoff else Calendar([], date.min), loaded.calendar
    )
    arrived = ~np.asarray(pc.is_in(portfolio.table["extract"], pa.array(seen.extracts if seen else [], pa.string())))
    entries = ledger.entries(portfolio, told)
    # A run that died after storing its ledger has told of this data already.
    again = bool(told) and told[-1].data_cut == source.data_cut

    def of_product(product: Product) -> ProductTelling:
        name, rows, marks = product.key, portfolio.rows[product.key], notices.marks_of(product, home.vocabulary)
        known, marked = entries[name].known, marks.cases(portfolio, rows)
        tonight = arrivals(portfolio, rows, known, arrived[rows], night, _watched_from(seen, name))
        untold = ledger.untold(tonight, entries[name], marked)
        whole = tonight.first_load or not (seen and name in seen.watched_from)
        news, baseline = untold & ~tonight.baseline, tonight.baseline & (untold | tonight.arrived | whole)

        def label(terms: Collection[str]) -> Mapping[str, Listedness]:
            return listings(home, product, {term: [term] for term in terms})

        own = loaded.read(rows[news], notices.OWN_COLUMNS).to_pylist() if source.own and news.any() else None
        noticed = dict(
            notices.noticed(portfolio, name, rows[news], known.gravity[news] != NON_SERIOUS, marks, label, own)
        )
        cases = list(ledger.batches(portfolio, name, tonight, untold, marked, np.isin(rows, list(noticed))))
        summarised = (baseline & (untold | (not again))).any()
        covered = notices.covered(portfolio, name, rows[baseline], marked[baseline]) if summarised else None
        return ProductTelling(tonight, marked, whole, cases, list(noticed.values()), covered)

    return Telling(source, night, {product.key: of_product(product) for product in home.settings.products}, len(told))


def _watched_from(seen: Watch | None, name: str) -> int | None:
    if not (seen and name in seen.products):
        return None
    # A store of format 1 kept no record of told cases, so all that its last run saw is a baseline.
    return day_number(seen.watched_from[name]) if name in seen.watched_from else day_number(seen.cutoff or date.min) + 1


def store(records: Repository, telling: Telling, run: str, at: datetime) -> None:
    for told in telling.records(run, at):
        records.save(told)
    hand_over(records)


def hand_over(records: Repository) -> None:
    """Give each notice a record of its own, where HERALD finds it."""
    for told in list(records.scan(Told, holds_notice=True)):
        assert told.notice
        # It is there already if an earlier run died just here.
        records.save_all([told.notice])
        told.notice = None
        records.save(told)


def check(records: Repository, portfolio: Portfolio, telling: Telling) -> None:
    """By what is stored, and not by what this run meant to store."""
    told = list(records.scan(Told, source=telling.source.id))
    marked = {name: each.marked for name, each in telling.products.items()}
    if missed := ledger.never_told(portfolio, [each for each in told if not each.holds_notice], marked):
        raise PharosError(
            f"In source {telling.source.id}, fatal, designated or targeted cases are in no notice and no baseline: "
            f"{some([f'{cases:,} of {name}' for name, cases in missed.items()])}. Read them in the console today, "
            "and run `pharos doctor`."
        )
