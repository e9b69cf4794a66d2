"""Has anyone published it? Off until [literature] has an email, since a search names a product and a reaction."""

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from pharos.common.clock import is_ahead
from pharos.common.errors import Busy, UsageError, cause
from pharos.evidence.literature.summary import summarise
from pharos.records.literature import LoggedArticle, Search, Visit
from pharos.records.review import State
from pharos.records.signal import Signal

if TYPE_CHECKING:
    from pharos.home import Home

_log = logging.getLogger(__name__)
_WEEK = timedelta(days=7)
_BETWEEN_VISITS = timedelta(hours=1)
_BAD_REPLIES_IN_A_ROW = 3
_OFF = "the literature search is not set up ([literature] email)"
_WAITING = "its turn has not come yet"


def for_signal(home: "Home", signal: Signal) -> Search:
    """What to show. It makes no request; `status` and `summary` say when there has been no search."""
    search = home.records.get(Search, signal.id) or _new(signal)
    if search.status == "searched":
        search.summary = summarise(search.articles, search.rounds)
    return search if search.tried_at else _not_searched(search, _WAITING if home.settings.literature.email else _OFF)


def news(home: "Home", since: datetime) -> list[Search]:
    """For the digest: each product with undecided articles found after `since`, or whose search is failing."""
    searches = list(home.records.scan(Search, scope="product")) if home.settings.literature.email else []
    logged = list(home.records.scan(LoggedArticle, waiting=True)) if searches else []
    for search in searches:
        found = [each.article for each in logged if each.drug == search.drug and each.found_at > since]
        search.articles = sorted(found, key=lambda article: (article.retracted, article.design != "case report"))
    watched = {product.key for product in home.settings.products}
    return [s for s in searches if s.drug in watched and (s.articles or s.status == "not searched")]


def review(home: "Home", signals: Iterable[Signal]) -> None:
    """Search for those of these signals that are open and due, while the time lasts. It never raises."""
    if home.settings.literature.email:
        _guarded(home, signals, products=False)


def catch_up(home: "Home") -> None:
    """For `tick`: each product's weekly search, then the signals that are still due. It never raises."""
    if home.settings.literature.email:
        _guarded(home, home.records.scan(Signal, state=[s for s in State if not s.ended]), products=True)


def search_now(home: "Home", signal: Signal) -> Search:
    if not home.settings.literature.email:
        raise UsageError(f"Nothing was sent: {_OFF}.")
    with _alone(home):
        _work(home, [(_new(signal), signal)])
    return for_signal(home, signal)


def _alone(home: "Home") -> AbstractContextManager[None]:
    """One searcher at a time keeps a team within NCBI's rate."""
    return home.lease("literature", "literature search")


def _guarded(home: "Home", signals: Iterable[Signal], products: bool) -> None:
    try:
        if products and not _visit_due(home):
            return
        if due := [*(_products_due(home) if products else ()), *_signals_due(home, signals)]:
            with _alone(home):
                _work(home, due)
    except Busy:
        return
    except Exception as error:
        # The literature adds to a signal. No fault in it may cost a run its pages.
        _log.warning("The literature search stopped. %s", cause(error))


def _visit_due(home: "Home") -> bool:
    now, last = home.clock(), home.records.get(Visit, "last")
    if last and now - last.at < _BETWEEN_VISITS and not is_ahead(last.at, now):
        return False
    visit = last or Visit(id="last", at=now)
    visit.at = now
    return not home.records.save_all([visit])


def _products_due(home: "Home") -> list[tuple[Search, None]]:
    stored = {search.drug: search for search in home.records.scan(Search, scope="product")}
    names = [product.key for product in home.settings.products]
    searches = [stored.get(name) or Search(id=f"product/{name}", scope="product", drug=name) for name in names]
    return [(search, None) for search in searches if _due(home, search, _WEEK)]


def _signals_due(home: "Home", signals: Iterable[Signal]) -> list[tuple[Search, Signal]]:
    """Those never tried come first, so that a search that keeps failing starves no other; then by priority."""
    stored = {search.id: search for search in home.records.scan(Search, omit=["articles"], scope="signal")}
    age = timedelta(days=home.settings.literature.refresh_days)
    pairs = [(stored.get(signal.id) or _new(signal), signal) for signal in signals if not signal.state.ended]
    due = [(search, signal) for search, signal in pairs if _due(home, search, age)]
    return sorted(due, key=lambda each: (each[0].tried_at is not None, not each[1].paged, -each[1].priority))


def _due(home: "Home", search: Search, age: timedelta) -> bool:
    now, last = home.clock(), search.searched_at
    return search.status == "not searched" or not last or now - last >= age or is_ahead(last, now)


def _work(home: "Home", due: Sequence[tuple[Search, Signal | None]]) -> None:
    from pharos.common.http import FetchError
    from pharos.evidence.literature.pubmed import BadReply
    from pharos.evidence.literature.searching import Searcher

    searcher, deadline, failures = Searcher(home), time.monotonic() + home.settings.literature.budget_seconds, 0
    for search, signal in due:
        search = home.records.get(Search, search.id) or search
        search.tried_at = home.clock()
        try:
            searcher.pair(search, signal) if signal else searcher.news(search)
            search.status, search.cause, search.searched_at, failures = "searched", None, search.tried_at, 0
        except (BadReply, FetchError) as error:
            _log.warning("PubMed was not searched: %s.", error)
            _not_searched(search, str(error))
            # A bad reply may be this query's alone. A refusal or an outage has been retried already.
            failures += 1 if isinstance(error, BadReply) else _BAD_REPLIES_IN_A_ROW
        home.records.save_all([search])
        if failures >= _BAD_REPLIES_IN_A_ROW or time.monotonic() > deadline:
            return


def _new(signal: Signal) -> Search:
    return Search(id=signal.id, scope="signal", drug=signal.drug)


def _not_searched(search: Search, why: str) -> Search:
    search.status, search.cause, search.summary = "not searched", why, f"Not searched: {why}."
    if search.searched_at:
        search.summary += f" The last search that succeeded was on {search.searched_at:%Y-%m-%d}."
    return search
