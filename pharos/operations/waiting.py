"""What waits for one person: signals, notices, actions, cases to read again, reviews, articles and documents."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal
from urllib.parse import urlencode

from pharos.accounts.rights import Principal, Right, Role
from pharos.accounts.users import Staff, find_account, principal_of
from pharos.agents.analyst.weighing import current
from pharos.common.wording import counted, one_line, some
from pharos.documents.waiting import waiting_for as waiting_reports
from pharos.evidence.literature.log import ArticleLog
from pharos.home import Home
from pharos.records.case_review import CaseReview
from pharos.records.notice import GROUND_WORDS, grounds_in_words
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.review import notices, queue
from pharos.review.actions import open_actions
from pharos.review.case_states import case_extracts
from pharos.review.periodic.schedule import standings
from pharos.review.series import reviewed_series

TaskKind = Literal[
    "emerging issue", "page", "notice", "action", "signal", "cases", "periodic review", "articles", "document"
]


@dataclass(frozen=True)
class Task:
    kind: TaskKind
    # The id of a signal, review or report; the product's name for a review that is not started.
    subject: str
    title: str
    # It may quote a person, and so is patient-level.
    note: str
    # Its page in the console.
    path: str
    due: date | None = None


def person_named(home: Home, name: str) -> Principal:
    """The person with their account's rights. Someone without an account is at the command line, with all rights."""
    account = find_account(home, name)
    return principal_of(account) if account else Principal(name, Role.ADMIN)


def waiting_for(home: Home, who: Principal) -> list[Task]:
    """This person's tasks: emerging issues first, then unanswered pages, then the rest by due date."""
    if not who.may(Right.DECIDE):
        return []
    staff = Staff(home)
    tasks = [*_actions(home, who, staff), *_signals(home, who, staff), *_noticed_cases(home, who), *_notices(home, who)]
    tasks += [*_periodic_reviews(home, who), *_articles(home, who)]
    tasks += [
        Task("document", each.report.id, each.report.caption, each.note, f"/reports/{each.report.id}")
        for each in waiting_reports(home, who)
    ]
    return sorted(tasks, key=lambda task: (task.kind != "emerging issue", task.kind != "page", task.due or date.max))


def _is_own(who: Principal, owner: str | None) -> bool:
    return (owner or "").lower() == who.name.lower()


def _left_by(staff: Staff, owner: str | None, drug: str) -> str:
    """A note that the owner was disabled or lost the product, or else empty. Such work waits for everyone."""
    return f"{owner} can no longer work on it. " if owner and not staff.can_work(owner, drug) else ""


def _actions(home: Home, who: Principal, staff: Staff) -> Iterator[Task]:
    """The person's open actions. An emerging issue is listed for all who see its product, in case its owner is away."""
    for signal, action in open_actions(home.records):
        path = f"/signals/{signal.id}#actions"
        if not who.sees(signal.drug):
            continue
        if signal.emerging_issue_of(action):
            note = f"{action.owner} is to notify the authorities."
            yield Task("emerging issue", signal.id, signal.name, note, path, action.due)
        elif (left := _left_by(staff, action.owner, signal.drug)) or _is_own(who, action.owner):
            yield Task(
                "action", signal.id, signal.name, f"{left}{action.number}. {one_line(action.text)}", path, action.due
            )


def _signals(home: Home, who: Principal, staff: Staff) -> Iterator[Task]:
    owned = []
    for signal in queue.signals(home, reasons=False):
        own, path = _is_own(who, signal.owner), f"/signals/{signal.id}"
        if not who.sees(signal.drug):
            continue
        left = _left_by(staff, signal.owner, signal.drug)
        if signal.unanswered_since and (own or left or not signal.owner):
            note = f"Paged on {signal.unanswered_since:%Y-%m-%d}, and not yet answered."
            yield Task("page", signal.id, signal.name, note, path, signal.due)
        elif left and not signal.state.ended:
            yield Task("signal", signal.id, signal.name, f"{left}It needs a new owner.", path, signal.due)
        elif own and not signal.state.ended:
            yield Task("signal", signal.id, signal.name, f"It is yours, and {signal.state}.", path, signal.due)
        elif (own or left) and signal.state is State.CLOSED and signal.validated and not signal.outcome:
            yield Task("signal", signal.id, signal.name, "It was validated, and closed without an outcome.", path)
        if own and not signal.state.ended:
            owned.append(signal.id)
    yield from _read_again(home, who, owned)


