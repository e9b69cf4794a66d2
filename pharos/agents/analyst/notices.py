"""The cases that must be read whatever the statistics say: fatal, designated, targeted, or serious and not listed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from typing import NamedTuple

import pyarrow as pa

from pharos.agents.analyst import deadlines
from pharos.agents.analyst.deadlines import Version
from pharos.agents.analyst.reassessed import reassessed
from pharos.evidence.labels import has_label, listedness, listings
from pharos.home import Home
from pharos.records.evidence import Listedness
from pharos.records.notice import (
    GROUNDS,
    Covered,
    Deadline,
    Ground,
    Notice,
    NoticedCase,
    NoticedEvent,
    NoticeProgress,
    noticed_case_id,
)
from pharos.review.notices import noticed_cases
from pharos.review.renaming import last_defined
from pharos.settings import Product
from pharos.store.dataset import Dataset
from pharos.vocabulary.reactions import Vocabulary

_SERIOUS, _FATAL = 1, 2
_COLUMNS = ("case_id", "terms", "serious", "outcomes", "report_date")
# A team's own source may also have its own view of each event.
_OWN_COLUMNS = ("reactions.term", "reactions.serious", "reactions.listed", *deadlines.COLUMNS)


@dataclass
class _CaseNews:
    """Of one case and product."""

    earlier_gravity: int
    follow_up: bool
    # Each new term, with its gravity.
    terms: dict[str | None, int] = field(default_factory=dict)
    # Each known term that a follow-up has reassessed, with the follow-up's position.
    reassessed: dict[str, int] = field(default_factory=dict)


class NoticeTerms(NamedTuple):
    """The preferred terms that are noticed from their first case."""

    designated: frozenset[str]
    targeted: frozenset[str]


def notice_terms(product: Product, vocabulary: Vocabulary) -> NoticeTerms:
    targeted = frozenset(term for name in product.targeted for term in vocabulary.terms_of(name))
    return NoticeTerms(vocabulary.designated, targeted)


def write_notice(
    home: Home, dataset: Dataset, news: pa.Table, baseline: list[Covered], run: str, *, store: bool = True
) -> Notice | None:
    """Store a row for each case and product in `news` that needs a notice, and then the notice itself.

    Events that earlier rows hold are left out, so a run can be repeated. Rows of a run that died before its notice was
    stored join this one. Call it for each source that a run works on, even without news.
    """
    records, source = home.records, dataset.source
    progress = records.get(NoticeProgress, source.id) or NoticeProgress(id=source.id)
    last = records.get(Notice, progress.notice_id) if progress.notice_id else None
    notice = Notice(
        id=progress.notice_id if progress.notice_id and not last else f"{run}-{source.id}",
        run=run,
        source=source.id,
        at=home.clock(),
        cutoff=source.cutoff,
        own=source.own,
        # A run that died after storing its notice has told of this baseline.
        baseline=[] if last and last.baseline == baseline else baseline,
    )
    left = list(records.scan(NoticedCase, notice_id=notice.id))
    found = list(_noticed(home, dataset, news, notice, progress.position))
    rows = _joined([row for row in left if row.standing(source.undone)], found, _next_number(left))
    notice.count(rows, home.vocabulary.is_non_medical)
    notice.waiting = bool(rows) and not source.own
    for tally in notice.tallies:
        tally.no_label = not has_label(home, home.settings.product(tally.drug))
    told = bool(rows or notice.baseline)
    if store:
        for row in left:
            if not row.standing(source.undone):
                records.delete(row)
        if told:
            progress.notice_id = notice.id
            records.save(progress)
            # Only a row of the run that died can have been changed by someone else.
            if records.save_all(rows):
                return write_notice(home, dataset, news, baseline, run)
            records.save(notice)
        progress.notice_id, progress.position = notice.id if told else last.id if last else "", source.position
        records.save(progress)
    return notice if told else None


def _noticed(home: Home, dataset: Dataset, news: pa.Table, notice: Notice, seen: int) -> Iterator[NoticedCase]:
    by_product: dict[str, dict[str, _CaseNews]] = defaultdict(dict)
    columns = ("case_id", "drug", "term", "gravity", "earlier_gravity", "follow_up")
    for case_id, drug, term, gravity, earlier, follow_up in zip(*(news[c].to_pylist() for c in columns), strict=True):
        by_product[drug].setdefault(case_id, _CaseNews(earlier, follow_up)).terms[term] = gravity
    for each in reassessed(dataset, home.settings.products, seen) if seen and dataset.source.own else ():
        case = by_product[each.drug].setdefault(each.case_id, _CaseNews(_SERIOUS, True))
        if each.term not in case.terms:
            case.reassessed[each.term] = each.position
    checks = {drug: _ProductCheck(home, dataset, drug, cases.values(), seen) for drug, cases in by_product.items()}
    candidates = [
        (drug, case_id)
        for drug, cases in by_product.items()
        for case_id, case in cases.items()
        if checks[drug].may_need_notice(case)
    ]
    if not candidates:
        return
    ids, own = sorted({case_id for _, case_id in candidates}), dataset.source.own
    held: dict[tuple[str, str], list[NoticedEvent]] = defaultdict(list)
    successors = cache(partial(_successors, home, dataset))
    for row in noticed_cases(home.records, dataset.source.id, ids):
        for drug in successors(row.drug):
            held[drug, row.case_id] += row.standing(dataset.source.undone)
    names = sorted({check.names.column for check in checks.values()})
    versions: dict[str, list[Version]] = defaultdict(list)
    for version in dataset.versions(ids, [*_COLUMNS, *names, *_OWN_COLUMNS * own]).to_pylist():
        versions[version["case_id"]].append(version)
    for drug, case_id in candidates:
        if found := checks[drug].case(notice, by_product[drug][case_id], versions[case_id], held[drug, case_id]):
            yield found


def _successors(home: Home, dataset: Dataset, drug: str) -> list[str]:
    """The product itself or, if it was removed, the watched ones that now count its drug under another name."""
    if any(product.key == drug for product in home.settings.products):
        return [drug]
    old = set(dataset.product(last_defined(home, drug), "spellings").values)
    return [each.key for each in home.settings.products if old.intersection(dataset.product(each, "spellings").values)]


class _ProductCheck:
    """Decides which of one product's new events need a notice."""

    def __init__(self, home: Home, dataset: Dataset, drug: str, cases: Collection[_CaseNews], seen: int) -> None:
        product = home.settings.product(drug)
        self.names = dataset.product(product)
        self._drug, self._source, self._own, self._seen = drug, dataset.source, dataset.source.own, seen
        self._stored_names = frozenset(self.names.values)
        self._preferred = home.vocabulary.preferred
        self._terms = notice_terms(product, home.vocabulary)
        terms = {term for case in cases for term, gravity in case.terms.items() if term and gravity}
        terms.update(*(case.reassessed for case in cases))
        found = listings(home, product, {term: [term] for term in terms})
        self._listings = {term: listedness(term, found.get(term)) for term in terms}

    def may_need_notice(self, news: _CaseNews) -> bool:
        """By the news alone, so that few cases are read. Those of a team's own source may say more."""
        if self._own and (news.follow_up or any(news.terms.values())):
            return True
        return any(self._grounds(term, gravity, self._listing(term), True) for term, gravity in news.terms.items())

    def case(
        self, notice: Notice, news: _CaseNews, versions: Sequence[Version], held: Collection[NoticedEvent]
    ) -> NoticedCase | None:
        shown, earlier = [self._shown(version) for version in versions], news.earlier_gravity
        # Versions up to here were not tonight's.
        known = (v["position"] for v, at in zip(versions, shown, strict=True) if at and max(at.values()) >= earlier)
        seen = max(self._seen, next(known, 0)) if earlier >= 0 else self._seen
        events: dict[NoticedEvent, list[Ground]] = {}
        due: list[Deadline] = []
        follow_up = True
        for place, event in _untold(news, versions, shown, seen, held):
            listing, serious = self._as_stated(event.term, versions, shown)
            grounds = self._grounds(event.term, event.gravity, listing, serious)
            if not grounds and self._own and held and event.position > max(each.position for each in held):
                grounds = ["followed up"]
            if grounds:
                events[event] = grounds
                follow_up &= deadlines.is_follow_up(self._source, versions, place, seen)
                if self._own:
                    due.append(deadlines.deadline(self._source, versions, place, listing, seen, notice.at.date()))
        if not events:
            return None
        return NoticedCase(
            id="",
            notice_id=notice.id,
            source=notice.source,
            case_id=versions[0]["case_id"],
            drug=self._drug,
            at=notice.at,
            grounds=_in_order([ground for grounds in events.values() for ground in grounds]),
            events=sorted(events, key=lambda event: (not self._is_marked(event.term), -len(events[event]))),
            marked=sorted({event.term for event in events if event.term and self._is_marked(event.term)}),
            follow_up=follow_up,
            deadline=min(due, key=lambda each: each.due, default=None),
            own=self._own,
            waiting=self._own,
        )

    def _shown(self, version: Version) -> dict[str | None, int]:
        """The version's terms with this product, each with the case's gravity."""
        if self._stored_names.isdisjoint(version[self.names.column]):
            return {}
        gravity = _FATAL if "DE" in version["outcomes"] else int(version["serious"] is not False)
        return dict.fromkeys(map(self._preferred, version["terms"]), gravity) or {None: gravity}

    def _as_stated(
        self, term: str | None, versions: Sequence[Version], shown: Sequence[Collection[str | None]]
    ) -> tuple[Listedness, bool]:
        """The event's listedness, and whether it may be what makes its case serious, by its last version."""
        last = next((v for v, terms in zip(versions[::-1], shown[::-1], strict=True) if term in terms), None)
        if not (self._own and term and last):
            return self._listing(term), True
        stated = [each for each in last["reactions"] if each["term"] and self._preferred(each["term"]) == term]
        none_serious = all(each["serious"] is False for each in last["reactions"])
        listing = listedness(term, self._listings.get(term), [each["listed"] for each in stated])
        return listing, none_serious or any(each["serious"] is not False for each in stated)

    def _listing(self, term: str | None) -> Listedness:
        return self._listings.get(term or "") or _UNKNOWN

    def _is_marked(self, term: str | None) -> bool:
        return term in self._terms.designated or term in self._terms.targeted

    def _grounds(self, term: str | None, gravity: int, listing: Listedness, serious_event: bool) -> list[Ground]:
        serious = gravity >= _SERIOUS and serious_event
        holds: dict[Ground, bool] = {
            "fatal": gravity == _FATAL,
            "designated": term in self._terms.designated,
            "targeted": term in self._terms.targeted,
            "unlisted": serious and listing.status == "not listed",
            "listedness unknown": serious and listing.status == "unknown",
        }
        return [ground for ground, it_holds in holds.items() if it_holds]


