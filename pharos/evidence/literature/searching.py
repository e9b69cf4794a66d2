"""Searching PubMed for a signal, or for a product's new articles."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from pharos.common.clock import is_ahead
from pharos.common.http import FetchError
from pharos.evidence.literature.log import add_articles
from pharos.evidence.literature.pubmed import BadReply, Paper, PubMed
from pharos.evidence.literature.ranking import Ranker
from pharos.evidence.literature.summary import summarise
from pharos.evidence.products import SearchNames
from pharos.evidence.text.phrases import wordings
from pharos.evidence.text.words import WORD
from pharos.home import Home
from pharos.records.literature import Round, Search, WeeklySearch
from pharos.records.signal import Signal

_log = logging.getLogger(__name__)
_BAD_REPLIES_IN_A_ROW = 3
_READ_A_ROUND = 40
_READ_A_WEEK = 500
_MOST_NAMES = 25
_SAFETY = '("adverse effects"[sh] OR "case reports"[pt] OR adverse[tiab] OR toxicity[tiab] OR safety[tiab])'


class Searcher:
    """Runs searches. A `Search` gets its results only once all its requests have been answered."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._pubmed = PubMed(home.settings.literature)
        self._names = SearchNames(home)

    def run(self, due: Sequence[tuple[Search, Signal | None]]) -> None:
        """Search and store each, while the time lasts. One without a signal is a product's weekly search."""
        home, failures = self._home, 0
        deadline = time.monotonic() + home.settings.literature.budget_seconds
        for listed, signal in due:
            search = home.records.get(Search, listed.id) or listed
            search.tried_at = home.clock()
            try:
                self._for_signal(search, signal) if signal else self._weekly(search)
                search.status, search.cause, search.searched_at, failures = "searched", None, search.tried_at, 0
            except (BadReply, FetchError) as error:
                _log.warning("PubMed was not searched: %s.", error)
                search.mark_not_searched(str(error))
                # A bad reply may be this query's alone. A refusal or an outage has been retried already.
                failures += 1 if isinstance(error, BadReply) else _BAD_REPLIES_IN_A_ROW
            home.records.save_all([search])
            if failures >= _BAD_REPLIES_IN_A_ROW or time.monotonic() > deadline:
                return

    def _for_signal(self, search: Search, signal: Signal) -> None:
        settings, drugs = self._home.settings.literature, self._names.all(self._home.settings.product(signal.drug))
        terms, related = self._terms(signal)
        ranker, papers, rounds = Ranker(drugs, terms, related), dict[str, Paper](), []
        for query in list(widening_queries(drugs, terms, related))[: settings.rounds]:
            hits = self._pubmed.search(query, _READ_A_ROUND)
            retrieved = self._pubmed.papers(hits.pmids)
            papers.update((paper.article.pmid, paper) for paper in retrieved)
            rounds.append(Round(query=query, hits=hits.total, retrieved=len(retrieved)))
            articles = ranker.rank(papers.values())
            if sum(bool(a.sentence) and not (a.retracted or a.related_term) for a in articles) >= settings.enough:
                break
        search.rounds, search.articles, search.summary = rounds, articles, summarise(articles, rounds)

    def _weekly(self, search: Search) -> None:
        """Add to the log what PubMed took in since the last good search, however long ago that was."""
        now = self._home.clock()
        # Overlap the last search by a day, since NCBI is in another time zone.
        last = search.searched_at
        since = last - timedelta(days=1) if last and not is_ahead(last, now) else now - timedelta(days=7)
        query = f"{_drugs(self._names.all(self._home.settings.product(search.drug)))} AND {_SAFETY}"
        window = {"datetype": "edat", "mindate": f"{since:%Y/%m/%d}", "maxdate": f"{now:%Y/%m/%d}"}
        hits = self._pubmed.search(query, _READ_A_WEEK, **window)
        papers = self._pubmed.papers(hits.pmids)
        # Formats 1 and 2 kept the articles with the search.
        add_articles(self._home, search.drug, search.articles)
        new = add_articles(self._home, search.drug, (paper.article for paper in papers))
        search.articles = []
        search.weeks.append(WeeklySearch(start=since.date(), end=now.date(), hits=hits.total, retrieved=len(papers)))
        search.rounds = [Round(query=query, hits=hits.total, retrieved=len(papers))]
        search.summary = f"New articles on its safety since {since:%Y-%m-%d}: {len(new)}."
        if hits.total > len(papers):
            search.summary += f" Gap: only {len(papers)} of {hits.total:,} hits were read."

    def _terms(self, signal: Signal) -> tuple[list[str], list[str]]:
        """The signal's own terms, and the other terms of the smallest group that its reaction is in."""
        vocabulary = self._home.vocabulary
        counted = signal.terms if signal.level in ("term", "group") else []
        members = [term for term in map(vocabulary.preferred, counted) if not term.isdigit()]
        terms = list(dict.fromkeys([signal.reaction, *members]))
        # The smallest group is the closest in meaning.
        groups = sorted((group for group in vocabulary.groups.values() if signal.reaction in group), key=len)
        others = sorted(groups[0] if groups else (), key=lambda term: (len(term), term))
        return terms, [term for term in others if term not in terms]


def widening_queries(drugs: Sequence[str], terms: Sequence[str], related: Sequence[str]) -> Iterator[str]:
    """The pair as it is named; then with its synonyms; then with the other terms of its group."""
    synonyms = [wording for term in terms for wording in wordings(term)]
    steps = ((drugs[:1], terms[:1]), (drugs, synonyms), (drugs, related))
    yield from dict.fromkeys(f"{_drugs(names)} AND {_terms(reactions)}" for names, reactions in steps if reactions)


def _words(name: str) -> list[str]:
    """The name's words without punctuation, so that no name can inject query syntax."""
    return WORD.findall(name.lower().replace("^", "'"))


def _drugs(names: Iterable[str]) -> str:
    return _any(f'"{" ".join(_words(name))}"[tiab]' for name in names)


def _terms(terms: Iterable[str]) -> str:
    """A query for any of the terms as loose words, so that PubMed allows other word orders, spellings and MeSH."""
    words = ([word for word in _words(term) if word not in ("and", "or", "not", "of", "with")] for term in terms)
    return _any(f"({' AND '.join(each)})" for each in words if each)


def _any(clauses: Iterable[str]) -> str:
    return f"({' OR '.join(list(dict.fromkeys(clauses))[:_MOST_NAMES])})"