def _read_again(home: Home, who: Principal, owned: Collection[str]) -> Iterator[Task]:
    """Judged cases that have changed since. They wait for whoever judged them, and for the signal's owner."""
    reviews = home.records.scan(CaseReview)
    own = [each for each in reviews if each.signal_id in owned or _is_own(who, each.judgements[-1].actor)]
    extracts = case_extracts(home, {(each.source, each.case_id) for each in own})
    resent = {
        each.signal_id
        for each in own
        if each.judgements[-1].is_duplicate or extracts.get((each.source, each.case_id)) != each.judgements[-1].extract
    }
    for signal in (current(home, s) for s in home.records.scan(Signal, id=sorted(resent)) if who.sees(s.drug)):
        judges = [
            each.judgement.actor for each in reviewed_series(home, signal).members if each.judgement and each.read_again
        ]
        if again := sum(signal.id in owned or _is_own(who, judge) for judge in judges):
            note = f"{counted(again, 'case')} to read again, after a follow-up or the withdrawal of a duplicate."
            yield Task("cases", signal.id, signal.name, note, f"/signals/{signal.id}/cases?status=read+again")


def _noticed_cases(home: Home, who: Principal) -> Iterator[Task]:
    """One task for each of the team's own cases, by its earliest due date."""
    first = {(each.case.source, each.case.case_id): each.case for each in notices.worklist(home, who.sees)[::-1]}
    live = case_extracts(home, first)
    for (source, case_id), case in reversed(first.items()):
        why = "; ".join(GROUND_WORDS[ground] for ground in case.grounds)
        note = f"{some(case.terms, 3) or 'No term'}: {why}.{' By follow-up.' * case.follow_up}"
        own_page = f"/case?{urlencode({'source': source, 'id': case_id})}#noticed"
        path = own_page if (source, case_id) in live else "/notices/waiting"
        yield Task("notice", case.notice_id, f"Case {case_id} of {case.drug}", note, path, case.due)


def _notices(home: Home, who: Principal) -> Iterator[Task]:
    """One task for each unread notice of a public source."""
    for notice in notices.overviews(home, who.sees, waiting=True):
        if notice.unread:
            title = f"{counted(notice.cases, 'case')} of {some([tally.drug for tally in notice.products], 3)}"
            note = f"Noticed in {notice.source} on {notice.at:%Y-%m-%d}: {grounds_in_words(notice.grounds)}."
            yield Task("notice", notice.id, title, note, f"/notices/{notice.id}")


def _periodic_reviews(home: Home, who: Principal) -> Iterator[Task]:
    for standing in standings(home):
        review, note = standing.open, ""
        if review and review.answered < review.pairs:
            note = f"{review.answered:,} of {counted(review.pairs, 'pair')} answered."
        elif review and who.may(Right.SIGN_OFF):
            note = "It is ready to be signed off."
        elif not review and standing.is_due(home.clock().date()):
            note = "It is due, and not started."
        if note and who.sees(standing.drug):
            subject = review.id if review else standing.drug
            yield Task("periodic review", subject, standing.drug, note, standing.path, standing.due)


def _articles(home: Home, who: Principal) -> Iterator[Task]:
    for drug, number in Counter(entry.drug for entry in ArticleLog(home, who).find()).items():
        note = f"{counted(number, 'new article')} to decide on."
        yield Task("articles", drug, drug, note, f"/articles?{urlencode({'product': drug})}")
