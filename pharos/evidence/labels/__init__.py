"""Is the reaction already on the product's label?"""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from pharos.common.errors import InputError
from pharos.evidence.labels.company import called_unlisted
from pharos.home import Home
from pharos.records.cases.codes import DEATH_TERMS
from pharos.records.evidence import Label, Listedness
from pharos.settings import Product

K = TypeVar("K")
# openFDA loads labels weekly.
_FRESH_FOR = timedelta(days=7)


def label_of(home: Home, product: Product) -> Label | None:
    """The team's own label if the settings name one, else the one that was fetched."""
    if not product.label:
        return home.records.get(Label, product.key)
    # A run with nothing new imports this module, and must not load Arrow.
    from pharos.evidence.labels.own import read_label

    return read_label(product.label)


def has_label(home: Home, product: Product) -> bool:
    return bool(product.label or any(home.records.scan(Label, omit=["passages"], id=product.key)))


def aged_labels(home: Home) -> list[Product]:
    """The watched products whose label was fetched, and not lately."""
    fetched = {label.id: label.fetched_at for label in home.records.scan(Label, omit=["passages"])}
    return [
        product
        for product in home.settings.products
        if not product.label and (at := fetched.get(product.key)) and not timedelta(0) <= home.clock() - at < _FRESH_FOR
    ]


def fingerprint(home: Home) -> str:
    """A fingerprint that changes when any product's label does."""
    digest = hashlib.sha256()
    for label in home.records.scan(Label, omit=["passages"]):
        digest.update(f"{label.id}\n{label.title}\n".encode())
    for product in home.settings.products:
        if product.label:
            with suppress(OSError):
                digest.update(product.label.read_bytes())
    return digest.hexdigest()[:16]


def listedness(term: str, on_label: Listedness | None, stated: Collection[bool | None] = ()) -> Listedness:
    """The one rule for whether a preferred term is listed. `stated` is the company's own column, case by case.

    A death never is. Where the label and the company disagree, it is not listed.
    """
    found = on_label or Listedness()
    if term in DEATH_TERMS:
        return Listedness(status="not listed", label=found.label, note="A death never counts as listed.")
    if False in stated and found.status != "not listed":
        return Listedness(status="not listed", label=found.label, note="The company's own cases call it unlisted.")
    if stated and all(stated) and found.status == "unknown":
        return Listedness(status="listed", label=found.label, note="The company's own cases call it listed.")
    return found


def listings(home: Home, product: Product, reactions: Mapping[K, Iterable[str]]) -> dict[K, Listedness]:
    """A listing for each set of terms, or nothing if the product has no label. A set is listed if all of it is."""
    try:
        label = label_of(home, product) if reactions else None
    except InputError as error:
        # A label that cannot be read holds back no page, and stops no run.
        return {key: Listedness(note=f"The label could not be read: {error}") for key in reactions}
    if not label:
        return {}
    preferred = home.vocabulary.preferred
    wanted = {key: sorted({preferred(term.upper()) for term in terms}) for key, terms in reactions.items()}
    found = term_listings(label, {term for terms in wanted.values() for term in terms}, home.vocabulary.synonyms)
    unlisted = called_unlisted(home, product, {term for term, each in found.items() if each.status != "not listed"})
    found = {term: listedness(term, each, [False] * (term in unlisted)) for term, each in found.items()}
    return {key: _together(terms, found).model_copy(update={"label": label.title}) for key, terms in wanted.items()}


def term_listings(label: Label, terms: Iterable[str], synonyms: Mapping[str, str]) -> dict[str, Listedness]:
    """Look each term up in the label. `synonyms` maps other names to the terms."""
    # These compile many patterns, which a run without labels does not need.
    from pharos.evidence.labels.matching import LabelText, listed_terms
    from pharos.evidence.text.phrases import wordings

    names = {term: wordings(term) for term in terms}
    for synonym, term in synonyms.items():
        # A code, or an abbreviation as short as ALL, would match by accident.
        if term in names and (label.terms or (len(synonym) > 4 and not synonym.isdigit())):
            names[term].append(synonym)
    return listed_terms(label, names) if label.terms else LabelText(label).listings(names)


def _together(terms: Sequence[str], found: Mapping[str, Listedness]) -> Listedness:
    """One listing for a set of terms. It is `listed` only if all of them are."""
    each = [found[term] for term in terms]
    listed = [listing for listing in each if listing.status == "listed"]
    if not listed:
        return next((listing for listing in each if listing.status == "unknown"), each[0] if each else Listedness())
    if others := [term.capitalize() for term in terms if found[term].status != "listed"]:
        note = f"Only {len(listed)} of its {len(terms)} terms are listed. Among the others: {', '.join(others[:5])}."
        return Listedness(section=listed[0].section, sentence=listed[0].sentence, note=note)
    return listed[0].model_copy(update={"fatal": all(listing.fatal for listing in listed)})
