"""A search in a few sentences. It cites only what was retrieved."""

from collections import Counter
from collections.abc import Sequence

from pharos.records.literature import Article, Round

_CITED = 5


def summarise(articles: Sequence[Article], rounds: Sequence[Round]) -> str:
    if not articles:
        return "PubMed has no article that names the pair. That is a gap in the evidence, not a sign of safety."
    standing = [article for article in articles if not article.retracted]
    on_pair = [article for article in standing if article.sentence and not article.related_term]
    groups = {
        "With a sentence on the pair": on_pair,
        "On related terms only": [article for article in standing if article.related_term],
        "Retracted, and not counted": [article for article in articles if article.retracted],
    }
    lines = [f"Articles read: {len(articles)}."]
    lines += [f"{name}: {_cite(group)}." for name, group in groups.items() if group]
    if not on_pair:
        lines.append("Gap: no title or abstract names the two in one sentence.")
    elif all(article.design in ("case report", "review", "other") for article in on_pair):
        lines.append("Gap: none of them is a trial, an observational study or a meta-analysis.")
    if unread := [each for each in rounds if each.hits > each.retrieved]:
        lines.append(f"Gap: of {unread[-1].hits:,} hits, only the {unread[-1].retrieved} most relevant were read.")
    return " ".join(lines)


def _cite(articles: Sequence[Article]) -> str:
    designs = ", ".join(f"{design} {count}" for design, count in Counter(a.design for a in articles).most_common())
    more = " and others" if len(articles) > _CITED else ""
    return f"{len(articles)} ({designs}; PMID {', '.join(article.pmid for article in articles[:_CITED])}{more})"
