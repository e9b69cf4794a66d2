"""An excess of cases under one name, as ANALYST hands it on."""

from dataclasses import dataclass, replace

import numpy as np

from pharos.agents.analyst.naming import LEVELS, heading, named_terms
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.excess import Window
from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.scan import Candidate, View


@dataclass(frozen=True)
class Finding:
    """An excess of cases under one name. It pages, is held back, or falls short."""

    product: str
    reaction: Reaction
    rows: Ints
    window: Window
    # The day on which the first of its cases became news.
    first_day: int
    # The conditions that it names, commonest first, and how many of its cases only a narrative puts there.
    terms: tuple[str, ...]
    from_narratives: int
    pages: bool = False
    held_back: str | None = None
    co_suspects: tuple[str, ...] = ()
    # The other names under which its cases stand out.
    related: tuple[Reaction, ...] = ()


def finding_of(view: View, candidate: Candidate) -> Finding:
    reaction, rows = heading(view, candidate), np.sort(candidate.rows)
    assert reaction
    uncoded = 0 if candidate.key.lot else len(rows) - int(view.portfolio.coded[rows][:, [candidate.key.reaction]].sum())
    first_day = int(candidate.series.day[np.isin(candidate.series.rows, rows)].min())
    return Finding(
        candidate.product.name, reaction, rows, candidate.window, first_day, named_terms(view, candidate), uncoded
    )


def joined(first: Finding, second: Finding) -> Finding:
    """Two excesses under one name, in one run, are one page."""
    return replace(
        first,
        rows=np.union1d(first.rows, second.rows),
        window=first.window._replace(
            end=max(first.window.end, second.window.end), expected=first.window.expected + second.window.expected
        ),
        first_day=min(first.first_day, second.first_day),
        terms=tuple(dict.fromkeys(first.terms + second.terms)),
        from_narratives=first.from_narratives + second.from_narratives,
        related=first.related + second.related,
    )


def one_a_story(pages: list[Finding], quiet: list[Finding]) -> list[Finding]:
    """What does not page is worth a signal only if its cases are not those of a stronger finding."""
    kept = list(pages)
    for finding in sorted(quiet, key=lambda f: (not f.held_back, LEVELS.index(f.reaction.level), f.window.p_ratio)):
        for n, other in enumerate(kept):
            same = (other.product, other.reaction) == (finding.product, finding.reaction)
            if same or (other.product == finding.product and np.isin(finding.rows, other.rows).mean() > 1 / 2):
                kept[n] = other if same else replace(other, related=(*other.related, finding.reaction))
                break
        else:
            kept.append(finding)
    return kept
