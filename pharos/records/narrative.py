"""What was read from a case's narrative, and what became of each difference from its coded fields."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import computed_field

from pharos.records.audit import Audited
from pharos.records.base import Value
from pharos.records.evidence import Assertion

SpanKind = Literal["drug", "reaction", "dose", "onset", "dechallenge", "rechallenge", "outcome"]
TextField = Literal["narrative", "tests"]
FindingVerdict = Literal["accepted", "rejected"]


class Span(Value):
    """`case[field][start:end]`, and what it means in the case model's words."""

    kind: SpanKind
    start: int
    end: int
    value: str
    assertion: Assertion = "affirmed"
    # False for a drug or reaction that was recognised by its form alone, whose value is the narrative's own words.
    in_dictionary: bool = True
    field: TextField = "narrative"


class Discrepancy(Value):
    """A `suggestion` is what the narrative adds to the coded fields; a `conflict` is where the two disagree."""

    id: str
    type: Literal["suggestion", "conflict"]
    span: Span
    coded: str | None = None
    # The rule that settled it or, while it is open, why it is left to a person.
    rule: str
    # accepted: the narrative is right. rejected: the coded fields are. settled: a rule chose the coded fields.
    state: Literal["open", "settled"] | FindingVerdict = "open"
    decided_by: str | None = None
    decided_at: datetime | None = None
    reason: str | None = None


class NarrativeReview(Audited):
    """The findings in one case's narrative. It holds offsets and values, never the narrative itself."""

    kind: ClassVar[str] = "narrative"
    source: str
    case_id: str
    findings: list[Discrepancy] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def adds_reactions(self) -> bool:
        return bool(self.added_reactions)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rejects_reactions(self) -> bool:
        return bool(self.reactions("rejected"))

    @property
    def added_reactions(self) -> set[str]:
        """The reactions that only the narrative has, and that a reviewer has accepted."""
        return {each.span.value for each in self.reactions("accepted")}

    def reactions(self, state: Literal["open"] | FindingVerdict) -> list[Discrepancy]:
        """The suggested reactions that are in this state."""
        suggested = (each for each in self.findings if each.type == "suggestion" and each.state == state)
        return [each for each in suggested if each.span.kind == "reaction"]
