"""One search for a signal, or for a product's news."""

from datetime import timedelta
from typing import TYPE_CHECKING

from pharos.common.clock import is_ahead
from pharos.evidence.literature import queries
from pharos.evidence.literature.log import add_articles
from pharos.evidence.literature.pubmed import Paper, PubMed
from pharos.evidence.literature.ranking import Pair
from pharos.evidence.literature.summary import summarise
from pharos.evidence.products import ProductNames
from pharos.records.literature import Round, Search, WeeklySearch
from pharos.records.signal import Signal

if TYPE_CHECKING:
    from pharos.home import Home

_READ_A_ROUND = 40
_READ_A_WEEK = 500


class Searcher:
    """Each method fills in `search` only once all its requests have been answered."""

    def __init__(self, home: "Home") -> None:
        self._home = home
        self._pubmed = PubMed(home.settings.literature)
        self._names = ProductNames(home)

    def pair(self, search: Search, signal: Signal) -> None:
        settings, drugs = self._home.settings.literature, self._names.all(self._home.settings.product(signal.drug))
        terms, related = self._terms(signal)
        pair, papers, rounds = Pair(drugs, terms, related), dict[str, Paper](), []
        for query in list(queries.widening(drugs, terms, related))[: settings.rounds]:
            hits = self._pubmed.search(query, _READ_A_ROUND)
            retrieved = self._pubmed.papers(hits.pmids)
            papers.update((paper.article.pmid, paper) for paper in retrieved)
            rounds.append(Round(query=query, hits=hits.total, retrieved=len(retrieved)))
            articles = pair.rank(papers.values())
            if sum(bool(a.sentence) and not (a.retracted or a.related_term) for a in articles) >= settings.enough:
                break
        search.rounds, search.articles, search.summary = rounds, articles, summarise(articles, rounds)

    def news(self, search: Search) -> None:
        """Add to the log what PubMed took in since the last good search, however long ago that was."""
        now = self._home.clock()
        # NCBI's day is not ours, so the windows overlap.
        last = search.searched_at
        since = last - timedelta(days=1) if last and not is_ahead(last, now) else now - timedelta(days=7)
        query = queries.safety(self._names.all(self._home.settings.product(search.drug)))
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
        """The reaction's own terms, and the others of its group. A term that only comes with its cases is neither."""
        vocabulary = self._home.vocabulary
        counted = signal.terms if signal.level in ("term", "group") else []
        members = [term for term in map(vocabulary.preferred, counted) if not term.isdigit()]
        terms = list(dict.fromkeys([signal.reaction, *members]))
        # The smallest group is the closest in meaning.
        groups = sorted((group for group in vocabulary.groups.values() if signal.reaction in group), key=len)
        others = sorted(groups[0] if groups else (), key=lambda term: (len(term), term))
        return terms, [term for term in others if term not in terms]
