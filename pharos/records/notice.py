"""Cases that must be read whatever the statistics say, and the notices that announce them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import ClassVar, Literal, NamedTuple, get_args

from pharos.common.iterables import grouped
from pharos.records.audit import Audited
from pharos.records.base import Record, Value
from pharos.records.review import Step

Ground = Literal["fatal", "designated", "targeted", "unlisted", "listedness unknown", "followed up"]
"""Why a case is noticed, the gravest first. The two on listedness apply to serious events only."""
GROUNDS: tuple[Ground, ...] = get_args(Ground)
GROUND_WORDS: dict[Ground, str] = {
    "fatal": "fatal",
    "designated": "designated event",
    "targeted": "targeted event",
    "unlisted": "serious and not listed",
    "listedness unknown": "serious, listedness unknown",
    "followed up": "noticed before",
}
_TERMS_IN_A_TALLY = 5


class NoticedEvent(NamedTuple):
    # None for a case without terms.
    term: str | None
    # 0 non-serious, 1 serious, 2 fatal.
    gravity: int
    # The log position of the ingest that brought it.
    position: int


class Deadline(NamedTuple):
    due: date
    # Day 0. It is `estimated` where the data has no date for it, and is then the earliest day that it can be.
    start: date | None
    estimated: bool


class Handling(StrEnum):
    REPORTED = "reported"
    NOT_REPORTABLE = "not reportable"
    READ = "read"


class Handled(Step):
    how: Handling
    reported_on: date | None = None
    reason: str = ""

    @property
    def words(self) -> str:
        return f"{self.how} on {self.reported_on}" if self.reported_on else self.how


class NoticedCase(Audited):
    """One case and product in one notice. It is patient-level. Within a notice, ids sort the gravest first."""

    kind: ClassVar[str] = "noticed_case"
    notice_id: str
    source: str
    case_id: str
    drug: str
    at: datetime
    grounds: list[Ground]
    # The events for which it was noticed, the most important first, and their designated or targeted terms.
    events: list[NoticedEvent]
    marked: list[str] = []
    follow_up: bool = False
    # True for a case of the team's own source. The fields below apply only to such cases.
    own: bool = False
    deadline: Deadline | None = None
    waiting: bool = False
    escalated: bool = False
    # The last one is in force.
    handled: list[Handled] = []

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(event.term for event in self.events if event.term))

    @property
    def due(self) -> date | None:
        return self.deadline.due if self.deadline else None

    def standing(self, undone: Collection[int]) -> list[NoticedEvent]:
        """Its events, without those from ingests that were undone."""
        return [event for event in self.events if event.position not in undone]


class ProductTally(Value):
    """One product's cases in a notice. It may go in a message."""

    drug: str
    cases: int
    grounds: dict[Ground, int]
    follow_ups: int
    # Cases and deaths under each of its few gravest terms, and how many terms there are.
    terms: dict[str, int]
    deaths: dict[str, int] = {}
    term_count: int
    # The earliest due date among its cases.
    due: date | None
    no_label: bool = False
    # Who marked it as read. Only a public source's cases are marked together like this.
    read: Step | None = None

    @property
    def rank(self) -> tuple[object, ...]:
        """Sorts the gravest first."""
        return *(-self.grounds.get(ground, 0) for ground in GROUNDS), self.drug


class Shared(Value):
    """How many cases are in the same several tallies. This lets a total over any products count each case once."""

    # Their grounds in each of those tallies, by the tally's index in the notice.
    grounds: dict[int, list[Ground]]
    cases: int


class Covered(Value):
    """Counts of the cases of one product that a baseline took in."""

    drug: str
    cases: int
    serious: int
    fatal: int
    designated: int


class Overview(Value):
    """A notice with one reader's products only. `cases` and `grounds` count a case of two products once."""

    id: str
    at: datetime
    source: str
    cutoff: date | None
    own: bool
    cases: int
    grounds: dict[Ground, int]
    products: list[ProductTally]
    baseline: list[Covered]
    unread: bool
    taken_back: bool

    @property
    def due(self) -> date | None:
        return min((tally.due for tally in self.products if tally.due), default=None)

    @property
    def status(self) -> str | None:
        """The status of a public source's notice. In a team's own source, each case has a status instead."""
        read = bool(self.products) and all(tally.read for tally in self.products)
        return "taken back" if self.taken_back else "unread" if self.unread else "read" if read else None


