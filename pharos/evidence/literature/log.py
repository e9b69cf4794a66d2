"""The literature log: each product's new articles, and a person's decision on each."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pydantic import JsonValue

from pharos.accounts.rights import Principal, Right
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.wording import counted, product_key
from pharos.home import Home
from pharos.records.literature import Article, ArticleDecision, LoggedArticle, Relevance, Search, WeeklySearch
from pharos.records.source import Period
from pharos.review.changes import checked
from pharos.review.typed import choice

_OVERDUE_DAYS = 8


class ArticleVerdict(NamedTuple):
    relevance: Relevance
    comment: str = ""
    # How many decisions the person's copy had, so that a colleague's newer one is not replaced unseen.
    seen: int | None = None


class ArticleLog:
    """What one person can do with the log. The command, Python, the API and the page all call this."""

    def __init__(self, home: Home, who: Principal) -> None:
        self._home = home
        self._who = who

    def find(self, product: str | None = None, *, decided: bool = False) -> list[LoggedArticle]:
        """The undecided articles, oldest first. With `decided`, all articles, newest first."""
        self._who.require(Right.READ_CASES)
        where: dict[str, str | bool] = {"drug": product_key(product)} if product else {}
        found = self._home.records.scan(LoggedArticle, (), **where, **({} if decided else {"waiting": True}))
        seen = [each for each in found if self._who.sees(each.drug)]
        return sorted(seen, key=lambda each: (each.found_at, each.drug, each.pmid), reverse=decided)

    def decide(
        self, pmids: str | Sequence[str], relevance: str, comment: str = "", product: str | None = None
    ) -> list[LoggedArticle]:
        """Mark articles as relevant, holds a case or not relevant. The PSUR prints a relevant one's comment."""
        verdict, verdicts = ArticleVerdict(choice(Relevance, relevance, "decision"), comment), {}
        wanted = [str(pmid).strip() for pmid in ([pmids] if isinstance(pmids, str | int) else pmids)]
        stored = [each for each in self._home.records.scan(LoggedArticle, pmid=wanted) if self._who.sees(each.drug)]
        for pmid in wanted:
            found = [each for each in stored if each.pmid == pmid and product_key(product or each.drug) == each.drug]
            if not found:
                raise NotFound(f"The literature log has no article {pmid}{f' for {product}' if product else ''}.")
            if len(found) > 1:
                raise UsageError(
                    f"Article {pmid} was found for {', '.join(each.drug for each in found)}. Name the product."
                )
            verdicts[found[0].id] = verdict
        return self.decide_all(verdicts)

    def decide_all(self, verdicts: Mapping[str, ArticleVerdict]) -> list[LoggedArticle]:
        """Record these verdicts, which are keyed by entry id. All are checked before any is saved."""
        self._who.require(Right.DECIDE)
        records = self._home.records
        found = {each.id: each for each in records.scan(LoggedArticle, id=list(verdicts)) if self._who.sees(each.drug)}
        for id, verdict in verdicts.items():
            if id not in found:
                raise NotFound(f"The literature log has no entry {id} among your products.")
            self._record(verdict, found[id])
        for lost in records.save_all(list(found.values())):
            found[lost.id] = records.update(LoggedArticle, lost.id, partial(self._record, verdicts[lost.id]))
        self._home.audit.settle(list(found.values()))
        return [found[id] for id in verdicts]

    def problems(self) -> list[str]:
        """Why an empty log may not mean that nothing was published."""
        if not self._home.settings.literature.email:
            return ["PubMed is not being searched. To begin, set `email` under [literature] in pharos.toml."]
        searches, found = {each.drug: each for each in self._home.records.scan(Search, scope="product")}, []
        for drug in filter(self._who.sees, (product.key for product in self._home.settings.products)):
            search = searches.get(drug)
            if not search or search.status != "searched":
                found.append(f"{drug}: {search.summary if search else 'Not searched yet.'}")
            elif (days := (self._home.clock() - (search.searched_at or self._home.clock())).days) > _OVERDUE_DAYS:
                found.append(f"{drug}: The last search was {days} days ago.")
            elif search.weeks and (last := search.weeks[-1]).hits > last.retrieved:
                found.append(
                    f"{drug}: Only {last.retrieved:,} of the last search's {counted(last.hits, 'article')} are here."
                )
        return found

    def _record(self, verdict: ArticleVerdict, entry: LoggedArticle) -> None:
        comment, last = checked(verdict.comment), entry.decision
        if last and (last.relevance, last.comment) == (verdict.relevance, comment):
            return
        if last and verdict.seen not in (None, len(entry.decisions)):
            raise Conflict(f"{last.actor} has meanwhile marked article {entry.pmid} as “{last.relevance}”.")
        at, actor = self._home.clock(), self._who.name
        entry.decisions.append(ArticleDecision(at=at, actor=actor, relevance=verdict.relevance, comment=comment))
        new: JsonValue = {"drug": entry.drug, "pmid": entry.pmid, "relevance": verdict.relevance}
        old: JsonValue = {"relevance": last.relevance} if last else None
        entry.pending_audit.append(self._home.audit.event(actor, "article decided", entry.id, old=old, new=new))


def add_articles(home: Home, drug: str, articles: Iterable[Article]) -> list[Article]:
    """Add the articles to the product's log, and return those that were new."""
    new = {article.pmid: article for article in articles}
    for entry in home.records.scan(LoggedArticle, drug=drug, pmid=list(new)):
        new.pop(entry.pmid, None)
    entries = [
        LoggedArticle(
            id=_new_id(drug, pmid), drug=drug, pmid=pmid, found_at=each.found_at or home.clock(), article=each
        )
        for pmid, each in new.items()
    ]
    home.records.save_all(entries)
    return list(new.values())


@dataclass(frozen=True)
class Screened:
    """A product's log for one interval, as a PSUR gives it."""

    searches: list[WeeklySearch]
    entries: list[LoggedArticle]

    @property
    def relevant(self) -> list[LoggedArticle]:
        return [each for each in self.entries if each.decision and each.decision.relevance != Relevance.NOT_RELEVANT]


def screened(home: Home, drug: str, period: Period) -> Screened:
    """The product's searches and articles in this interval. An article counts by when it was found, not decided."""
    weeks = [week for search in home.records.scan(Search, scope="product", drug=drug) for week in search.weeks]
    found = sorted(home.records.scan(LoggedArticle, drug=drug), key=lambda each: (each.found_at, each.pmid))
    return Screened(
        [week for week in weeks if period.start <= week.end <= period.end],
        [each for each in found if period.start <= each.found_at.date() <= period.end],
    )


def _new_id(drug: str, pmid: str) -> str:
    return "A-" + hashlib.sha256(f"{drug}\n{pmid}".encode()).hexdigest()[:12].upper()
