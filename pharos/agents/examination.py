"""SENTINEL and ANALYST on one source: from its cases to findings, with nothing stored."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

from pharos.agents import analyst
from pharos.agents.sentinel.scan import Scan, scan_source
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.run import Outcome
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.store.dataset import Dataset


@dataclass(frozen=True)
class Examination:
    home: Home
    scan: Scan
    weighed: list[analyst.Weighed]
    baseline: Collection[str]
    warnings: list[str]

    def findings(self, weighed: Sequence[analyst.Weighed]) -> list[Outcome]:
        return [
            analyst.decide(self.home, self.scan, each, baseline=each.pair.product.name in self.baseline)
            for each in weighed
        ]


def examine(
    home: Home,
    source: Source,
    stored: Iterable[Signal],
    baseline: Collection[str],
    *,
    seen_until: date | None,
    as_of: date | None = None,
    only_rises: bool = False,
    progress: Progress = silent,
) -> Examination:
    """`only_rises` leaves out the pairs that could not page, for a replay."""
    dataset = home.dataset(source.id)
    products = {product.key: dataset.product(product) for product in home.settings.products}
    warnings = [_unmatched(dataset, name) for name, names in products.items() if _is_missed(home, name, names)]
    warnings += source.caveats
    progress("SENTINEL", 0, 1)
    with ThreadPoolExecutor(1) as pool:
        # Parsing the signals holds the interpreter, which counting does not.
        signals = pool.submit(list, stored)
        scan = scan_source(dataset, products, home.settings, seen_until=seen_until, as_of=as_of)
    progress("SENTINEL", 1, 1)
    progress("ANALYST", 0, 1)
    weighed = list(analyst.weigh(home, scan, signals.result(), only_rises=only_rises))
    progress("ANALYST", 1, 1)
    return Examination(home, scan, weighed, baseline, warnings)


def _is_missed(home: Home, name: str, names: AnyOf) -> bool:
    """One listing holds one substance, so a product need only be in one of the sources."""
    product = home.settings.product(name)
    return not names.values and not any(home.dataset(other.id).product(product).values for other in home.sources())


def _unmatched(dataset: Dataset, name: str) -> str:
    nearest = dataset.drug_names.nearest(name)
    advice = f"The nearest names are {', '.join(nearest)}." if nearest else "No name is near it."
    return f"The product {name} matches no case in source {dataset.source.id}. {advice}"
