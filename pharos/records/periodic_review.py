"""A product's periodic review: what was new since the last one, and the reviewers' answers."""

import hashlib
from collections.abc import Collection
from datetime import date, datetime
from enum import StrEnum
from itertools import count
from typing import Any, ClassVar

from pharos.records.audit import Audited
from pharos.records.base import Record, Value
from pharos.records.cases.selection import DrugColumn
from pharos.records.review import Step


class Disposition(StrEnum):
    NO_SIGNAL = "no signal"
    LISTED = "listed"
    INDICATION = "indication or disease"
    MONITOR = "monitor"
    SIGNAL = "signal"


class PairAnswer(Step):
    disposition: Disposition
    comment: str = ""
    # It was recorded along with the other routine pairs.
    routine: bool = False


class SignalLink(Value):
    id: str
    # Its state, or the verdict with which it ended.
    status: str


class SignOff(Step):
    note: str = ""
    # The product's name as it was signed, which a later rename leaves alone.
    title: str = ""


class Extent(Value):
    """How much of one source a review saw."""

    source: str
    cutoff: date | None
    data_cut: str
    cases: int
    new_cases: int
    caveats: list[str] = []


class Seen(Value):
    """What a review saw of one source: the cases with any of these stored names, at this position of its log."""

    position: int
    column: DrugColumn
    names: list[str]


class PeriodicReview(Audited):
    """One review of one product. Its ids sort by number, and only its last review can be open."""

    kind: ClassVar[str] = "periodic_review"
    drug: str
    number: int
    due: date
    opened_at: datetime
    opened_by: str
    # For a first review: cases received before this day were reviewed elsewhere.
    since: date | None = None
    # When the cases were counted, and the id of the `ReviewedCases` that holds them.
    counted_at: datetime
    counts: str
    # The data cut of every source, and the extent of each source that has the product.
    data_cuts: dict[str, str] = {}
    extents: list[Extent] = []
    # How many pairs have new cases, and how many of them have an answer.
    pairs: int = 0
    answered: int = 0
    # By the pair's key. Lists omit them.
    answers: dict[str, PairAnswer] = {}
    sign_off: SignOff | None = None
    # The signal that covered each pair when the review was signed. Lists omit them. Format 2 did not keep them.
    signals: dict[str, SignalLink] | None = None

    @property
    def title(self) -> str:
        return (self.sign_off and self.sign_off.title) or self.drug

    @property
    def summary(self) -> dict[str, Any]:
        return self.model_dump(exclude={"answers", "signals", "counts", "data_cuts", "pending_audit", "unlogged"})


class ReviewedCases(Record):
    """What a review counted, as compressed Arrow tables in Base64. It never changes."""

    kind: ClassVar[str] = "reviewed_cases"
    # A row for each case and term that was new, and a row for each pair.
    events: str = ""
    pairs: str = ""
    # By source. Format 2 had none, and kept every case and term in `events` instead.
    seen: dict[str, Seen] | None = None


def first_review_id(drug: str, taken: Collection[str]) -> str:
    """An id made from the product's name, so that two people who start the same review collide and one fails.

    It skips ids that are `taken`, as by a product that had this name before it was renamed.
    """
    ids = (f"P-{hashlib.sha256((drug + ' ' * n).encode()).hexdigest()[:8].upper()}-0001" for n in count())
    return next(id for id in ids if id not in taken)


def next_review_id(last: PeriodicReview) -> str:
    return f"{last.id.rpartition('-')[0]}-{last.number + 1:04d}"
