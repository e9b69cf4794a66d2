"""From pairs of cases to patients, without letting a chain of likenesses join strangers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import pyarrow as pa

from pharos.duplicates.fingerprints import column
from pharos.duplicates.matching import BY_NUMBER
from pharos.records.link import CaseKey

Ground = Literal["confirmed", "number", "match"]
"""Why two cases are taken for one patient, from the firmest: a reviewer's word, a shared number, or their likeness."""
CasePair = tuple[CaseKey, CaseKey]
"""The first sorts before the second."""


class Link(NamedTuple):
    first: CaseKey
    second: CaseKey
    ground: Ground


class Person(NamedTuple):
    """What a case says of its patient: 0 for no sex, and NaN for no age."""

    sex: int
    age: float
    # Its sender, if that sender's cases are to be joined only directly, and never by way of a third. Otherwise 0.
    kept_apart_by: int


@dataclass(frozen=True, slots=True)
class Patient:
    """`cases` are sorted. `links` are the fewest that join them all, the firmest first."""

    cases: tuple[CaseKey, ...]
    links: tuple[Link, ...] = ()

    @property
    def key(self) -> CaseKey:
        return self.cases[0]

    def pairs(self) -> Iterator[Link]:
        """Every pair of its cases, with the weakest ground on the way from one to the other."""
        groups = {case: [case] for case in self.cases}
        for first, second, ground in self.links:
            yield from (Link(min(pair), max(pair), ground) for pair in product(groups[first], groups[second]))
            both = groups[first] + groups[second]
            groups |= dict.fromkeys(both, both)

    def certain_key(self, case: CaseKey) -> CaseKey:
        """The key that the case would have if no unconfirmed match counted."""
        return min([case, *(a for a, b, ground in self.pairs() if b == case and ground != "match")])


def people_of(prints: pa.Table) -> Iterator[Person]:
    """Only a company that is named as the sender often has one published case several times."""
    careful = column(prints, "consumer") | column(prints, "lawyer") | ~column(prints, "named_sender")
    senders = column(prints, "sender") * careful
    return map(Person, prints["sex"].to_pylist(), prints["age"].to_pylist(), senders.tolist())


def group(
    margins: Mapping[CasePair, float], decided: Mapping[CasePair, bool], people: Mapping[CaseKey, Person]
) -> list[Patient]:
    """The patients who have several cases. Links are taken from the firmest down, and none undoes a rejection.

    `margins` has the pairs that are plausible.
    """
    groups: dict[CaseKey, list[CaseKey]] = {}
    links = []
    for link in _firmest_first(margins, decided):
        one, other = (groups.get(case) or [case] for case in link[:2])
        if one is other:
            continue
        between = [(min(pair), max(pair)) for pair in product(one, other)]
        if any(decided.get(pair) is False for pair in between):
            continue
        if link.ground != "confirmed" and any(_clash(people[a], people[b]) for a, b in between):
            continue
        if link.ground == "match" and _is_chain(between, margins, people):
            continue
        both = one + other
        groups |= dict.fromkeys(both, both)
        links.append(link)
    by_group = defaultdict(list)
    for link in links:
        by_group[groups[link.first][0]].append(link)
    return [Patient(tuple(sorted(groups[case])), tuple(own)) for case, own in by_group.items()]


def _firmest_first(margins: Mapping[CasePair, float], decided: Mapping[CasePair, bool]) -> Iterable[Link]:
    yield from (Link(*pair, "confirmed") for pair in sorted(decided) if decided[pair])
    for weakness, pair in sorted((-margin, pair) for pair, margin in margins.items() if margin >= 0):
        yield Link(*pair, "number" if weakness == -BY_NUMBER else "match")


def _is_chain(between: list[CasePair], margins: Mapping[CasePair, float], people: Mapping[CaseKey, Person]) -> bool:
    """Two groups are one patient only if a third of the pairs between them are plausible, and none is kept apart."""
    unlike = [(people[a], people[b]) for a, b in between if (a, b) not in margins]
    return 3 * len(unlike) > 2 * len(between) or any(0 != a.kept_apart_by == b.kept_apart_by for a, b in unlike)


def _clash(one: Person, other: Person) -> bool:
    return 0 != one.sex != other.sex != 0 or abs(one.age - other.age) > 2
