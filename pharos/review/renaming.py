"""What becomes of a product's records when the settings rename or remove it."""

from collections.abc import Callable

from pharos.common.errors import Conflict
from pharos.common.wording import product_key
from pharos.home import Home
from pharos.records.attachment import AttachmentPart
from pharos.records.audit import AuditEntry
from pharos.records.bookkeeping import KnownProduct, KnownProducts
from pharos.records.evidence import Label
from pharos.records.signal import Signal
from pharos.settings import Product
from pharos.store.engines.repository import batches
from pharos.store.renamed import RenamedRecords, renames
from pharos.store.upgrade.base import apply
from pharos.store.upgrade.merging import merge_signals

_ATTEMPTS = 20


def follow_renames(home: Home) -> None:
    """Store the new names, and join the signals of products that have become one. It can be repeated after a crash."""
    record, products = _known(home), home.settings.products
    names = renames(record, products)
    known = {key: each for key, each in record.known.items() if key not in names}
    for product in products:
        synonyms = list(map(product_key, product.synonyms))
        known[product.key] = KnownProduct(synonyms=synonyms, brand_only=product.brand_only)
    if known == record.known:
        return
    if names:
        renamed = RenamedRecords(home.engine.records, names)
        for kind in set(renamed.kinds()) - {AuditEntry.kind, AttachmentPart.kind}:
            _store(renamed, kind)
        labels = filter(None, (renamed.read(Label.kind, new) for new in set(names.values())))
        renamed.write(Label.kind, [row for row in labels if not row.token])
        apply(home.engine.records, merge_signals)
    followed = {old: new for old, new in names.items() if old in record.known}
    home.audit.append(
        *(home.audit.event("pharos", "product renamed", new, old=old, new=new) for old, new in followed.items())
    )
    record.known = known
    home.records.save_all([record])


def removed_products(home: Home) -> Callable[[Signal], Product | None]:
    """Gives a signal's product as it was last defined, if that was watched once and is no longer."""
    watched, known = {product.key for product in home.settings.products}, _known(home).known

    def removed(signal: Signal) -> Product | None:
        if signal.drug in watched or (signal.opened_as == "raised" and signal.drug not in known):
            return None
        return _product(known, signal.drug)

    return removed


def last_defined(home: Home, drug: str) -> Product:
    return _product(_known(home).known, drug)


def _product(known: dict[str, KnownProduct], drug: str) -> Product:
    return Product(name=drug, **known.get(drug, KnownProduct()).model_dump())


def _known(home: Home) -> KnownProducts:
    return home.records.get(KnownProducts, "all") or KnownProducts()


def _store(renamed: RenamedRecords, kind: str) -> None:
    for _ in range(_ATTEMPTS):
        changed = (new for row in renamed.stored.scan(kind, {}) if (new := renamed.renamed(kind, row)) is not row)
        if kind == Signal.kind:
            # A signal is looked up by a key that follows from its product's name.
            changed = (row._replace(json=Signal.model_validate_json(row.json).model_dump_json()) for row in changed)
        if all(all(renamed.write(kind, batch)) for batch in batches(changed)):
            return
    raise Conflict(f"Others keep changing {kind} records while their product is renamed. Run it again.")
