"""Reading stored notices, for the console and the command alike."""

from collections.abc import Callable, Sequence
from datetime import date, datetime

from pharos.agents.herald.notices.counts import GROUNDS, gravest_first, tallies
from pharos.common.errors import NotFound
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.notice import Covered, Ground, Notice, NoticedCase, Tally
from pharos.records.signal import Signal
from pharos.review.queue import signals_counting
from pharos.store.engines.repository import Repository

Sees = Callable[[str], bool]


class Overview(Value):
    """A notice without its cases, and with one reader's products only. A case of two products is under each."""

    id: str
    at: datetime
    source: str
    cutoff: date | None
    products: list[Tally]
    baseline: list[Covered]

    @property
    def cases(self) -> int:
        return sum(tally.cases for tally in self.products)

    @property
    def grounds(self) -> dict[Ground, int]:
        totals = {ground: sum(tally.grounds.get(ground, 0) for tally in self.products) for ground in GROUNDS}
        return {ground: total for ground, total in totals.items() if total}

    @property
    def due(self) -> date | None:
        return min((tally.due for tally in self.products if tally.due), default=None)


def overviews(records: Repository, sees: Sees) -> list[Overview]:
    """Newest first."""
    light = records.scan(Notice, omit=["cases"])
    found = (overview(each if each.announced else records.require(Notice, each.id), sees) for each in light)
    return [each for each in found if each.products or each.baseline][::-1]


def overview(notice: Notice, sees: Sees) -> Overview:
    return Overview(
        id=notice.id,
        at=notice.at,
        source=notice.source,
        cutoff=notice.cutoff,
        products=[tally for tally in tallies(notice) if sees(tally.drug)],
        baseline=sorted((each for each in notice.baseline if sees(each.drug)), key=lambda each: -each.fatal),
    )


def find(records: Repository, notice_id: str, sees: Sees) -> Notice:
    notice = records.get(Notice, notice_id.strip())
    if not notice or not ((seen := overview(notice, sees)).products or seen.baseline):
        raise NotFound(f"There is no notice {notice_id} among your products. `pharos notices` lists them.")
    return notice


def cases_of(notice: Notice, sees: Sees, ground: Ground | None = None) -> list[NoticedCase]:
    """Deaths first, and then by due date."""
    drugs = set(filter(sees, {case.drug for case in notice.cases}))
    return gravest_first(case for case in notice.cases if case.drug in drugs and ground in (None, *case.grounds))


def signals_of(home: Home, source: str, cases: Sequence[NoticedCase]) -> list[list[Signal]]:
    """For each case, its product's signals that count it now, the most urgent first."""
    return signals_counting(home, source, [(case.drug, case.case_id) for case in cases])
