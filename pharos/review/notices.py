"""Reading notices, and dealing with their cases. The console, the commands and Python all use these."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from typing import Annotated, Any, NamedTuple

from pydantic import Field, JsonValue
from pydantic.dataclasses import dataclass

from pharos.accounts.rights import Principal, Right
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.staleness import stamp
from pharos.home import Home
from pharos.records.notice import Ground, Handled, Handling, Notice, NoticedCase, Overview
from pharos.records.review import Step
from pharos.records.signal import Signal, bulk
from pharos.review.changes import STRICT, Arguments, Day, SeenStamp, checked, one_of
from pharos.store.engines.repository import Repository

Sees = Callable[[str], bool]
_IDS_A_QUERY = 2000


class NoticeEntry(NamedTuple):
    """A noticed case as it stands today."""

    case: NoticedCase
    # The ingest that brought it was undone.
    taken_back: bool
    today: date

    @property
    def waiting(self) -> bool:
        return self.case.waiting and not self.taken_back

    @property
    def overdue(self) -> bool:
        return self.waiting and self.case.due is not None and self.case.due < self.today

    @property
    def status(self) -> str | None:
        if self.taken_back:
            return "taken back"
        if self.waiting:
            return "overdue" if self.overdue else "waiting"
        return self.case.handled[-1].words if self.case.handled else None

    @property
    def row(self) -> dict[str, Any]:
        case = self.case
        fields = ("source", "case_id", "drug", "grounds", "terms", "follow_up", "due")
        return {name: getattr(case, name) for name in fields} | {"status": self.status}


def overviews(home: Home, sees: Sees, **where: bool) -> list[Overview]:
    """Newest first."""
    undone = _undone(home)
    found = (each.overview(sees, undone.get(each.source, ())) for each in home.records.scan(Notice, (), **where))
    return [each for each in found if each.products or each.baseline][::-1]


def overview(home: Home, notice: Notice, sees: Sees) -> Overview:
    return notice.overview(sees, _undone(home).get(notice.source, ()))


def find(records: Repository, notice_id: str, sees: Sees = lambda _: True) -> Notice:
    notice = records.get(Notice, notice_id.strip())
    if not notice or not ((seen := notice.overview(sees)).products or seen.baseline):
        raise NotFound(f"There is no notice {notice_id} among your products. `pharos notices` lists them.")
    return notice


def cases_of(home: Home, notice: Notice, sees: Sees, ground: Ground | None = None) -> Iterator[NoticeEntry]:
    """Deaths first, and then by due date. They are read as they are asked for."""
    drugs = [tally.drug for tally in notice.tallies if sees(tally.drug)]
    rows = home.records.scan(NoticedCase, notice_id=notice.id, drug=drugs) if drugs else ()
    return _entries(home, (row for row in rows if ground in (None, *row.grounds)))


def worklist(home: Home, sees: Sees = lambda _: True) -> list[NoticeEntry]:
    """The team's own cases that nobody has dealt with, the soonest due first."""
    entries = _entries(home, (row for row in home.records.scan(NoticedCase, waiting=True) if sees(row.drug)))
    return sorted((each for each in entries if each.waiting), key=lambda each: each.case.due or date.max)


def noticed_cases(records: Repository, source: str, case_ids: Sequence[str]) -> Iterator[NoticedCase]:
    """Every row of these cases, each case's oldest first."""
    for start in range(0, len(case_ids), _IDS_A_QUERY):
        yield from records.scan(NoticedCase, case_id=case_ids[start : start + _IDS_A_QUERY], source=source)


def histories(home: Home, source: str, case_ids: Sequence[str], sees: Sees) -> dict[str, list[NoticeEntry]]:
    """Each time that each case was noticed, oldest first."""
    found: dict[str, list[NoticeEntry]] = {case_id: [] for case_id in case_ids}
    for entry in _entries(home, (row for row in noticed_cases(home.records, source, case_ids) if sees(row.drug))):
        found[entry.case.case_id].append(entry)
    return found


