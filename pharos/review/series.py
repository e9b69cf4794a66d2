"""A signal's reviewed series: its cases in all sources, what reviewers made of each, and the patients that they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from pharos import duplicates
from pharos.common.staleness import stamp
from pharos.common.wording import counted
from pharos.duplicates.grouping import Patient
from pharos.home import Home
from pharos.records.case_review import CaseReview, Causality, Judgement
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.link import CaseKey
from pharos.records.narrative import NarrativeReview
from pharos.records.signal import CurrentSignal
from pharos.review.case_states import case_extracts, case_states

Basis = Literal["coded", "narrative", "raised", "suggested"]
"""Why a case is in a series. Only `coded` ones are in a source's own count.

A `suggested` one has the reaction in its narrative by PHAROS's reading alone, and joins once a reviewer judges it.
"""
_DUPLICATE, _SUSPECTED = "duplicate", "suspected duplicate"


@dataclass(frozen=True)
class Member:
    source: str
    case_id: str
    basis: Basis = "coded"
    judgement: Judgement | None = None
    # A follow-up has changed the case since it was judged.
    changed: bool = False
    # It was excluded as the duplicate of a case that has since been withdrawn.
    original_withdrawn: bool = False
    # A hash of the case and its judgements. A form sends it back, to detect that either has changed.
    stamp: str = ""
    # The case under which its patient is counted, if that is another, and whether only a match links the two.
    counted_as: CaseKey | None = None
    suspected: bool = False

    def judged(self, judgements: Sequence[Judgement], state: str) -> "Member":
        last = judgements[-1] if judgements else None
        changed = last is not None and last.case_state != state
        return replace(self, judgement=last, changed=changed, stamp=stamp(len(judgements), state))

    @property
    def key(self) -> CaseKey:
        return self.source, self.case_id

    @property
    def read_again(self) -> bool:
        return self.changed or self.original_withdrawn

    @property
    def excluded(self) -> bool:
        return bool(self.judgement and self.judgement.excluded) and not self.read_again

    @property
    def waiting(self) -> bool:
        return self.read_again or (self.judgement is None and self.status != _DUPLICATE)

    @property
    def status(self) -> str:
        if self.read_again:
            return "read again"
        if self.counted_as:
            return _SUSPECTED if self.suspected else _DUPLICATE
        return (self.judgement.category or "excluded") if self.judgement else "not read"

    @property
    def row(self) -> dict[str, Any]:
        given = dict(self.judgement or {})
        about = {"source": self.source, "case_id": self.case_id, "basis": self.basis, "status": self.status}
        return (
            about
            | {name: given.get(name) for name in ("category", "excluded", "comment", "at")}
            | {"by": given.get("actor"), "counted_as": self.counted_as and self.counted_as[1]}
        )


class SeriesPatient(NamedTuple):
    # Those that are not excluded. The first one's judgement counts for the patient.
    members: list[Member]
    # All the patient's cases, in the series or not.
    cases: tuple[CaseKey, ...]


@dataclass(frozen=True)
class ReviewedSeries:
    members: list[Member] = field(default_factory=list)
    patients: list[SeriesPatient] = field(default_factory=list)
    # Cases with the reaction only in the narrative. They become members when they are judged.
    suggested: list[Member] = field(default_factory=list)

    @property
    def waiting(self) -> list[Member]:
        return [member for member in self.members if member.waiting]

    @property
    def added(self) -> list[Member]:
        return [member for member in self.members if member.basis != "coded"]

    @property
    def excluded(self) -> list[Member]:
        return [member for member in self.members if member.excluded]

    @property
    def duplicates(self) -> list[Member]:
        return [member for member in self.members if member.counted_as]

    @property
    def tally(self) -> dict[str, int]:
        """Every status, in the order of a table. Each case is counted once, and so each patient has one category."""
        counts = Counter(member.status for member in self.members)
        statuses = (*Causality, "excluded", _DUPLICATE, _SUSPECTED, "read again", "not read")
        return {str(status): counts[status] for status in statuses}

    @property
    def flow(self) -> str:
        """How the cases become patients, as in `7 cases, less 1 excluded and 3 duplicates, are 3 patients`."""
        suspected = sum(member.suspected for member in self.members)
        less = [f"{len(self.excluded):,} excluded"] * bool(self.excluded)
        if self.duplicates:
            less.append(counted(len(self.duplicates), "duplicate") + f" ({suspected:,} unconfirmed)" * bool(suspected))
        cases = counted(len(self.members), "case") + f", less {' and '.join(less)}," * bool(less)
        return f"{cases} {'is' if len(self.members) == 1 else 'are'} {counted(len(self.patients), 'patient')}"


def reviewed_series(home: Home, signal: CurrentSignal, *, stamped: Collection[CaseKey] = ()) -> ReviewedSeries:
    """Members have a stamp if they were judged, or are in `stamped`."""
    judged, joined, suggested = judged_cases(home, signal.id, stamped), list[Member](), list[Member]()
    for member in members(home, signal):
        found = replace(judged[member.key], basis=member.basis) if member.key in judged else member
        (suggested if found.basis == "suggested" and not found.judgement else joined).append(found)
    return replace(as_patients(home, joined), suggested=suggested)


def counted_cases(home: Home, signal_id: str, cases: Sequence[CaseKey]) -> set[CaseKey]:
    """Of some of a signal's cases, one for each patient, and none that is excluded."""
    judged = judged_cases(home, signal_id)
    series = as_patients(home, [judged.get(case) or Member(*case) for case in cases])
    return {patient.members[0].key for patient in series.patients}


