"""A signal's reviewed series: its cases, those that people have added, and what reviewers made of each."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pharos.common.staleness import stamp
from pharos.home import Home
from pharos.records.case_review import CaseReview, Causality, Judgement
from pharos.records.cases.selection import AnyOf
from pharos.records.link import CaseKey
from pharos.records.narrative import NarrativeReview
from pharos.records.signal import CurrentSignal
from pharos.review.case_states import case_extracts, case_states

Basis = Literal["coded", "narrative", "raised", "suggested"]
"""Why a case is in a series. Only `coded` ones are in the signal's own count.

A `suggested` one has the reaction in its narrative by PHAROS's reading alone, and joins once a reviewer judges it.
"""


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
    # Not members yet.
    suggested: list[Member] = field(default_factory=list)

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


def reviewed_series(home: Home, signal: CurrentSignal, *, stamped: Collection[CaseKey] = ()) -> Series:
    """Members have a stamp if they were judged, or are in `stamped`."""
    reviews = home.records.scan(CaseReview, signal_id=signal.id)
    judgements = {(each.source, each.case_id): each.judgements for each in reviews}
    extracts, last = case_extracts(home, judgements), {key: each[-1] for key, each in judgements.items()}
    states = {key: last[key].case_state for key, extract in extracts.items() if extract == last[key].extract}
    states |= case_states(home, [key for key in (*extracts, *stamped) if key not in states])
    series = Series([])
    for member in members(home, signal):
        found = member.judged(judgements.get(member.key, ()), states[member.key]) if member.key in states else member
        (series.suggested if found.basis == "suggested" and not found.judgement else series.members).append(found)
    return series


def members(home: Home, signal: CurrentSignal) -> list[Member]:
    """The added cases, the signal's own, newest first, and the suggested ones. None has its judgement."""
    coded = (Member(each.source, case_id, "coded") for each in signal.by_source for case_id in each.case_ids)
    own = {member.key: member for member in coded}
    added = {member.key: member for member in _added(home, signal) if member.key not in own}
    told = (Member(each.source, id, "suggested") for each in signal.by_source for id in each.narrative_case_ids)
    suggested = {member.key: member for member in told if member.key not in own and member.key not in added}
    live = case_extracts(home, [*added, *suggested])
    return [member for key, member in (added | own | suggested).items() if key in own or key in live]


def _added(home: Home, signal: CurrentSignal) -> Iterator[Member]:
    for raising in signal.raisings:
        yield from (Member(raising.source, case_id, "raised") for case_id in raising.case_ids)
    for source in (each.source for each in signal.by_source if signal.level in ("term", "group")):
        if told := _told_in_narratives(home, signal, source):
            dataset = home.dataset(source)
            own = dataset.everything.where(dataset.product(home.settings.product(signal.drug)), AnyOf("case_id", told))
            yield from (Member(source, id, "narrative") for id in dataset.find(own, ["case_id"])[0].to_pylist())


def _told_in_narratives(home: Home, signal: CurrentSignal, source: str) -> list[str]:
    """The cases, of any product, whose narrative has the signal's reaction by a reviewer's word."""
    if not (narratives := list(home.records.scan(NarrativeReview, adds_reactions=True, source=source))):
        return []
    preferred, groups = home.vocabulary.preferred, home.vocabulary.groups
    terms = groups.get(signal.reaction, frozenset()) if signal.level == "group" else {signal.reaction}
    return [
        each.case_id for each in narratives if any(preferred(name.upper()) in terms for name in each.added_reactions)
    ]
