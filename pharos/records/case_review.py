"""Reviewers' judgements of one case, as evidence for one signal."""

import re
from enum import StrEnum
from typing import ClassVar

from pharos.records.audit import Audited
from pharos.records.link import CaseKey
from pharos.records.review import Step

# The reason must open with the claim: "dosed twice" and "not a duplicate" must not take a case out of a PSUR's tables.
_DUPLICATE = re.compile(
    r"^\W*((an?|the|it|this|is|likely|probabl[ey])\s+)*"
    r"(dup(li\w+|e)?|copy|same (patient|case|report)|(reported|entered|sent) twice)\b",
    re.IGNORECASE,
)


class Causality(StrEnum):
    """The WHO-UMC categories."""

    CERTAIN = "certain"
    PROBABLE = "probable"
    POSSIBLE = "possible"
    UNLIKELY = "unlikely"
    CONDITIONAL = "conditional"
    UNASSESSABLE = "unassessable"


class Judgement(Step):
    """A reviewer's causality `category` for a case, or else the reason why they `excluded` it."""

    category: Causality | None = None
    excluded: str | None = None
    comment: str = ""
    # A fingerprint of the case as it was judged, by which a later follow-up is detected.
    case_state: str
    # The extract that brought the judged version. If the case still has this extract, it is unchanged.
    extract: str = ""
    # For an exclusion as a duplicate: the cases that its reason named, or else those that were linked to it.
    # None in a judgement from before cases were linked.
    duplicate_of: list[CaseKey] | None = None

    @property
    def is_duplicate(self) -> bool:
        """Whether it excludes the case as a duplicate, and not for what the case says."""
        return bool(self.duplicate_of or _DUPLICATE.search(self.excluded or ""))


class CaseReview(Audited):
    kind: ClassVar[str] = "case_review"
    signal_id: str
    source: str
    case_id: str
    # The last one is in force.
    judgements: list[Judgement] = []
