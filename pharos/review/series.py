"""A signal's reviewed series: its cases, those that people have added, and what reviewers made of each."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pharos.common.staleness import stamp
from pharos.home import Home
from pharos.records.case_review import CaseReview, Causality, Judgement
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.narrative import NarrativeReview
from pharos.records.signal import Signal

CaseKey = tuple[str, str]
"""A source, and a case's id in it."""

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
    # Stands for the case and its judgements as they are. A form keeps it, to learn that either has changed.
    stamp: str = ""

    def judged(self, judgements: Sequence[Judgement], state: str) -> "Member":
        last = judgements[-1] if judgements else None
        changed = last is not None and last.case_state != state
        return replace(self, judgement=last, read_again=changed, stamp=stamp(len(judgements), state))

    @property
    def key(self) -> CaseKey:
        return self.source, self.case_id

    @property
    def waiting(self) -> bool:
        return self.judgement is None or self.read_again

    @property
    def status(self) -> str:
        if self.judgement is None:
            return "not read"
        return "read again" if self.read_again else self.judgement.category or "excluded"

    @property
    def row(self) -> dict[str, Any]:
        given = dict(self.judgement or {})
        about = {"source": self.source, "case_id": self.case_id, "basis": self.basis, "status": self.status}
        return (
            about
            | {name: given.get(name) for name in ("category", "excluded", "comment", "at")}
            | {"by": given.get("actor")}
        )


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


def reviewed_series(home: Home, signal: Signal, *, stamped: Collection[CaseKey] = ()) -> Series:
    """`signal` must have been read with its case ids. Members have a stamp if they were judged, or are in `stamped`."""
    reviews = home.records.scan(CaseReview, signal_id=signal.id)
    judgements = {(each.source, each.case_id): each.judgements for each in reviews}
    states = case_states(home, [*judgements, *stamped])
    return Series(
        [
            member.judged(judgements.get(member.key, ()), states[member.key]) if member.key in states else member
            for member in members(home, signal)
        ]
    )


def members(home: Home, signal: Signal) -> list[Member]:
    """The added cases that are still live, and then the signal's own, newest first. None has its judgement."""
    own = {(signal.source, case_id): Member(signal.source, case_id, "coded") for case_id in signal.case_ids}
    added = {member.key: member for member in _added(home, signal) if member.key not in own}
    live = case_states(home, list(added))
    return [*(member for member in added.values() if member.key in live), *own.values()]


def case_states(home: Home, cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    """A digest of what each live case says."""
    states = {}
    for source in {source for source, _ in cases}:
        wanted = AnyOf("case_id", (case_id for of, case_id in cases if of == source))
        found = home.engine.cases.find(Selection(source, scope="live").where(wanted), ["case_id", *_READ])
        for case in found.to_pylist():
            said = json.dumps(_stated(case), sort_keys=True, default=str)
            states[source, case["case_id"]] = hashlib.sha256(said.encode()).hexdigest()[:16]
    return states


def _stated(value: Any) -> Any:
    """Without the empty fields, so that a field that the case model gains is no follow-up."""
    if isinstance(value, dict):
        return {name: _stated(each) for name, each in value.items() if each is not None}
    return list(map(_stated, value)) if isinstance(value, list) else value


def _added(home: Home, signal: Signal) -> Iterator[Member]:
    for raising in signal.raisings:
        yield from (Member(raising.source, case_id, "raised") for case_id in raising.case_ids)
    if signal.level in ("term", "group") and (told := _told_in_narratives(home, signal)):
        dataset = home.dataset(signal.source)
        own = dataset.everything.where(dataset.product(home.settings.product(signal.drug)), AnyOf("case_id", told))
        yield from (Member(signal.source, id, "narrative") for id in dataset.find(own, ["case_id"])[0].to_pylist())


def _told_in_narratives(home: Home, signal: Signal) -> list[str]:
    """The cases, of any product, whose narrative has the signal's reaction by a reviewer's word."""
    if not (narratives := list(home.records.scan(NarrativeReview, adds_reactions=True, source=signal.source))):
        return []
    preferred, groups = home.vocabulary.preferred, home.vocabulary.groups
    terms = groups.get(signal.reaction, frozenset()) if signal.level == "group" else {signal.reaction}
    return [
        each.case_id for each in narratives if any(preferred(name.upper()) in terms for name in each.added_reactions)
    ]
