"""One signal for a product and a reaction: joining those that were several, with all that people did about each.

These are migrations. Two products that become one are joined in the same way.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from pharos.records.finding import PagedCase
from pharos.records.review import Decision, State
from pharos.records.signal import (
    MERGER,
    Merged,
    RiseCases,
    Signal,
    Subject,
    UnpagedFinding,
    figures_only,
    queue_weeks,
)
from pharos.store.upgrade.base import Changes, Json, Read

_ANNOTATIONS = ("adjusted_odds", "similar", "commentary", "assessment")
_IN_ORDER = ("history", "comments", "assignments", "raisings", "pages")


def signals_as_facts(read: Read) -> Changes:
    """A signal held its cases' ids and all its figures. Its paged cases become rows, and its rise joins its page."""
    upgraded = []
    for old in (each for each in read(Signal.kind) if "subject_key" not in each):
        signal, in_rise, told = Signal.model_validate(old), old.get("rise_case_ids", []), old.get("paged_cases", {})
        signal.annotations = [each for each in signal.reasons if each.code in _ANNOTATIONS]
        signal.reasons = [each for each in signal.reasons if each.code not in _ANNOTATIONS]
        weeks = {each["week"]: each["cases"] for each in old.get("weekly", [])}
        signal.last_weeks = [weeks.get(str(monday)) for monday in queue_weeks(signal.cutoff)]
        for number, page in enumerate(signal.pages):
            page.source, page.key = signal.source, page.key or f"{signal.id}-{number}"
        if signal.pages and signal.rise and signal.rise.beyond_chance and not signal.held_back:
            signal.pages[-1].rise = signal.rise
        elif signal.rise:
            found = signal.model_dump(include={"source", "rise", "held_back", "terms"})
            signal.unpaged_findings = [UnpagedFinding(at=signal.changed_at, **found)]
        if signal.pages and signal.undelivered:
            signal.pages[-1].figures = figures_only(signal)
        if in_rise and not (told and signal.pages[-1].rise):
            yield RiseCases.kind, RiseCases(id=f"{signal.id}/{signal.source}", case_ids=in_rise).model_dump()
        about, last = {"source": signal.source, "drug": signal.drug, "signal_id": signal.id}, set(in_rise)
        for case_id, fatal in told.items():
            # Which earlier page had a case was not stored.
            key = signal.pages[-1 if case_id in last else 0].key
            row = PagedCase(id=f"{signal.id}/{key}/{case_id}", case_id=case_id, fatal=fatal, page=key, **about)
            yield PagedCase.kind, row.model_dump()
        upgraded.append(signal.model_dump(mode="json"))
    yield from ((Signal.kind, each) for each in upgraded)


def merge_signals(read: Read) -> Changes:
    """The merged signal is stored first and its parts are deleted last, so that a second attempt finds what is left."""
    alike: dict[Subject, list[Json]] = {}
    for each in read(Signal.kind):
        alike.setdefault(Subject(each["drug"], each["level"], each["reaction"]), []).append(each)
    heirs: dict[str, str] = {}
    for records in (each for each in alike.values() if len(each) > 1):
        signals = sorted(map(Signal.model_validate, records), key=_precedence, reverse=True)
        gone = {part.id for each in signals for part in each.merged}
        signal, *parts = (each for each in signals if each.id not in gone)
        heirs |= {each.id: signal.id for each in signals if each is not signal}
        if parts:
            yield Signal.kind, _merged(signal, parts).model_dump(mode="json")
    if heirs:
        yield from _moved(read, heirs)
        yield from ((Signal.kind, id) for id in heirs)


def _precedence(signal: Signal) -> tuple[object, ...]:
    """The one that keeps its id and its ticket is the one that people are working on."""
    return signal.ticket_open, bool(signal.history), signal.paged, -signal.opened_at.timestamp(), signal.id


