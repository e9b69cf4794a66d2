"""A source in memory, for detection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import pyarrow as pa

from pharos.agents.loading import load_background, load_portfolio, read_rows
from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import Calendar, Ints, day_date
from pharos.agents.sentinel.mentions import Mentions
from pharos.agents.sentinel.portfolio import Portfolio
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.source import Source
from pharos.settings import Product
from pharos.store.dataset import Dataset


@dataclass(frozen=True)
class Loaded:
    """A source, with some products' cases in memory."""

    dataset: Dataset
    selection: Selection
    portfolio: Portfolio
    background: Background
    calendar: Calendar

    @property
    def cutoff(self) -> date:
        return day_date(self.calendar.cutoff)

    def read(self, rows: Ints, columns: Sequence[str]) -> pa.Table:
        return read_rows(self.dataset, self.portfolio, rows, columns)


def load(
    home: Home, source: Source, products: Sequence[Product], as_of: date | None = None, *, narratives: bool
) -> tuple[Loaded, Mentions]:
    """A source without dates is taken as of today."""
    dataset, cutoff = home.dataset(source.id), min(filter(None, (source.cutoff, as_of)), default=home.clock().date())
    selection = replace(dataset.everything, until=as_of)
    portfolio, mentions = load_portfolio(
        dataset, selection, {p.key: dataset.product(p) for p in products}, narratives=narratives
    )
    background = load_background(dataset, selection, portfolio.reactions)
    return Loaded(dataset, selection, portfolio, background, Calendar(source.coverage, cutoff)), mentions
