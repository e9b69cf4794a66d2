"""Which PubMed searches are due, and their results.

Nothing is searched until [literature] has an email, since a search names a product and a reaction.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from pharos.common.clock import is_ahead
from pharos.common.errors import Busy, UsageError, cause
from pharos.evidence.literature.summary import summarise
from pharos.home import Home
from pharos.records.literature import LoggedArticle, Search, Visit
from pharos.records.review import State
from pharos.records.signal import Signal

_log = logging.getLogger(__name__)
_WEEK = timedelta(days=7)
_BETWEEN_VISITS = timedelta(hours=1)
_OFF = "the literature search is not set up ([literature] email)"
_WAITING = "it is waiting in the queue of searches"


def for_signal(home: Home, signal: Signal) -> Search:
    """The signal's stored search, without making a request. If there was none, `status` and `summary` say so."""
    search = home.records.get(Search, signal.id) or _new(signal)
    if search.status == "searched":
        search.summary = summarise(search.articles, search.rounds)
    if not search.tried_at:
        search.mark_not_searched(_WAITING if home.settings.literature.email else _OFF)
    return search


def news(home: Home, since: datetime) -> list[Search]:
    """For the digest: each product with undecided articles found after `since`, or whose search is failing."""
    searches = list(home.records.scan(Search, scope="product")) if home.settings.literature.email else []
    logged = list(home.records.scan(LoggedArticle, waiting=True)) if searches else []
    for search in searches:
        found = [each.article for each in logged if each.drug == search.drug and each.found_at > since]
        search.articles = sorted(found, key=lambda article: (article.retracted, article.design != "case report"))
    watched = {product.key for product in home.settings.products}
    return [s for s in searches if s.drug in watched and (s.articles or s.status == "not searched")]


def review(home: Home, signals: Iterable[Signal]) -> None:
    """Search for those of these signals that are open and due, while the time lasts. It never raises."""
    if home.settings.literature.email:
        _search_due(home, signals, products=False)


def catch_up(home: Home) -> None:
    """For `tick`: each product's weekly search, then the signals that are still due. It never raises."""
    if home.settings.literature.email:
        _search_due(home, home.records.scan(Signal, state=[s for s in State if not s.ended]), products=True)


def search_now(home: Home, signal: Signal) -> Search:
    if not home.settings.literature.email:
        raise UsageError(f"Nothing was sent: {_OFF}.")
    with _lease(home):
        _search(home, [(_new(signal), signal)])
    return for_signal(home, signal)


def _lease(home: Home) -> AbstractContextManager[None]:
    """One searcher at a time keeps a team within NCBI's rate."""
    return home.lease("literature", "literature search")


def _search_due(home: Home, signals: Iterable[Signal], products: bool) -> None:
    try:
        if products and not _visit_due(home):
            return
        if due := [*(_products_due(home) if products else ()), *_signals_due(home, signals)]:
            with _lease(home):
                _search(home, due)
    except Busy:
        return
    except Exception as error:
        # A fault here must not stop the run or the tick that called.
        _log.warning("The literature search stopped. %s", cause(error))


def _visit_due(home: Home) -> bool:
    now, last = home.clock(), home.records.get(Visit, "last")
    if last and now - last.at < _BETWEEN_VISITS and not is_ahead(last.at, now):
        return False
    visit = last or Visit(id="last", at=now)
    visit.at = now
    return not home.records.save_all([visit])


def _products_due(home: Home) -> list[tuple[Search, None]]:
    stored = {search.drug: search for search in home.records.scan(Search, scope="product")}
    names = [product.key for product in home.settings.products]
    searches = [stored.get(name) or Search(id=f"product/{name}", scope="product", drug=name) for name in names]
    return [(search, None) for search in searches if _due(home, search, _WEEK)]


def _signals_due(home: Home, signals: Iterable[Signal]) -> list[tuple[Search, Signal]]:
    """The open signals that are due a search: untried ones first, so that failures block nothing, then by priority."""
    stored = {search.id: search for search in home.records.scan(Search, omit=["articles"], scope="signal")}
    age = timedelta(days=home.settings.literature.refresh_days)
    pairs = [(stored.get(signal.id) or _new(signal), signal) for signal in signals if not signal.state.ended]
    due = [(search, signal) for search, signal in pairs if _due(home, search, age)]
    return sorted(due, key=lambda each: (each[0].tried_at is not None, not each[1].paged, -each[1].priority))


def _due(home: Home, search: Search, age: timedelta) -> bool:
    now, last = home.clock(), search.searched_at
    return search.status == "not searched" or not last or now - last >= age or is_ahead(last, now)


def _search(home: Home, due: Sequence[tuple[Search, Signal | None]]) -> None:
    # `tick` starts every few minutes, seldom has a search due, and would take twice as long with this import.
    from pharos.evidence.literature.searching import Searcher

    Searcher(home).run(due)


def _new(signal: Signal) -> Search:
    return Search(id=signal.id, scope="signal", drug=signal.drug)