def _merged(first: Signal, parts: Sequence[Signal]) -> Signal:
    signal, everyone = first.model_copy(deep=True), [first, *parts]
    # The latest time that any of them knows. A migration has no clock, so that it gives the same result each time.
    at = max(when for each in everyone for when in (each.changed_at, *(step.at for step in each.history)))
    oldest = min(everyone, key=lambda each: each.opened_at)
    signal.opened_at, signal.opened_as = oldest.opened_at, oldest.opened_as
    signal.origin = next((each.origin for each in everyone if each.origin != "detection"), first.origin)
    signal.paged, signal.owner = any(each.paged for each in everyone), _first(each.owner for each in everyone)
    signal.related = sorted({name for each in everyone for name in each.related})
    for name in _IN_ORDER:
        setattr(signal, name, sorted((step for each in everyone for step in getattr(each, name)), key=lambda s: s.at))
    for name in ("due", "unanswered_since", "escalate_at"):
        setattr(signal, name, min(filter(None, (getattr(each, name) for each in everyone)), default=None))
    declarations, figures = first.declarations, {each.source: each for each in first.by_source}
    for part in parts:
        offset = len(signal.actions)
        signal.actions += [each.model_copy(update={"number": each.number + offset}) for each in part.actions]
        declarations += [each.model_copy(update={"action": each.action + offset}) for each in part.declarations]
        signal.deliveries += part.deliveries
        signal.pending_audit += part.pending_audit
        signal.wave_updates |= part.wave_updates
        signal.unpaged_findings += [each for each in part.unpaged_findings if each.source not in figures]
        figures = {each.source: each for each in part.by_source} | figures
        about = {"source": part.source, "standing": _standing(part), "owner": part.owner, "ticket": part.ticket}
        signal.merged += [*part.merged, Merged.model_validate({"id": part.id, "at": at, **about})]
    if declarations:
        # One of which the authorities have yet to be told stays in force.
        declarations.sort(key=lambda each: (signal.actions[each.action - 1].done is None, each.at))
        *signal.earlier_emerging, signal.emerging = declarations
    if figures:
        signal.set_figures(list(figures.values()))
    if len(set(map(_standing, everyone))) > 1:
        _reopen(signal, everyone, at)
    return signal


def _reopen(signal: Signal, parts: Sequence[Signal], at: datetime) -> None:
    """Open parts count as the furthest of them. Where one had ended, the others call for a new decision."""
    states = sorted({part.state for part in parts}, key=list(State).index)
    still_open = [state for state in states if not state.ended]
    signal.state = still_open[-1] if still_open in (states, [State.NEW]) else State.UNDER_REVIEW
    said = "; ".join(f"{part.id} (source {part.source or 'none'}) was {_standing(part)}" for part in parts)
    old = signal.history[-1].state if signal.history else signal.state
    reason = f"The signals that were merged into this one disagreed: {said}."
    signal.history.append(Decision(at=at, actor=MERGER, old=old, state=signal.state, reason=reason))


def _standing(signal: Signal) -> str:
    return signal.ending.verdict if signal.ending else str(signal.state)


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)


def _moved(read: Read, heirs: dict[str, str]) -> Changes:
    """The records that belong to the parts."""
    for kind in ("attachment", "report", PagedCase.kind):
        moved = (each for each in read(kind) if each.get("signal_id") in heirs)
        yield from ((kind, each | {"signal_id": heirs[each["signal_id"]]}) for each in moved)
    for kind in ("case_review", RiseCases.kind):
        # Their ids begin with the signal's.
        records = {each["id"]: each for each in read(kind)}
        for id, each in list(records.items()):
            part, _, rest = id.partition("/")
            if part in heirs:
                new_id = f"{heirs[part]}/{rest}"
                there = records.get(new_id, each)
                records[new_id] = there | {"id": new_id}
                if kind == "case_review":
                    judgements = [
                        *there["judgements"],
                        *(j for j in each["judgements"] if j not in there["judgements"]),
                    ]
                    records[new_id] |= {
                        "signal_id": heirs[part],
                        "judgements": sorted(judgements, key=lambda j: j["at"]),
                    }
                yield kind, records[new_id]
                yield kind, id