_UNKNOWN = Listedness()


def _untold(
    news: _CaseNews,
    versions: Sequence[Version],
    shown: Sequence[Mapping[str | None, int]],
    seen: int,
    held: Collection[NoticedEvent],
) -> Iterator[tuple[int, NoticedEvent]]:
    """The events that no row holds, each with the place of the version that brought it."""
    for term, gravity in news.terms.items():
        for place, reached in _steps(term, gravity, versions, shown, seen):
            event = NoticedEvent(term, reached, versions[place]["position"])
            if not any(_covers(each, event) for each in held):
                yield place, event
    for term, position in news.reassessed.items():
        if not any(each.term == term and each.position >= position for each in held):
            yield [version["position"] for version in versions].index(position), NoticedEvent(term, _SERIOUS, position)


def _steps(
    term: str | None, gravity: int, versions: Sequence[Version], shown: Sequence[Mapping[str | None, int]], seen: int
) -> Iterator[tuple[int, int]]:
    """The place and gravity of each of tonight's versions that made the event graver, up to the one that is news."""
    reached = -1
    for place, terms in enumerate(shown):
        if terms.get(term, -1) >= gravity:
            yield place, gravity
            return
        if terms.get(term, -1) > reached:
            reached = terms[term]
            if versions[place]["position"] > seen:
                yield place, reached
    # News is never dropped, even if no version is found to show it.
    yield len(versions) - 1, gravity


