"""A reviewer's judgement of one case in a signal's series."""

from typing import Annotated

from pydantic import Field, JsonValue
from pydantic.dataclasses import dataclass

from pharos import duplicates
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.home import Home
from pharos.records.case_review import CaseReview, Causality, Judgement
from pharos.records.link import CaseKey
from pharos.records.signal import CurrentSignal
from pharos.review.case_states import case_extracts, case_states
from pharos.review.changes import STRICT, Actor, Arguments, SeenStamp, checked, name_of, one_of, permitted
from pharos.review.notices import note_judged
from pharos.review.series import Member, named_cases, reviewed_series


@dataclass(frozen=True, config=STRICT)
class Judge(Arguments):
    """Give one of a signal's cases a WHO-UMC category, or exclude it with a reason."""

    case_id: str
    source: str | None = None
    category: Annotated[Causality | None, one_of(Causality, "category")] = None
    excluded: Annotated[str | None, Field(description="The reason, instead of a category.")] = None
    comment: str = ""
    seen: SeenStamp = None

    def record(self, home: Home, signal: CurrentSignal, who: Actor) -> Member:
        permitted(signal, signal.id, who)
        actor, excluded, comment = name_of(who), checked(self.excluded or "") or None, checked(self.comment)
        if (self.category is None) == (excluded is None):
            raise UsageError("Give the case a category, or else a reason to exclude it.")
        member = self._member(home, signal)
        # Read the extract before the hash, so that a follow-up in between marks the judgement as out of date.
        extract = member and case_extracts(home, [member.key]).get(member.key)
        state = member and case_states(home, [member.key]).get(member.key)
        if not (member and extract and state):
            raise NotFound(f"{signal.id} has no live case {self.case_id.strip()}.")
        id = f"{signal.id}/{member.source}/{member.case_id}"
        review = home.records.get(CaseReview, id) or CaseReview(
            id=id, signal_id=signal.id, source=member.source, case_id=member.case_id
        )
        before = member.judged(review.judgements, state)
        if self.seen and self.seen != before.stamp:
            raise Conflict("A colleague has judged this case, or a follow-up has changed it, since you opened it.")
        given = {
            "category": self.category,
            "excluded": excluded,
            "comment": comment,
            "at": home.clock(),
            "actor": actor,
        }
        judgement = Judgement.model_validate(given | {"case_state": state, "extract": extract})
        judgement.duplicate_of = _originals(home, member, judgement)
        review.judgements.append(judgement)
        after = Member(*member.key, member.basis).judged(review.judgements, state)
        # The reason and the comment stay out of the log, since either may quote the case.
        facts: JsonValue = {"source": member.source, "case": member.case_id, "status": after.status}
        review.pending_audit.append(home.audit.event(actor, "case judged", signal.id, old=before.status, new=facts))
        home.records.save(review)
        home.audit.settle([review])
        note_judged(home, member.source, member.case_id, signal.drug, actor)
        return after

    def _member(self, home: Home, signal: CurrentSignal) -> Member | None:
        series, case_id = reviewed_series(home, signal), self.case_id.strip()
        found = [each for each in (*series.members, *series.suggested) if each.case_id == case_id]
        found = [each for each in found if (self.source or each.source).lower() == each.source]
        if len(found) > 1:
            names = " and ".join(each.source for each in found)
            raise UsageError(
                f"Sources {names} each have a case {case_id} in {signal.id}. Pick one.", options="--source"
            )
        return found[0] if found else None


def _originals(home: Home, member: Member, judgement: Judgement) -> list[CaseKey]:
    """The cases that an excluded one is a duplicate of, so that it comes back if one of them is withdrawn."""
    if not (judgement.excluded and (judgement.is_duplicate or member.counted_as)):
        return []
    named = [case for case in named_cases(home, judgement.excluded) if case != member.key]
    linked = duplicates.update(home).patients([member.key])[member.key].cases
    return named or [case for case in linked if case != member.key]
