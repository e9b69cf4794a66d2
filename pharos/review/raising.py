"""Signals that a person raises: from a regulator, an article or a single case."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from pharos.accounts.rights import Right
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.wording import nearest_names, one_line, product_key
from pharos.home import Home
from pharos.records.review import Origin, Raising, State
from pharos.records.signal import Level, Signal, Subject, bulk
from pharos.review.changes import (
    STRICT,
    Actor,
    Arguments,
    change_signal,
    checked,
    log,
    name_of,
    new_id,
    new_signal,
    one_of,
    principal,
)
from pharos.review.decisions import Ruling
from pharos.settings import Product

if TYPE_CHECKING:
    from pharos.store.dataset import Dataset

# MedDRA's longest term has 100 characters.
_LONGEST_NAME = 200
_ATTEMPTS = 5


@dataclass(frozen=True, config=STRICT)
class Raise(Arguments):
    """Raise a signal. If the pair has one already, the reason is added to that, which reopens it if it had ended."""

    product: str
    reaction: str
    origin: Annotated[Origin, one_of(Origin, "origin")]
    reason: str
    reference: Annotated[str, Field(description="The authority's procedure number, or the article's citation.")] = ""
    case_ids: Sequence[str] = ()
    source: Annotated[str | None, Field(description="The source to show it by. It has the cases of all.")] = None
    group: bool = False

    def record(self, home: Home, who: Actor) -> Signal:
        """A new signal has no figures until they are published."""
        # Check before the name is looked up too, since the error for an unknown one suggests other products.
        principal(who).require(Right.DECIDE, self.product)
        datasets = [home.dataset(id) for id in ([self.source] if self.source else [each.id for each in home.sources()])]
        product = find_product(home, self.product, datasets)
        principal(who).require(Right.DECIDE, product.key)
        subject = Subject(product.key, *_reaction(home, self.reaction, datasets, self.group))
        add = partial(_add, home, self._raising(home, name_of(who), product, datasets))
        for attempt in range(_ATTEMPTS):
            # A signal about deaths or a lot has its name in `reaction` too, and counts as the same as a term.
            known = home.records.scan(Signal, bulk(), drug=subject.drug, reaction=subject.reaction)
            if same := [signal for signal in known if (signal.level == "group") == (subject.level == "group")]:
                return change_signal(home, min(same, key=lambda signal: signal.state.ended).id, add)
            add(signal := new_signal(home, subject, "raised", new_id(subject, attempt)))
            if not home.records.save_all([signal]):
                home.audit.settle([signal])
                return signal
        raise Conflict("Others keep changing this signal; try again.")

    def _raising(self, home: Home, actor: str, product: Product, datasets: Sequence["Dataset"]) -> Raising:
        if self.origin == Origin.DETECTION:
            raise UsageError(
                f"A person cannot raise a signal as detected. Use one of: {', '.join(Origin.of_people())}."
            )
        reason = checked(self.reason, needed="Give the reason for raising the signal.")
        raising = Raising(
            at=home.clock(), actor=actor, origin=self.origin, reason=reason, reference=checked(self.reference)
        )
        raising.source = datasets[0].source.id if self.source else ""
        if case_ids := list(dict.fromkeys(filter(None, map(str.strip, self.case_ids)))):
            raising.source, raising.case_ids = _source_with(datasets, product, case_ids), case_ids
        return raising


def _add(home: Home, raising: Raising, signal: Signal) -> None:
    if not (signal.raisings or signal.pages or signal.history):
        signal.origin = raising.origin
    signal.raisings.append(raising)
    signal.owner = signal.owner or raising.actor
    pair = signal.model_dump(include={"drug", "reaction"})
    log(home, signal, raising.actor, "signal raised", pair | {"origin": raising.origin, "cases": len(raising.case_ids)})
    if signal.state.ended:
        Ruling(State.UNDER_REVIEW, raising.reason).apply(home, signal, raising.actor)


def remarks(home: Home, signal: Signal) -> list[str]:
    """What to tell the person who has just raised this signal."""
    from rapidfuzz import fuzz, process

    if signal.opened_as != "raised" or len(signal.raisings) > 1:
        return ["This pair had a signal already. Your reason is added to it."]
    terms = {term for source in home.sources() for term in home.dataset(source.id).stored_terms}
    if signal.level != "term" or not terms or signal.reaction in terms:
        return []
    near = process.extract(signal.reaction, sorted(terms), scorer=fuzz.WRatio, score_cutoff=88, limit=3)
    advice = nearest_names([name for name, _, _ in near])
    return [f"No case has the term {signal.reaction}.{advice}"]


def find_product(home: Home, name: str, datasets: Sequence["Dataset"]) -> Product:
    """A watched product by any of its names, or else a drug that some case names."""
    from rapidfuzz import fuzz, process

    wanted, watched = product_key(name), home.settings.products
    if not 0 < len(wanted) <= _LONGEST_NAME:
        raise UsageError(f"Name the product, in up to {_LONGEST_NAME} characters.")
    names = {product_key(each): product for product in watched for each in product.synonyms}
    names |= {product.key: product for product in watched}
    if wanted in names:
        return names[wanted]
    plain = Product(name=name)
    if holders := [dataset for dataset in datasets if dataset.product(plain).values]:
        return next((each for each in watched if all(d.product(each) == d.product(plain) for d in holders)), plain)
    if not (watched or datasets):
        return plain
    near = [found for found, _, _ in process.extract(wanted, list(names), scorer=fuzz.ratio, score_cutoff=70)]
    near += [found for dataset in datasets for found in dataset.drug_names.nearest(name)]
    advice = nearest_names(list(dict.fromkeys(near))[:3])
    raise NotFound(f"{wanted} is not among the [[products]] in pharos.toml, and no case names it.{advice}")


def _reaction(home: Home, typed: str, datasets: Sequence["Dataset"], group: bool) -> tuple[Level, str]:
    """A term that no case has is allowed: a regulator may ask about one."""
    from pharos.records.cases.names import american, british, tidy

    vocabulary, name = home.vocabulary, tidy(one_line(typed))
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"Name the reaction, in up to {_LONGEST_NAME} characters.")
    # The signal gains only cases with its very term, and MedDRA's preferred terms are spelt the British way.
    stored = [term for dataset in datasets for term in dataset.stored_terms]
    known = [*stored, *vocabulary.synonyms, *vocabulary.groups]
    if name not in known:
        name = next((each for each in (*stored, *vocabulary.groups) if american(each) == american(name)), british(name))
    term = vocabulary.preferred(name)
    if name in vocabulary.groups:
        is_term = any(term in terms for terms in (*vocabulary.groups.values(), *(d.stored_terms for d in datasets)))
        return ("group", name) if group or not is_term else ("term", term)
    if group:
        raise NotFound(f"There is no reaction group {name}.")
    return "term", term


def _source_with(datasets: Sequence["Dataset"], product: Product, case_ids: Sequence[str]) -> str:
    """The source that has all these cases. They must be the product's, or the signal would expose another's."""
    missing = set(case_ids)
    for dataset in datasets:
        names = dataset.product(product)
        cases = dataset.cases(case_ids, ["case_id", names.column]).to_pylist()
        own = {case["case_id"] for case in cases if not set(names.values).isdisjoint(case[names.column])}
        if len(own) == len(case_ids):
            return dataset.source.id
        missing -= own
    if missing:
        raise NotFound(f"No live case {', '.join(sorted(missing))} has {product.key} as a suspect.")
    raise UsageError("These cases are in different sources. Raise the signal once for each source's cases.")