def _covers(held: NoticedEvent, event: NoticedEvent) -> bool:
    """A death was told with all the terms that the case then had, whatever they were called."""
    if held.gravity == _FATAL and held.position >= event.position:
        return True
    return held.term == event.term and held.gravity >= event.gravity


def _next_number(rows: Sequence[NoticedCase]) -> int:
    return max((int(row.id.rpartition("/")[2]) + 1 for row in rows), default=0)


def _joined(left: Sequence[NoticedCase], found: Sequence[NoticedCase], number: int) -> list[NoticedCase]:
    """One row for each case and product. New ones get ids in the order of their due dates."""
    rows = {(row.drug, row.case_id): row for row in left}
    for row in sorted(found, key=lambda row: (row.due or date.max, row.drug, row.case_id)):
        if old := rows.get((row.drug, row.case_id)):
            old.events, old.marked = old.events + row.events, sorted({*old.marked, *row.marked})
            old.grounds = _in_order(old.grounds + row.grounds)
            pending = [row.deadline, old.deadline if old.waiting else None]
            old.deadline, old.waiting = min(filter(None, pending), key=lambda each: each.due, default=None), row.waiting
        else:
            row.id, number = noticed_case_id(row.notice_id, row.grounds, number), number + 1
            rows[row.drug, row.case_id] = row
    return list(rows.values())


def _in_order(grounds: Collection[Ground]) -> list[Ground]:
    """The last ground is given only where there is no other."""
    return [ground for ground in GROUNDS[:-1] if ground in grounds] or ["followed up"]