def history(home: Home, source: str | None, case_id: str, sees: Sees) -> list[NoticeEntry]:
    """Each time that the case was noticed, in the named source or else in any."""
    sources = [source.lower()] if source else [each.id for each in home.sources()]
    return [entry for each in sources for entry in histories(home, each, [case_id], sees)[case_id]]


def listed(
    home: Home, who: Principal, notice_ids: Sequence[str] = (), *, case_id: str | None = None, source: str | None = None
) -> list[dict[str, Any]]:
    """The cases of these notices, or one case's history, or else the cases that wait. The reading is logged."""
    who.require(Right.READ_CASES)
    if notice_ids:
        found = {each.id: cases_of(home, each, who.sees) for each in (find(home.records, id) for id in notice_ids)}
    elif case_id:
        found = {case_id: iter(history(home, source, case_id.strip(), who.sees))}
    else:
        found = {"waiting cases": iter(worklist(home, who.sees))}
    rows = []
    for subject, each in found.items():
        entries = [entry for entry in each if (source or entry.case.source).lower() == entry.case.source]
        facts: JsonValue = {"source": ", ".join(sorted({e.case.source for e in entries})), "cases": len(entries)}
        home.audit.append(home.audit.event(who.name, "cases listed", subject, new=facts))
        signals = signals_of(home, [entry.case for entry in entries])
        rows += [e.row | {"signals": [signal.id for signal in own]} for e, own in zip(entries, signals, strict=True)]
    return rows


def history_stamp(entries: Sequence[NoticeEntry]) -> str:
    return stamp([(each.case.id, len(each.case.events), len(each.case.handled)) for each in entries])


def signals_of(home: Home, cases: Sequence[NoticedCase]) -> list[list[Signal]]:
    """For each case, the signals of its own reactions and those raised from it. Open ones come first."""
    drugs, groups = sorted({case.drug for case in cases}), home.vocabulary.groups
    signals = home.records.scan(Signal, omit=bulk(but=["raisings"]), drug=drugs) if drugs else ()
    by_key: dict[tuple[str, ...], list[Signal]] = {}
    for signal in signals:
        terms = {"term": [signal.reaction], "group": groups.get(signal.reaction, ())}.get(signal.level, ())
        keys = [("term", term) for term in terms] + [("deaths", "")] * (signal.level == "deaths")
        raised = [("case", each.source, case_id) for each in signal.raisings for case_id in each.case_ids]
        for key in (*keys, *raised):
            by_key.setdefault((signal.drug, *key), []).append(signal)

    def of(case: NoticedCase) -> list[Signal]:
        terms = (("term", home.vocabulary.preferred(term)) for term in case.terms)
        keys = [("case", case.source, case.case_id), *terms, *[("deaths", "")] * ("fatal" in case.grounds)]
        found = {signal.id: signal for key in keys for signal in by_key.get((case.drug, *key), ())}
        return sorted(found.values(), key=lambda signal: signal.state.ended)

    return list(map(of, cases))


@dataclass(frozen=True, config=STRICT)
class MarkCase(Arguments):
    """Record what was done with one of the team's own noticed cases, or correct that."""

    case_id: str
    how: Annotated[Handling, one_of(Handling, "way to mark a case")]
    source: str | None = None
    reported_on: Annotated[Day | None, Field(description="Needed for `reported`.")] = None
    reason: Annotated[str, Field(description="Needed for `not reportable`.")] = ""
    seen: SeenStamp = None

    def record(self, home: Home, who: Principal) -> list[NoticeEntry]:
        who.require(Right.DECIDE)
        needed = "Say why the case is not reportable." if self.how is Handling.NOT_REPORTABLE else ""
        handled = Handled(at=home.clock(), actor=who.name, how=self.how, reason=checked(self.reason, needed=needed))
        entries = history(home, self.source, self.case_id.strip(), who.sees)
        if self.seen and self.seen != history_stamp(entries):
            raise Conflict("A colleague has dealt with this case, or a follow-up has come, since you opened it.")
        entries = [each for each in entries if each.case.own and not each.taken_back]
        if not entries:
            raise NotFound(f"No notice has a case {self.case_id} of your own sources and products.")
        if len(sources := sorted({each.case.source for each in entries})) > 1:
            raise UsageError(f"Sources {' and '.join(sources)} each have a case {self.case_id}. Say which is meant.")
        latest = {each.case.drug: each.case for each in entries}
        rows = [each.case for each in entries if each.waiting] or list(latest.values())
        if self.how is Handling.REPORTED:
            handled.reported_on, rows = self.reported_on, _reported(rows, self.reported_on, home.clock().date())
        _record(home, rows, handled)
        return list(_entries(home, rows))


