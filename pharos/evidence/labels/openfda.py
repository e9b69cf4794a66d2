"""Fetching each product's label from openFDA."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ValidationError

from pharos.common.errors import InputError
from pharos.common.http import FetchError, Http, Interrupted
from pharos.evidence.labels import label_of
from pharos.evidence.labels.sections import ADVERSE_REACTIONS, SECTIONS
from pharos.evidence.products import ProductNames
from pharos.evidence.text.words import WORD
from pharos.records.base import Value
from pharos.records.evidence import Label, Passage
from pharos.settings import Product
from pharos.settings.base import secret

if TYPE_CHECKING:
    from pharos.home import Home

_CANDIDATES = 50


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


class _Candidate(Value, extra="allow"):
    set_id: str
    version: str = "?"
    effective_time: str = ""
    openfda: _Names = _Names()

    @property
    def brand(self) -> str:
        return next(iter(self.openfda.brand_name + self.openfda.generic_name), "Label")

    def passages(self) -> list[Passage]:
        texts: dict[str, Any] = self.model_extra or {}
        return [Passage(section=s.name, text=text) for s in SECTIONS for text in texts.get(s.openfda) or ()]


class _Reply(Value):
    results: list[_Candidate]


def fetch_labels(home: "Home", products: Sequence[Product], actor: str) -> Iterator[Fetched]:
    """A failure leaves the stored label as it was. A team's own label is only checked."""
    http, names, outage = Http(interval=0.3), ProductNames(home), None
    for product in products:
        try:
            if product.label and (own := label_of(home, product)):
                yield Fetched(product=product.name, outcome="own", detail=own.title)
            elif outage:
                raise outage
            else:
                yield _store(home, product, _candidates(home, http, product, names.all(product)), actor)
        except (FetchError, InputError) as error:
            outage = error if isinstance(error, Interrupted) else outage
            yield Fetched(product=product.name, outcome="failed", detail=str(error))


def _candidates(home: "Home", http: Http, product: Product, names: Sequence[str]) -> list[_Candidate]:
    """The best first: under the product's own name, with adverse reactions, the originator's, the newest."""
    pinned = {name.upper(): set_id for name, set_id in home.settings.labels.set_ids.items()}
    if set_id := pinned.get(product.key):
        return _search(home, http, f'set_id:"{"-".join(WORD.findall(set_id))}"')
    for name in names[:1] if product.brand_only else names:
        phrase = " ".join(WORD.findall(name.encode("ascii", "ignore").decode().replace("^", " ")))
        found = _search(home, http, f'openfda.brand_name:"{phrase}" OR openfda.generic_name:"{phrase}"')
        if fitting := [candidate for candidate in found if _is(name, candidate.openfda)]:
            return sorted(fitting, key=_merit, reverse=True)
    return []


def _search(home: "Home", http: Http, search: str) -> list[_Candidate]:
    key = secret("OPENFDA_API_KEY")
    params = {"search": search, "sort": "effective_time:desc", "limit": _CANDIDATES}
    auth = (key.get_secret_value(), "") if key else None
    url = f"{home.settings.fetch.openfda_url}/drug/label.json"
    reply = http.request("GET", url, params=params, auth=auth, accept=[404])
    if reply.status == 404 and b"NOT_FOUND" in reply.body:
        return []
    try:
        return [candidate for candidate in _Reply.model_validate_json(reply.body).results if candidate.passages()]
    except ValidationError:
        raise FetchError(reply.url, "the answer is not a list of labels") from None


def _is(name: str, names: _Names) -> bool:
    """A search also finds the combinations that hold the ingredient, whose labels list the others' reactions."""
    import pyarrow as pa

    from pharos.vocabulary.substances import components

    def moieties(text: str) -> set[str]:
        return set(components(pa.array([text.upper()]))["moiety"].to_pylist())

    return name in map(str.upper, names.brand_name) or moieties(name) in map(moieties, names.generic_name)


def _merit(candidate: _Candidate) -> tuple[bool, bool, str]:
    originator = any(number.startswith(("NDA", "BLA")) for number in candidate.openfda.application_number)
    return ADVERSE_REACTIONS.openfda in (candidate.model_extra or {}), originator, candidate.effective_time


def _store(home: "Home", product: Product, candidates: Sequence[_Candidate], actor: str) -> Fetched:
    stored = home.records.get(Label, product.key)
    if not candidates:
        kept = f" {stored.title} stays in use." if stored else ""
        return Fetched(product=product.name, outcome="not found", detail=f"openFDA has no label for it alone.{kept}")
    # Once chosen, a label is followed through its versions, whichever rival was revised last.
    best = next((each for each in candidates if stored and each.set_id in stored.title), candidates[0])
    title = f"{best.brand} (set {best.set_id}), version {best.version}"
    others = {c.brand: c.set_id for c in reversed(candidates) if c.brand.upper() != best.brand.upper()}
    if stored and stored.title == title:
        return Fetched(product=product.name, outcome="unchanged", detail=title, others=others)
    label, old = stored or Label(id=product.key, title=title), stored.title if stored else None
    label.title, label.passages, label.fetched_at = title, best.passages(), home.clock()
    home.records.save(label)
    home.audit.append(home.audit.event(actor, "label fetched", label.id, old=old, new=title))
    return Fetched(product=product.name, outcome="updated" if stored else "new", detail=title, others=others)
