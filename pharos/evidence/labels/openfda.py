"""Fetching each product's label from openFDA."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

import pyarrow as pa
from pydantic import ValidationError

from pharos.common.errors import InputError
from pharos.common.http import FetchError, Http, Interrupted
from pharos.common.wording import product_key
from pharos.evidence.labels import label_of
from pharos.evidence.labels.sections import ADVERSE_REACTIONS, SECTIONS
from pharos.evidence.products import SearchNames
from pharos.evidence.text.words import WORD
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.evidence import Label, Passage
from pharos.settings import Product
from pharos.settings.base import secret
from pharos.vocabulary.dictionary import Dictionary
from pharos.vocabulary.ingredients import IngredientReader, mixtures

_CANDIDATES = 50
_TITLE = re.compile(r"(.*) \(set (\S+)\), version .*")


class Fetched(Value):
    product: str
    outcome: Literal["new", "updated", "unchanged", "own", "not found", "failed"]
    # The label's title, or what went wrong.
    detail: str
    # Other brands with the same ingredient, and their set ids.
    others: dict[str, str] = {}


class _Names(Value):
    brand_name: list[str] = []
    generic_name: list[str] = []
    application_number: list[str] = []
    # openFDA sends a list of one boolean, though its reference says text. A repackager's copy lacks it.
    is_original_packager: Any = None


class _Candidate(Value, extra="allow"):
    set_id: str
    version: str = "?"
    effective_time: str = ""
    openfda: _Names = _Names()

    @property
    def brand(self) -> str:
        return next(iter(self.openfda.brand_name + self.openfda.generic_name), "")

    @property
    def is_copy(self) -> bool:
        """Whether it is a repackager's copy. False if its `openfda` names are missing, as they can be for a while."""
        return self.openfda != _Names() and "true" not in str(self.openfda.is_original_packager).lower()

    def passages(self) -> list[Passage]:
        texts: dict[str, Any] = self.model_extra or {}
        return [Passage(section=s.name, text=text) for s in SECTIONS for text in texts.get(s.openfda) or ()]


class _Reply(Value):
    results: list[_Candidate]


_Search = Callable[[str], list[_Candidate]]


def fetch_labels(home: Home, products: Sequence[Product], actor: str, with_others: bool = True) -> Iterator[Fetched]:
    """Fetch and store each product's label. A failure keeps the stored one. A team's own label is only checked."""
    search = partial(_search, home.settings.fetch.openfda_url, Http(interval=0.3))
    names, outage = SearchNames(home), None
    pinned = {product_key(name): set_id for name, set_id in home.settings.labels.set_ids.items()}
    for product in products:
        try:
            if product.label and (own := label_of(home, product)):
                yield Fetched(product=product.name, outcome="own", detail=own.title)
                continue
            if outage:
                raise outage
            stored = home.records.get(Label, product.key)
            # Once chosen, a maker's label is followed through its versions, whichever rival was revised last.
            found = _of_set(search, pinned.get(product.key) or _set_of(stored))
            if product.key not in pinned and (with_others or not found or found[0].is_copy):
                rivals = _by_name(search, names.all(product)[: 1 if product.brand_only else None])
                found = sorted([*found, *rivals], key=lambda candidate: candidate.is_copy)
            yield _store(home, product, stored, found, actor)
        except (FetchError, InputError) as error:
            outage = error if isinstance(error, Interrupted) else outage
            yield Fetched(product=product.name, outcome="failed", detail=str(error))


def _set_of(label: Label | None) -> str | None:
    return found[2] if label and (found := _TITLE.fullmatch(label.title)) else None


def _of_set(search: _Search, set_id: str | None) -> list[_Candidate]:
    wanted = "-".join(WORD.findall(set_id or ""))
    return [each for each in search(f'set_id:"{wanted}"') if each.set_id.lower() == wanted.lower()] if wanted else []


def _by_name(search: _Search, names: Sequence[str]) -> list[_Candidate]:
    """The labels for the first name that has any, best first. Ask for originals first, as copies can fill a page."""
    for name in names:
        phrase = " ".join(WORD.findall(name.encode("ascii", "ignore").decode().replace("^", " ")))
        named = f'openfda.brand_name:"{phrase}" OR openfda.generic_name:"{phrase}"'
        for query in (f"({named}) AND openfda.is_original_packager:true", named):
            if fitting := _fitting(name, search(query)):
                return sorted(fitting, key=_merit, reverse=True)
    return []


def _search(site: str, http: Http, search: str) -> list[_Candidate]:
    key = secret("OPENFDA_API_KEY")
    params = {"search": search, "sort": "effective_time:desc", "limit": _CANDIDATES}
    auth = (key.get_secret_value(), "") if key else None
    reply = http.request("GET", f"{site}/drug/label.json", params=params, auth=auth, accept=[404])
    if reply.status == 404 and b"NOT_FOUND" in reply.body:
        return []
    try:
        return [candidate for candidate in _Reply.model_validate_json(reply.body).results if candidate.passages()]
    except ValidationError:
        raise FetchError(reply.url, "the answer is not a list of labels") from None


def _fitting(name: str, candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """The candidates with exactly this brand or these ingredients, and not combinations with other drugs."""
    texts = list({name, *(generic.upper() for each in candidates for generic in each.openfda.generic_name)})
    drugs = pa.array([text.replace(", ", "/") for text in texts])
    held = dict(
        zip(texts, mixtures(drugs, IngredientReader(Dictionary(), pa.array([], pa.string())).read(drugs)), strict=True)
    )
    return [
        each
        for each in candidates
        if name in map(str.upper, each.openfda.brand_name)
        or any(held[generic.upper()] == held[name] for generic in each.openfda.generic_name)
    ]


def _merit(candidate: _Candidate) -> tuple[bool, bool, bool, str]:
    """A sort key that prefers an original, then one with adverse reactions, then the originator's, then the newest."""
    originator = any(number.startswith(("NDA", "BLA")) for number in candidate.openfda.application_number)
    has_reactions = ADVERSE_REACTIONS.openfda in (candidate.model_extra or {})
    return not candidate.is_copy, has_reactions, originator, candidate.effective_time


def _store(home: Home, product: Product, stored: Label | None, found: Sequence[_Candidate], actor: str) -> Fetched:
    if not found:
        kept = f" {stored.title} stays in use." if stored else ""
        return Fetched(product=product.name, outcome="not found", detail=f"openFDA has no label for it alone.{kept}")
    best, old = found[0], stored.title if stored else None
    before = _TITLE.fullmatch(old or "")
    brand = best.brand or (before[1] if before and before[2] == best.set_id else product.name)
    title = f"{brand} (set {best.set_id}), version {best.version}"
    others = {c.brand: c.set_id for c in reversed(found) if c.brand and c.brand.upper() != brand.upper()}
    label = stored or Label(id=product.key, title=title)
    label.title, label.passages, label.fetched_at = title, best.passages(), home.clock()
    home.records.save(label)
    if title == old:
        return Fetched(product=product.name, outcome="unchanged", detail=title, others=others)
    home.audit.append(home.audit.event(actor, "label fetched", label.id, old=old, new=title))
    return Fetched(product=product.name, outcome="updated" if stored else "new", detail=title, others=others)