def note_judged(home: Home, source: str, case_id: str, drug: str, actor: str) -> None:
    """Judging a case counts as reading it."""
    rows = [each.case for each in history(home, source, case_id, drug.__eq__) if each.waiting]
    _record(home, rows, Handled(at=home.clock(), actor=actor, how=Handling.READ, reason="The case was judged."))


def mark_read(home: Home, who: Principal, notice_id: str, sees: Sees = lambda _: True) -> Overview:
    """Mark a public source's notice as read, for the person's products. `sees` can narrow those further."""
    who.require(Right.DECIDE)

    def chosen(drug: str) -> bool:
        return who.sees(drug) and sees(drug)

    def change(notice: Notice) -> None:
        unread = [tally for tally in notice.tallies if chosen(tally.drug) and not tally.read]
        for tally in unread:
            tally.read = Step(at=home.clock(), actor=who.name)
        notice.waiting = notice.waiting and not all(tally.read for tally in notice.tallies)
        if unread:
            facts: JsonValue = {"products": [tally.drug for tally in unread]}
            notice.pending_audit.append(home.audit.event(who.name, "notice read", notice.id, new=facts))

    if (notice := find(home.records, notice_id, chosen)).own:
        raise UsageError(f"Notice {notice.id} is of your own source, so each of its cases is dealt with on its own.")
    notice = home.records.update(Notice, notice.id, change)
    home.audit.settle([notice])
    return overview(home, notice, chosen)


def _reported(rows: Sequence[NoticedCase], day: date | None, today: date) -> list[NoticedCase]:
    """The rows that a report on this day can have covered. A follow-up that came later still waits."""
    if day is None:
        raise UsageError("Give the day on which the case was reported.")
    if day > today:
        raise UsageError(f"The day of the report, {day}, is in the future.")
    starts = [(row.deadline and row.deadline.start) or date.min for row in rows]
    if day < min(starts):
        raise UsageError(f"A report of {day} cannot cover what was received on {min(starts)} or later.")
    return [row for row, start in zip(rows, starts, strict=True) if start <= day]


def _record(home: Home, rows: Iterable[NoticedCase], handled: Handled) -> None:
    def change(row: NoticedCase) -> None:
        # The reason stays out of the log, since it may quote the case.
        old = "waiting" if row.waiting or not row.handled else row.handled[-1].words
        new: JsonValue = {"source": row.source, "case": row.case_id, "drug": row.drug, "status": str(handled.words)}
        row.pending_audit.append(
            home.audit.event(handled.actor, "noticed case handled", row.notice_id, old=old, new=new)
        )
        row.handled, row.waiting = [*row.handled, handled], False

    for row in rows:
        changed = home.records.update(NoticedCase, row.id, change)
        home.audit.settle([changed])
        row.handled, row.waiting = changed.handled, False


def _undone(home: Home) -> dict[str, Collection[int]]:
    return {source.id: source.undone for source in home.sources()}


def _entries(home: Home, rows: Iterable[NoticedCase]) -> Iterator[NoticeEntry]:
    undone, today = _undone(home), home.clock().date()
    return (NoticeEntry(row, not row.standing(undone.get(row.source, ())), today) for row in rows)
