"""What a company's own cases say of each event's listedness."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, NamedTuple

from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.settings import Product

if TYPE_CHECKING:
    from pharos.store.dataset import Dataset

# Older cases are ignored, since they were assessed against reference information that may have changed.
_CURRENT_FOR = timedelta(days=365)


class Statement(NamedTuple):
    case_id: str
    term: str
    listed: bool | None
    day: date


def statements(
    dataset: "Dataset", product: Product, *conditions: AnyOf, since: date | None = None
) -> Iterator[Statement]:
    """A statement for each event of the product's cases."""
    cases = replace(dataset.everything, since=since).where(dataset.product(product), *conditions)
    for case in dataset.find(cases, ["case_id", "latest_date", "reactions.term", "reactions.listed"]).to_pylist():
        for event in (event for event in case["reactions"] if event["term"]):
            term = dataset.vocabulary.preferred(event["term"])
            yield Statement(case["case_id"], term, event["listed"], case["latest_date"] or date.min)


def called_unlisted(home: Home, product: Product, terms: Collection[str]) -> set[str]:
    """Those of these preferred terms that the company's most recent case calls unlisted."""
    latest: dict[str, tuple[date, bool]] = {}
    for source in home.sources() if terms else ():
        if source.cutoff and any(extract.from_company for extract in source.extracts):
            dataset = home.dataset(source.id)
            stored = AnyOf("terms", (name for term in terms for name in dataset.stored_terms.get(term, ())))
            for each in statements(dataset, product, stored, since=source.cutoff - _CURRENT_FOR):
                if each.listed is not None and each.term in terms:
                    latest[each.term] = max(latest.get(each.term, (date.min, False)), (each.day, not each.listed))
    return {term for term, (_, unlisted) in latest.items() if unlisted}