class Notice(Audited):
    """One run's noticed cases and baseline for one source. The cases are `NoticedCase`s. Ids sort by time."""

    kind: ClassVar[str] = "case_notice"
    run: str
    source: str
    at: datetime
    cutoff: date | None
    # It is of a team's own source.
    own: bool = False
    tallies: list[ProductTally] = []
    shared: list[Shared] = []
    baseline: list[Covered] = []
    # The log positions of the ingests that brought its events.
    positions: list[int] = []
    # HERALD has stored the messages that announce it.
    announced: bool = False
    # It is of a public source, and has a product that nobody has marked as read.
    waiting: bool = False

    def count(self, cases: Iterable[NoticedCase], is_non_medical: Callable[[str], bool] = lambda _: False) -> None:
        """Fill in `tallies`, `shared` and `positions` from the notice's cases."""
        by_product = grouped(cases, lambda case: case.drug)
        tallies = (_tally(drug, own, is_non_medical) for drug, own in by_product.items())
        self.tallies = sorted(tallies, key=lambda tally: tally.rank)
        by_case: dict[str, list[tuple[int, tuple[Ground, ...]]]] = defaultdict(list)
        for place, tally in enumerate(self.tallies):
            for case in by_product[tally.drug]:
                by_case[case.case_id].append((place, tuple(case.grounds)))
        alike = Counter(tuple(places) for places in by_case.values() if len(places) > 1)
        self.shared = [Shared(grounds=dict(places), cases=number) for places, number in alike.items()]
        self.positions = sorted({e.position for own in by_product.values() for case in own for e in case.events})

    def overview(self, sees: Callable[[str], bool] = lambda _: True, undone: Collection[int] = ()) -> Overview:
        """The notice with only the products that the reader `sees`. `undone` has the positions of undone ingests."""
        seen = {place: tally for place, tally in enumerate(self.tallies) if sees(tally.drug)}
        cases = sum(tally.cases for tally in seen.values())
        grounds = sum((Counter(tally.grounds) for tally in seen.values()), Counter[Ground]())
        for shared in self.shared:
            lists = [each for place, each in shared.grounds.items() if place in seen]
            cases -= shared.cases * len(lists[1:])
            for ground, times in Counter(ground for each in lists for ground in each).items():
                grounds[ground] -= shared.cases * (times - 1)
        taken_back = bool(self.positions) and all(position in undone for position in self.positions)
        return Overview(
            **self.model_dump(include={"id", "at", "source", "cutoff", "own"}),
            cases=cases,
            grounds={ground: grounds[ground] for ground in GROUNDS if grounds[ground]},
            products=list(seen.values()),
            baseline=sorted((each for each in self.baseline if sees(each.drug)), key=lambda each: -each.fatal),
            unread=self.waiting and not taken_back and not all(tally.read for tally in seen.values()),
            taken_back=taken_back,
        )


class NoticeProgress(Record):
    """How far one source's notices have come. Its id is the source's."""

    kind: ClassVar[str] = "notice_progress"
    # The last notice that was begun. If the run died before storing it, the next run finds its cases by this id.
    notice_id: str = ""
    # The source's log position when its news was last checked for notices.
    position: int = 0


def noticed_case_id(notice_id: str, grounds: Sequence[Ground], number: int) -> str:
    return f"{notice_id}/{GROUNDS.index(grounds[0])}/{number:07}"


def grounds_in_words(grounds: Mapping[Ground, int]) -> str:
    """The counts by ground, in words. A case may have several grounds, so they need not add up."""
    return "; ".join(
        f"{number:,} {'with a ' * GROUND_WORDS[ground].endswith('event')}{GROUND_WORDS[ground]}"
        for ground in GROUNDS
        if (number := grounds.get(ground))
    )


def _tally(drug: str, cases: list[NoticedCase], is_non_medical: Callable[[str], bool]) -> ProductTally:
    terms = Counter(term for case in cases for term in case.terms)
    deaths = Counter(term for case in cases if "fatal" in case.grounds for term in case.terms)
    marked = Counter(term for case in cases for term in case.marked)
    # Split each death's weight among its terms, or one case with thirty terms would crowd out every designated event.
    weight = defaultdict[str, float](float, marked)
    for own in (case.terms for case in cases if "fatal" in case.grounds):
        for term in own:
            weight[term] += 1 / len(own)

    def rank(term: str) -> tuple[object, ...]:
        return is_non_medical(term) and not marked[term], -weight[term], -deaths[term], -terms[term], term

    first = sorted(terms, key=rank)[:_TERMS_IN_A_TALLY]
    return ProductTally(
        drug=drug,
        cases=len(cases),
        grounds=Counter(ground for case in cases for ground in case.grounds),
        follow_ups=sum(case.follow_up for case in cases),
        terms={term: terms[term] for term in first},
        deaths={term: deaths[term] for term in first if deaths[term]},
        term_count=len(terms),
        due=min((case.due for case in cases if case.due), default=None),
    )
