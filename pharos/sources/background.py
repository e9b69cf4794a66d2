"""Whether a source's other cases are a fair comparison for a product's. The thresholds are guesses."""

import numpy as np

from pharos.records.cases.selection import AnyOf
from pharos.records.source import Source
from pharos.settings import Product, Settings
from pharos.sources.faers.quarters import SOURCE as FDA
from pharos.sources.tabular.dashboard import DashboardExport
from pharos.sources.tabular.listing import LineListing
from pharos.sources.vaers.reader import SOURCE as VAERS
from pharos.sources.vaers.reader import VaersYear
from pharos.store.dataset import Dataset

# Each of these is the result of one search.
_SEARCHES = {LineListing.format, DashboardExport.format}
# A company's database names one of its own products in nearly every case. A national one does not come close.
_OWN_SHARE = 0.9
# So many cases, with so many products in one case in 200 or more, are a background for each of those products.
_MANY_CASES, _MANY_PRODUCTS, _COMMON_SHARE = 2000, 10, 0.005


def has_background(dataset: Dataset, source: Source, settings: Settings) -> bool:
    """Judged from all the cases that the source holds. `[sources.background]` overrules it."""
    extracts = [*source.extracts, *source.unfinished]
    formats = {extract.format for extract in extracts}
    if source.id in (FDA, VAERS) or formats == {VaersYear.format}:
        return True
    total = source.cases - source.incomplete_cases
    if formats & _SEARCHES or total < max(settings.tiers.min_background, 1):
        return False
    counts = np.sort(dataset.count(dataset.everything, "suspect_drugs", keep=True)["cases"].to_numpy())
    if counts[-1] >= _OWN_SHARE * total:
        return False
    # A national database may have few common products, and thousands of rare ones.
    varied = (counts >= _COMMON_SHARE * total).sum() >= _MANY_PRODUCTS or counts[-_MANY_PRODUCTS:].sum() < total / 2
    if total >= _MANY_CASES and varied:
        return True
    if any(extract.from_company for extract in extracts):
        return False
    unwatched = dataset.total(dataset.everything.without(*_watched(dataset, settings.products)), keep=True)
    return total - unwatched < _OWN_SHARE * total


def _watched(dataset: Dataset, watched: tuple[Product, ...]) -> list[AnyOf]:
    products = [dataset.product(product) for product in watched]
    columns = {product.column for product in products}
    return [AnyOf(c, (name for p in products if p.column == c for name in p.values)) for c in sorted(columns)]
