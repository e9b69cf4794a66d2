"""What the operator must hear of, because it makes a run's silence mean less than it seems to."""

from collections.abc import Mapping

from pharos.common.wording import nearest_names
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.screen.unresolved import hidden_products
from pharos.store.dataset import Dataset


def unwatched(home: Home, dataset: Dataset, products: Mapping[str, AnyOf]) -> list[str]:
    source, hidden = dataset.source, hidden_products(dataset, home.settings.products)
    others = [other.id for other in home.sources() if other.id != source.id]
    warnings = list(hidden.values())
    for name in (name for name, names in products.items() if not names.values and name not in hidden):
        # One listing holds one substance, so a product need only be in one of the sources.
        if not any(home.dataset(other).product(home.settings.product(name)).values for other in others):
            advice = nearest_names(dataset.drug_names.nearest(name))
            warnings.append(f"The product {name} matches no case in source {source.id}.{advice}")
    if not source.cutoff:
        warnings.append(
            f"Source {source.id} has no dates. Its grave cases are noticed, but no rise can be found in it."
        )
    return warnings + source.caveats
