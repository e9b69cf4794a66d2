"""What pages: cases beyond chance that nothing explains, and that no page has told of."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pharos.agents.analyst.bystanders import suspicion
from pharos.agents.analyst.explained_rows import EXPLANATIONS, all_rows, explain
from pharos.agents.analyst.facts import FactsByRow
from pharos.agents.analyst.findings import Finding, finding_of, joined, one_a_story
from pharos.agents.analyst.naming import best_name, heading, named_terms
from pharos.agents.sentinel.portfolio import FATAL
from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.scan import Candidate, View
from pharos.agents.sentinel.told import Paged, PagedCases
from pharos.records.evidence import Listedness

Label = Callable[[str, Sequence[str]], Listedness | None]
"""Whether a product's label lists all of these terms."""


def judge(
    view: View, candidates: Sequence[Candidate], paged: Paged, facts: Mapping[str, FactsByRow], label: Label
) -> list[Finding]:
    """One finding for each story. The strongest takes its cases, and the others are tested again without them."""
    pending, quiet = [], []
    for candidate in candidates:
        if not heading(view, candidate):
            continue
        tested, why = _unexplained(view, candidate, facts[candidate.product.name], label)
        if tested.passes and not why:
            pending.append(tested)
        else:
            quiet.append(replace(finding_of(view, tested), held_back=why))
    pages: dict[tuple[str, Reaction], Finding] = {}
    while pending:
        first = min(pending, key=lambda each: (each.window.p_ratio, each.product.name))
        lead = best_name(view, first, pending)
        blame = suspicion(view, lead)
        if len(blame.elsewhere):
            rest = lead.again(lead.series.without(blame.elsewhere))
            pending = [each for each in (*pending, rest) if each and each is not lead and each.passes]
            continue
        page = replace(finding_of(view, lead), pages=True, co_suspects=blame.co_suspects)
        paged = paged.plus([PagedCases(page.rows, view.portfolio.gravity[page.rows], view.is_final(page.reaction))])
        again = [_unpaged(view, each, paged) for each in pending]
        absorbed = [each for each, still in zip(pending, again, strict=True) if not (still and still.passes)]
        pending = [each for each in again if each and each.passes]
        for each in _shared(view, page, [finding_of(view, each) for each in absorbed]):
            earlier = pages.get((each.product, each.reaction))
            pages[each.product, each.reaction] = joined(earlier, each) if earlier else each
    return one_a_story(list(pages.values()), quiet)


def _unexplained(view: View, candidate: Candidate, facts: FactsByRow, label: Label) -> tuple[Candidate, str | None]:
    """The candidate without the cases that something explains, and why it does not page though beyond chance."""
    terms = view.portfolio.reactions.stored_terms[candidate.key.reaction]
    explained = explain(view.portfolio, np.sort(candidate.rows), terms, facts)
    tested = candidate.again(candidate.series.without(all_rows(explained))) if explained else candidate
    if not (tested and tested.passes):
        causes = " and ".join(EXPLANATIONS[name].cases for name in explained)
        return (candidate, f"The excess disappears without {causes}.") if candidate.passes else (candidate, None)
    return tested, _why_held_back(view, tested, label)


def _why_held_back(view: View, candidate: Candidate, label: Label) -> str | None:
    reaction, rows = heading(view, candidate), candidate.rows
    assert reaction
    gravity = view.portfolio.gravity[rows]
    if candidate.key.part == "fatal" or reaction.level in ("deaths", "lot"):
        return None
    if view.portfolio.reactions.vocabulary.is_non_medical(reaction.name):
        return "It is not a medical event."
    listing = label(candidate.product.name, named_terms(view, candidate))
    if not listing or listing.status != "listed" or ((gravity == FATAL).any() and not listing.fatal):
        return None
    # A product's labelled reactions outrun its peers'; that is what the label foretold.
    sharp = candidate.window.basis == "history" and len(rows) >= view.settings.listed_ratio * candidate.window.expected
    return None if sharp else "It is on the label, and neither rising sharply nor graver than the label says."


def _unpaged(view: View, candidate: Candidate, paged: Paged) -> Candidate | None:
    series = candidate.series
    used = paged.used(series.rows, view.portfolio.gravity, view.graver(candidate.key.reaction))
    return candidate if (used == series.paged).all() else candidate.again(replace(series, paged=used))


def _shared(view: View, page: Finding, absorbed: Sequence[Finding]) -> Iterator[Finding]:
    """The page once for each product that it names."""
    products = (page.product, *page.co_suspects)
    for product in products:
        rows = np.intersect1d(page.rows, view.products[product].rows)
        related = (each.reaction for each in absorbed if each.product == product and each.reaction != page.reaction)
        others = tuple(name for name in products if name != product)
        yield replace(page, product=product, rows=rows, co_suspects=others, related=tuple(dict.fromkeys(related)))
