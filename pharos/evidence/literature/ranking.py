"""Ranking articles, and picking from each the sentence about the pair. Interpreting it is left to the reader."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pharos.evidence.literature.pubmed import Paper
from pharos.evidence.text.phrases import Phrases, wordings
from pharos.evidence.text.words import cues, excerpt, sentences
from pharos.records.literature import Article, ArticleDesign

_ASKS = cues(r"whether|aim(?:s|ed)?|objectives?|to (?:assess|evaluate|determine|investigate|examine)|unclear|unknown")
# Guesses.
_WEIGHTS: dict[ArticleDesign, int] = {
    "meta-analysis": 3,
    "trial": 2,
    "observational study": 2,
    "case report": 2,
    "review": 1,
}


class PairSentence(NamedTuple):
    """A sentence that names the drug and a term."""

    exact: bool
    # The sentence is a statement, and not a question or a study's aim.
    states: bool
    closeness: float
    sentence: str
    term: str


class Ranker:
    """Ranks articles, given a drug's names, the terms that mean the reaction, and other terms of its group."""

    def __init__(self, drugs: Iterable[str], terms: Sequence[str], related: Iterable[str] = ()) -> None:
        self._drugs = Phrases((name, name) for name in drugs)
        self._exact = set(terms)
        self._terms = Phrases((wording, term) for term in (*terms, *related) for wording in wordings(term))

    def rank(self, papers: Iterable[Paper]) -> list[Article]:
        """The articles, best first, then those with no sentence on the pair, and retracted ones last."""
        ranked = []
        for article, abstract in papers:
            in_title = self.mentions(article.title)
            found = in_title + [m for part in abstract for _, text in sentences(part) for m in self.mentions(text)]
            order: tuple[float, ...] = ()
            if found:
                # Prefer the last mention: an abstract opens with a suspicion, and ends with its conclusion.
                best = max(reversed(found), key=lambda mention: (mention.exact, mention.states))
                weight = 2 * bool(in_title) + _WEIGHTS.get(article.design, 0)
                order = (best.exact, best.states, weight, max(found).closeness)
                quoted = {"sentence": best.sentence, "related_term": None if best.exact else best.term}
                article = article.model_copy(update=quoted)
            ranked.append(((not article.retracted, order, article.year or 0), article))
        return [article for _, article in sorted(ranked, key=lambda each: each[0], reverse=True)]

    def mentions(self, sentence: str) -> list[PairSentence]:
        drugs = self._drugs.longest(sentence)
        found = []
        for term in self._terms.longest(sentence) if drugs else ():
            states = not (sentence.endswith("?") or _ASKS.search(sentence))
            closeness = 1 / (1 + min(abs(drug.start - term.start) for drug in drugs))
            shown = excerpt(sentence, term.start, term.end, 300)
            found.append(PairSentence(not self._exact.isdisjoint(term.names), states, closeness, shown, term.names[0]))
        return found
