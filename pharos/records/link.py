"""What reviewers decided about two cases that may be one patient."""

import hashlib
import json
from typing import ClassVar

from pharos.records.audit import Audited
from pharos.records.review import Step

CaseKey = tuple[str, str]
"""A source, and a case's id in it."""


class LinkDecision(Step):
    same_patient: bool
    comment: str = ""


class LinkReview(Audited):
    """The decisions on one pair of cases, which apply in every signal. `first` sorts before `second`."""

    kind: ClassVar[str] = "link_review"
    first: CaseKey
    second: CaseKey
    # The last one is in force.
    decisions: list[LinkDecision] = []


def link_id(first: CaseKey, second: CaseKey) -> str:
    return hashlib.sha256(json.dumps(sorted([first, second])).encode()).hexdigest()[:24]
