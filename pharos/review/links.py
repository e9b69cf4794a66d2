"""Reviewing the links between cases that are taken for one patient."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal

import pyarrow as pa
from pydantic import JsonValue
from pydantic.dataclasses import dataclass

from pharos import duplicates
from pharos.accounts.rights import Principal, Right
from pharos.common.errors import Conflict, UsageError
from pharos.duplicates.grouping import Ground, Link, Patient
from pharos.home import Home
from pharos.records.link import CaseKey, LinkDecision, LinkReview, link_id
from pharos.review.case_states import find_own_case
from pharos.review.changes import STRICT, Arguments, checked
from pharos.review.raising import find_product
from pharos.settings import Product

LinkStatus = Literal[Ground, "rejected", "none"]
_PAIR = pa.schema(dict.fromkeys(("source_a", "case_a", "source_b", "case_b", "ground"), pa.string()))


def product_named(home: Home, name: str) -> Product:
    return find_product(home, name, [home.dataset(source.id) for source in home.sources()])


def cases_of(home: Home, product: Product) -> set[CaseKey]:
    """The product's live cases in all sources."""
    cases = set[CaseKey]()
    for dataset in (home.dataset(source.id) for source in home.sources()):
        own = replace(dataset.everything, scope="live").where(dataset.product(product))
        cases |= {(dataset.source.id, id) for id in dataset.find(own, ["case_id"])["case_id"].to_pylist()}
    return cases


def linked_patients(home: Home, cases: Iterable[CaseKey] | None = None) -> list[Patient]:
    """The patients who have several cases, among those of `cases` or else in the whole store."""
    linker = duplicates.update(home)
    if cases is None:
        return linker.all_linked
    return sorted({each for each in linker.patients(list(cases)).values() if each.links}, key=lambda each: each.key)


def pairs_table(home: Home, actor: str, name: str | None = None) -> pa.Table:
    """Every pair of cases that are taken for one patient, of the named product or of the whole store."""
    product = product_named(home, name) if name else None
    patients = linked_patients(home, cases_of(home, product) if product else None)
    columns: list[list[str]] = [[] for _ in _PAIR]
    for first, second, ground in (pair for patient in patients for pair in patient.pairs()):
        for column, value in zip(columns, (*first, *second, ground), strict=True):
            column.append(value)
    facts: JsonValue = {"pairs": len(columns[0])}
    home.audit.append(home.audit.event(actor, "duplicates listed", product.key if product else "", new=facts))
    return pa.table(columns, _PAIR)


def confirmed_duplicates(home: Home, source: str, left_out: Collection[str]) -> set[str]:
    """Of a source's cases that reviewers confirmed to be one patient, all but the gravest and first received.

    Cases in `left_out` are ignored.
    """
    linker = duplicates.update(home)
    confirmed = [case for pair, same in linker.decided.items() if same for case in pair]
    groups = defaultdict(list)
    for patient in set(linker.patients(confirmed).values()):
        for case in (case for case in patient.cases if case[0] == source and case[1] not in left_out):
            groups[patient.certain_key(case)].append(case[1])
    ids = [id for own in groups.values() for id in own]
    cases = home.dataset(source).cases(ids, ["case_id", "outcomes", "serious"]).to_pylist() if ids else []
    # They come newest first.
    rank = {
        case["case_id"]: ("DE" in case["outcomes"], case["serious"] is not False, n) for n, case in enumerate(cases)
    }
    return {id for own in groups.values() for id in sorted(rank.keys() & own, key=rank.__getitem__)[:-1]}


def link_between(home: Home, one: CaseKey, other: CaseKey) -> tuple[LinkStatus, list[LinkDecision]]:
    """The status of the link between two cases, and reviewers' decisions on it."""
    review = home.records.get(LinkReview, link_id(one, other))
    decisions = review.decisions if review else []
    if link := link_to(duplicates.update(home).patients([one])[one], one).get(other):
        return link.ground, decisions
    return "rejected" if decisions and not decisions[-1].same_patient else "none", decisions


def link_to(patient: Patient, case: CaseKey) -> dict[CaseKey, Link]:
    """The patient's other cases, each with its link to this one."""
    return {link.second if link.first == case else link.first: link for link in patient.pairs() if case in link[:2]}


@dataclass(frozen=True, config=STRICT)
class DecideLink(Arguments):
    """Confirm that two live cases are one patient, or reject it. This holds in every signal."""

    case: str
    other: str
    same_patient: bool
    comment: str = ""
    source: str | None = None
    other_source: str | None = None
    # How many decisions on the two the person saw.
    seen: int | None = None

    def record(self, home: Home, who: Principal) -> None:
        who.require(Right.DECIDE)
        named = (self.case, self.source), (self.other, self.other_source)
        first, second = sorted(find_own_case(home, who, case_id, source) for case_id, source in named)
        if first == second:
            raise UsageError("Name two different cases.")
        id, (before, _) = link_id(first, second), link_between(home, first, second)
        review = home.records.get(LinkReview, id) or LinkReview(id=id, first=first, second=second)
        if self.seen not in (None, len(review.decisions)):
            raise Conflict("A colleague has decided on these two cases since you opened them.")
        if self.same_patient:
            _check_no_rejection(home, first, second)
        review.decisions.append(
            LinkDecision(at=home.clock(), actor=who.name, same_patient=self.same_patient, comment=checked(self.comment))
        )
        # The comment stays out of the log, since it may quote the cases.
        action = "link confirmed" if self.same_patient else "link rejected"
        facts: JsonValue = {"source": first[0], "case": first[1], "other_source": second[0], "other_case": second[1]}
        review.pending_audit.append(home.audit.event(who.name, action, first[1], old=before, new=facts))
        home.records.save(review)
        home.audit.settle([review])


def _check_no_rejection(home: Home, first: CaseKey, second: CaseKey) -> None:
    """A confirmation would have no effect if it contradicted reviewers' other decisions."""
    linker = duplicates.update(home)
    one, other = (
        {case} | {each for each, link in link_to(patient, case).items() if link.ground == "confirmed"}
        for case, patient in linker.patients([first, second]).items()
    )
    for (a, b), same in linker.decided.items():
        if not same and (a, b) != (first, second) and ((a in one and b in other) or (a in other and b in one)):
            raise UsageError(f"That would also join cases {a[1]} and {b[1]}, which a reviewer has kept apart.")