def judged_cases(home: Home, signal_id: str, stamped: Collection[CaseKey] = ()) -> dict[CaseKey, Member]:
    """The live cases that have been judged for a signal, and those of `stamped`."""
    reviews = home.records.scan(CaseReview, signal_id=signal_id)
    judgements = {(each.source, each.case_id): each.judgements for each in reviews}
    extracts, last = case_extracts(home, judgements), {key: each[-1] for key, each in judgements.items()}
    states = {key: last[key].case_state for key, extract in extracts.items() if extract == last[key].extract}
    states |= case_states(home, [key for key in (*extracts, *stamped) if key not in states])
    orphaned = _without_original(home, last)
    return {
        key: Member(*key, original_withdrawn=key in orphaned).judged(judgements.get(key, ()), state)
        for key, state in states.items()
    }


def as_patients(home: Home, members: Sequence[Member]) -> ReviewedSeries:
    """Group the members, which come newest first, into patients."""
    if not members:
        return ReviewedSeries()
    linked, groups = duplicates.update(home).patients([member.key for member in members]), defaultdict(list)
    own_sources = {source.id for source in home.sources() if source.own}
    for member in members:
        groups[linked[member.key]].append(member)
    placed, patients = {member.key: member for member in members}, []
    for patient, group in groups.items():
        if len(group) > 1:
            group = _one_patient(group, patient, own_sources)
            placed |= {member.key: member for member in group}
        if counted_members := [member for member in group if not member.excluded]:
            patients.append(SeriesPatient(counted_members, patient.cases))
    return ReviewedSeries(list(placed.values()), patients)


def _one_patient(members: Sequence[Member], patient: Patient, own_sources: Collection[str]) -> list[Member]:
    """Count a patient under the case that was judged last, or else the team's own, or else the first received."""
    # A case that is excluded on its content also excludes its certain duplicates, unless they were judged themselves.
    reasons = {
        patient.certain_key(each.key): each.judgement
        for each in members
        if each.excluded and each.judgement and each.judgement.duplicate_of == [] and not each.judgement.is_duplicate
    }
    members = [
        each if each.judgement else replace(each, judgement=reasons.get(patient.certain_key(each.key)))
        for each in members
    ]

    def precedence(member: Member) -> tuple[bool, float, bool, bool]:
        judged_at = member.judgement.at.timestamp() if member.judgement else 0
        return member.excluded, -judged_at, member.source not in own_sources, member.basis != "coded"

    members.reverse()
    first, *others = sorted(members, key=precedence)
    certain = patient.certain_key(first.key)
    return [first] + [
        each
        if each.excluded
        else replace(each, counted_as=first.key, suspected=patient.certain_key(each.key) != certain)
        for each in others
    ]


def named_cases(home: Home, text: str, scope: Literal["live", "withdrawn"] = "live") -> list[CaseKey]:
    """The cases of any source whose ids are among the words of a text."""
    words = AnyOf("case_id", (word.strip(".:#") for word in re.split(r"[\s,;()]+", text) if re.search(r"\d", word)))
    return [
        (source.id, case_id)
        for source in (home.sources() if words.values else ())
        for case_id in home.engine.cases.find(Selection(source.id, (words,), scope=scope), ["case_id"])[0].to_pylist()
    ]


def _without_original(home: Home, judgements: dict[CaseKey, Judgement]) -> set[CaseKey]:
    """The cases that were excluded as duplicates of one that is no longer live."""
    originals = {key: each.duplicate_of or [] for key, each in judgements.items()}
    for key, each in judgements.items():
        if each.duplicate_of is None and each.is_duplicate:
            originals[key] = named_cases(home, each.excluded or "", "withdrawn")
    live = case_extracts(home, {case for cases in originals.values() for case in cases})
    return {key for key, cases in originals.items() if not all(case in live for case in cases)}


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
        if told := _accepted_in_narratives(home, signal, source):
            dataset = home.dataset(source)
            own = dataset.everything.where(dataset.product(home.settings.product(signal.drug)), AnyOf("case_id", told))
            yield from (Member(source, id, "narrative") for id in dataset.find(own, ["case_id"])[0].to_pylist())


def _accepted_in_narratives(home: Home, signal: CurrentSignal, source: str) -> list[str]:
    """The cases, of any product, in whose narrative a reviewer has accepted the signal's reaction."""
    if not (narratives := list(home.records.scan(NarrativeReview, adds_reactions=True, source=source))):
        return []
    preferred, groups = home.vocabulary.preferred, home.vocabulary.groups
    terms = groups.get(signal.reaction, frozenset()) if signal.level == "group" else {signal.reaction}
    return [
        each.case_id for each in narratives if any(preferred(name.upper()) in terms for name in each.added_reactions)
    ]
