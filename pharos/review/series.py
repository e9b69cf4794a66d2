"""A signal's reviewed series: its cases, those that people have added, and what reviewers made of each."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pharos.home import Home
from pharos.records.case_review import CaseReview, Causality, Judgement
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.narrative import NarrativeReview
from pharos.records.signal import Signal

Basis = Literal["coded", "narrative", "raised"]
"""Why a case is in a series. Only `coded` ones are in the signal's own count."""

# What a follow-up may change and a judgement rests on. The same export loaded again changes none of it.
_READ = (
    *("version", "event_date", "death_date", "age_years", "sex", "serious", "outcomes"),
    *("narrative", "history", "tests", "drugs", "reactions", "indications", "therapies"),
)


@dataclass(frozen=True)
class Member:
    source: str
    case_id: str
    basis: Basis
    judgement: Judgement | None = None
    # A follow-up has changed the case since it was judged.
    read_again: bool = False
    # How many judgements it has had. A form keeps this, to learn that someone else got there first.
    revision: int = 0

    @property
    def waiting(self) -> bool:
        return self.judgement is None or self.read_again

    @property
    def status(self) -> str:
        if self.judgement is None:
            return "not read"
        return "read again" if self.read_again else self.judgement.category or "excluded"


@dataclass(frozen=True)
class Series:
    members: list[Member]

    @property
    def waiting(self) -> list[Member]:
        return [member for member in self.members if member.waiting]

    @property
    def added(self) -> list[Member]:
        return [member for member in self.members if member.basis != "coded"]

    @property
    def tally(self) -> dict[str, int]:
        """Every status, in the order of a table. Each case is counted once."""
        counts = Counter(member.status for member in self.members)
        return {str(status): counts[status] for status in (*Causality, "excluded", "read again", "not read")}


def reviewed_series(home: Home, signal: Signal) -> Series:
    """The added cases, and then the signal's own, newest first. `signal` must have been read with its case ids."""
    coded = [(signal.source, case_id) for case_id in signal.case_ids]
    own = set(coded)
    bases = {case: basis for case, basis in _added(home, signal) if case not in own}
    reviews = {(each.source, each.case_id): each for each in home.records.scan(CaseReview, signal_id=signal.id)}
    states = _states(home, [*bases, *reviews])
    # A case that its sender has withdrawn leaves the series.
    bases = {case: basis for case, basis in bases.items() if case in states}
    members = []
    for case in (*bases, *coded):
        judgements = reviews[case].judgements if case in reviews else []
        last = judgements[-1] if judgements else None
        changed = last is not None and last.case_state != states.get(case)
        members.append(Member(*case, bases.get(case, "coded"), last, changed, len(judgements)))
    return Series(members)


def case_state(case: Mapping[str, Any]) -> str:
    said = _stated({column: case[column] for column in _READ})
    return hashlib.sha256(json.dumps(said, sort_keys=True, default=str).encode()).hexdigest()[:16]


def _stated(value: Any) -> Any:
    """Without the empty fields, so that a field that the case model gains is no follow-up."""
    if isinstance(value, dict):
        return {name: _stated(each) for name, each in value.items() if each is not None}
    return list(map(_stated, value)) if isinstance(value, list) else value


def _states(home: Home, cases: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    states = {}
    for source in {source for source, _ in cases}:
        wanted = AnyOf("case_id", (case_id for of, case_id in cases if of == source))
        found = home.engine.cases.find(Selection(source, scope="live").where(wanted), ["case_id", *_READ])
        states |= {(source, case["case_id"]): case_state(case) for case in found.to_pylist()}
    return states


def _added(home: Home, signal: Signal) -> Iterator[tuple[tuple[str, str], Basis]]:
    for raising in signal.raisings:
        for case_id in raising.case_ids:
            yield (raising.source, case_id), "raised"
    if not (narratives := list(home.records.scan(NarrativeReview, adds_reactions=True, source=signal.source))):
        return
    vocabulary = home.vocabulary
    terms = {signal.reaction, *map(vocabulary.preferred, signal.terms)}
    if signal.level == "group":
        terms |= vocabulary.groups.get(signal.reaction, frozenset())
    told = [
        each.case_id for each in narratives if terms & {vocabulary.preferred(r.upper()) for r in each.added_reactions}
    ]
    if told and signal.level in ("term", "group"):
        dataset = home.dataset(signal.source)
        product = dataset.product(home.settings.product(signal.drug))
        for case_id in dataset.find(dataset.everything.where(product, AnyOf("case_id", told)), ["case_id"])["case_id"]:
            yield (signal.source, case_id.as_py()), "narrative"
