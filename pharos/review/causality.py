"""A reviewer's judgement of one case in a signal's series."""

from pydantic import JsonValue

from pharos import duplicates
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.home import Home
from pharos.records.case_review import CaseReview, Causality, Judgement
from pharos.records.link import CaseKey
from pharos.records.signal import CurrentSignal
from pharos.review.case_states import case_extracts, case_states
from pharos.review.changes import checked
from pharos.review.notices import note_judged
from pharos.review.series import Member, named_cases, reviewed_series


def judge_case(
    home: Home,
    signal: CurrentSignal,
    case_id: str,
    actor: str,
    *,
    category: Causality | None = None,
    excluded: str | None = None,
    comment: str = "",
    source: str | None = None,
    seen: str | None = None,
) -> Member:
    """Give the case a category, or exclude it with a reason. `seen` is the `Member.stamp` that the person saw."""
    excluded, comment = checked(excluded or "") or None, checked(comment)
    if (category is None) == (excluded is None):
        raise UsageError("Give the case a category, or else a reason to exclude it.")
    series, case_id = reviewed_series(home, signal), case_id.strip()
    found = [each for each in (*series.members, *series.suggested) if each.case_id == case_id]
    found = [each for each in found if (source or each.source).lower() == each.source]
    if len(found) > 1:
        names = " and ".join(each.source for each in found)
        raise UsageError(f"Sources {names} each have a case {case_id} in {signal.id}. Pick one.", options="--source")
    member = found[0] if found else None
    # Before the state, so that a follow-up in between is not taken for the version that was read.
    extract = member and case_extracts(home, [member.key]).get(member.key)
    state = member and case_states(home, [member.key]).get(member.key)
    if not (member and extract and state):
        raise NotFound(f"{signal.id} has no live case {case_id}.")
    id = f"{signal.id}/{member.source}/{case_id}"
    review = home.records.get(CaseReview, id) or CaseReview(
        id=id, signal_id=signal.id, source=member.source, case_id=case_id
    )
    before = member.judged(review.judgements, state)
    if seen and seen != before.stamp:
        raise Conflict("A colleague has judged this case, or a follow-up has changed it, since you opened it.")
    given = {"category": category, "excluded": excluded, "comment": comment, "case_state": state, "extract": extract}
    judgement = Judgement.model_validate(given | {"at": home.clock(), "actor": actor})
    judgement.duplicate_of = _originals(home, member, judgement)
    review.judgements.append(judgement)
    after = Member(*member.key, member.basis).judged(review.judgements, state)
    # The reason and the comment stay out of the log, since either may quote the case.
    facts: JsonValue = {"source": member.source, "case": case_id, "status": after.status}
    review.pending_audit.append(home.audit.event(actor, "case judged", signal.id, old=before.status, new=facts))
    home.records.save(review)
    home.audit.settle([review])
    note_judged(home, member.source, case_id, signal.drug, actor)
    return after


def _originals(home: Home, member: Member, judgement: Judgement) -> list[CaseKey]:
    """The cases that an excluded one is a duplicate of, so that it comes back if one of them is withdrawn."""
    if not (judgement.excluded and (judgement.is_duplicate or member.counted_as)):
        return []
    named = [case for case in named_cases(home, judgement.excluded) if case != member.key]
    linked = duplicates.update(home).patients([member.key])[member.key].cases
    return named or [case for case in linked if case != member.key]
