"""Whether a source's other cases are a fair comparison for a product's."""

import pyarrow.compute as pc

from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.source import Source
from pharos.sources.faers.quarters import SOURCE as FDA
from pharos.sources.tabular.listing import LineListing
from pharos.sources.vaers.reader import SOURCE as VAERS
from pharos.sources.vaers.reader import VaersYear
from pharos.store.dataset import Dataset

# A company's database names one of its own products in nearly every case. A national one does not come close.
_OWN_SHARE = 0.9


def has_background(home: Home, source: Source) -> bool:
    """Judged from all the cases that the source holds. `[sources.background]` overrules it."""
    formats = {extract.format for extract in (*source.extracts, *source.unfinished)}
    if source.id in (FDA, VAERS) or formats == {VaersYear.format}:
        return True
    if LineListing.format in formats:
        return False
    dataset, total = home.dataset(source.id), source.cases - source.incomplete_cases
    if total < home.settings.tiers.min_background:
        return False
    commonest = pc.max(dataset.count(dataset.everything, "suspect_drugs")["cases"]).as_py() or 0
    unwatched = dataset.total(dataset.everything.without(*_watched(home, dataset)))
    return max(commonest, total - unwatched) < _OWN_SHARE * total


def _watched(home: Home, dataset: Dataset) -> list[AnyOf]:
    products = [dataset.product(product) for product in home.settings.products]
    columns = {product.column for product in products}
    return [AnyOf(c, (name for p in products if p.column == c for name in p.values)) for c in sorted(columns)]
