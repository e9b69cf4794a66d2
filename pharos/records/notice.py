"""Cases that must be seen without any statistic."""

from datetime import date, datetime
from typing import ClassVar, Literal

from pharos.records.audit import Audited
from pharos.records.base import Value

Ground = Literal["fatal", "designated", "targeted", "unlisted", "listedness unknown"]
"""The last two are of serious cases: the label does not list the term, or there is no label to say."""


class NoticedCase(Value):
    """One case of one product. Patient-level: a message gives only counts of these."""

    case_id: str
    drug: str
    grounds: list[Ground]
    # The terms that bring it here; all of its terms where only its death does.
    terms: list[str]
    # It was known before, and a follow-up made it serious or fatal.
    follow_up: bool = False
    # For a team's own source: 15 days from receipt.
    due: date | None = None


class Tally(Value):
    """One product's cases in a notice. It may go in a message."""

    drug: str
    cases: int
    grounds: dict[Ground, int]
    follow_ups: int
    # Cases under each of its few gravest terms, and how many terms there are.
    terms: dict[str, int]
    term_count: int
    # The earliest.
    due: date | None


class Covered(Value):
    """The cases of a product that a baseline took in, without a page or a notice."""

    drug: str
    cases: int
    serious: int
    fatal: int
    designated: int


class Notice(Audited):
    """What one run has to tell of one source, besides its pages. Ids sort by time."""

    kind: ClassVar[str] = "case_notice"
    run: str
    source: str
    at: datetime
    cutoff: date | None
    cases: list[NoticedCase] = []
    baseline: list[Covered] = []
    # HERALD has stored the messages that tell of it.
    announced: bool = False
    # HERALD counts `cases` by product when it announces them, so that a list of notices need not read them.
    tallies: list[Tally] = []
