"""Which cases a run has to tell of without a page, and the record that it did."""

from collections.abc import Iterator, Sequence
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
from pharos.agents.sentinel.calendar import Calendar, Ints, Mask, day_date, day_number
from pharos.agents.sentinel.portfolio import FATAL, NON_SERIOUS, Portfolio
from pharos.common.errors import PharosError
from pharos.common.wording import some
from pharos.home import Home
from pharos.records.notice import Covered, Notice, NoticedCase
from pharos.records.source import Source
from pharos.records.told import Told, ToldCases
from pharos.records.watch import Watch
from pharos.settings import Product
from pharos.store.dataset import Dataset
from pharos.store.engines.repository import Repository

_IDS_A_RECORD = 200_000


class ProductTelling(NamedTuple):
    arrivals: Arrivals
    # By its live cases: has a designated or a targeted event.
    marked: Mask
    # All that was stored of it is in tonight's baseline.
    first_load: bool
    cases: list[ToldCases]
    news: list[dict[str, object]]
    # The ids of those that were noticed, once the notice is stored.
    noticed: list[str]
    covered: Covered | None


@dataclass(frozen=True)
class Telling:
    source: Source
    night: Night
    products: dict[str, ProductTelling]
    # How many records the source's ledger has.
    entries: int
    home: Home
    dataset: Dataset

    @property
    def watched_from(self) -> dict[str, date]:
        return {name: day_date(each.arrivals.watched_from) for name, each in self.products.items()}

    def notice(self, run: str, at: datetime, *, store: bool = False) -> Notice | None:
        rows = [row for each in self.products.values() for row in each.news]
        names = ("case_id", "drug", "term", "gravity", "earlier_gravity", "follow_up")
        news = pa.table({name: [row[name] for row in rows] for name in names})
        covered = [each.covered for each in self.products.values() if each.covered]
        return notices.write_notice(self.home, self.dataset, news, covered, run, store=store)

    def records(self, run: str, at: datetime) -> Iterator[Told]:
        parts, size = [list[ToldCases]()], 0
        for cases in (cases for each in self.products.values() for cases in each.cases):
            if size > _IDS_A_RECORD:
                parts, size = [*parts, []], 0
            parts[-1].append(cases)
            size += len(cases.case_ids)
        for n, part in enumerate(parts if size or any(each.covered for each in self.products.values()) else ()):
            yield Told(
                id=f"{self.source.id}-{self.entries + n:08}",
                source=self.source.id,
                data_cut=self.source.data_cut,
                run=run,
                at=at,
                since=day_date(self.night.since),
                until=day_date(self.night.until),
                cases=part,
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
        known, marked = entries[name].known, _marked(portfolio, rows, marks)
        tonight = arrivals(portfolio, rows, known, arrived[rows], night, _watched_from(seen, name))
        untold = ledger.untold(tonight, entries[name], marked)
        whole = tonight.first_load or not (seen and name in seen.watched_from)
        news, baseline = untold & ~tonight.baseline, tonight.baseline & (untold | tonight.arrived | whole)
        preferred = portfolio.reactions.vocabulary.preferred
        columns = (
            portfolio.ids(rows[news]),
            portfolio.table["terms"].take(rows[news]).to_pylist(),
            portfolio.gravity[rows[news]].tolist(),
            known.gravity[news].tolist(),
        )
        events = [
            {"case_id": id, "drug": name, "term": term, "gravity": now, "earlier_gravity": was or -1, "follow_up": was}
            for id, terms, now, was in zip(*columns, strict=True)
            for term in sorted(set(map(preferred, terms))) or [None]
        ]
        cases = list(ledger.batches(portfolio, name, tonight, untold, marked, news))
        covered = None
        if (baseline & (untold | (not again))).any():
            gravity = portfolio.gravity[rows[baseline]]
            serious, fatal = int((gravity != NON_SERIOUS).sum()), int((gravity == FATAL).sum())
            designated = int(marked[baseline].sum())
            covered = Covered(drug=name, cases=len(gravity), serious=serious, fatal=fatal, designated=designated)
        return ProductTelling(tonight, marked, whole, cases, events, [], covered)

    products = {product.key: of_product(product) for product in home.settings.products}
    return Telling(source, night, products, len(told), home, loaded.dataset)


def _marked(portfolio: Portfolio, rows: Ints, terms: notices.Marks) -> Mask:
    wanted = portfolio.reactions.named(terms.designated | terms.targeted)
    wanted[portfolio.reactions.first_group :] = False
    return np.asarray(portfolio.coded[rows] @ wanted)


def _watched_from(seen: Watch | None, name: str) -> int | None:
    if not (seen and name in seen.products):
        return None
    # A store of format 1 kept no record of told cases, so all that its last run saw is a baseline.
    return day_number(seen.watched_from[name]) if name in seen.watched_from else day_number(seen.cutoff or date.min) + 1


def store(records: Repository, telling: Telling, run: str, at: datetime) -> None:
    """The notice comes first, so that a crash cannot lose a case."""
    if notice := telling.notice(run, at, store=True):
        for row in records.scan(NoticedCase, notice_id=notice.id, drug=list(telling.products)):
            telling.products[row.drug].noticed.append(row.case_id)
    for told in telling.records(run, at):
        records.save(told)


def hand_over(records: Repository) -> None:
    """Nothing is left to do: a notice is no longer stored inside another record."""


def check(records: Repository, portfolio: Portfolio, telling: Telling) -> None:
    """By what is stored, and not by what this run meant to store."""
    told = list(records.scan(Told, source=telling.source.id))
    marked = {name: each.marked for name, each in telling.products.items()}
    if missed := ledger.never_told(portfolio, told, marked):
        raise PharosError(
            f"In source {telling.source.id}, fatal, designated or targeted cases are in no notice and no baseline: "
            f"{some([f'{cases:,} of {name}' for name, cases in missed.items()])}. Read them in the console today, "
            "and run `pharos doctor`."
        )
