"""What pages: cases beyond chance that nothing explains, and that no page has told of."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pharos.agents.analyst.bystanders import suspicion
from pharos.agents.analyst.explanations import EXPLANATIONS, all_rows, explain
from pharos.agents.analyst.facts import FactsByRow
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.excess import Window
from pharos.agents.sentinel.portfolio import FATAL
from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.scan import Candidate, View
from pharos.agents.sentinel.told import Paged, PagedCases
from pharos.common.wording import commonest
from pharos.records.evidence import Listedness

Label = Callable[[str, Sequence[str]], Listedness | None]
"""Whether a product's label lists all of these terms."""

# A name fits a story if it holds this much of the story's cases.
_MOST = 2 / 3
_LEVELS = ("term", "group", "lot", "deaths")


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


def judge(
    view: View, candidates: Sequence[Candidate], paged: Paged, facts: Mapping[str, FactsByRow], label: Label
) -> list[Finding]:
    """One finding for each story. The strongest takes its cases, and the others are tested again without them."""
    pending, quiet = [], []
    for candidate in candidates:
        if not _heading(view, candidate):
            continue
        tested, why = _unexplained(view, candidate, facts[candidate.product.name], label)
        if _passes(tested) and not why:
            pending.append(tested)
        else:
            quiet.append(replace(_finding(view, tested), held_back=why))
    pages: dict[tuple[str, Reaction], Finding] = {}
    while pending:
        first = min(pending, key=lambda each: (each.window.p_ratio, each.product.name))
        lead = _best_name(view, first, pending)
        blame = suspicion(view, lead)
        if len(blame.elsewhere):
            rest = lead.again(lead.series.without(blame.elsewhere))
            pending = [each for each in (*pending, rest) if each and each is not lead and _passes(each)]
            continue
        page = replace(_finding(view, lead), pages=True, co_suspects=blame.co_suspects)
        paged = paged.plus([PagedCases(page.rows, view.portfolio.gravity[page.rows], view.is_final(page.reaction))])
        again = [_unpaged(view, each, paged) for each in pending]
        absorbed = [each for each, still in zip(pending, again, strict=True) if not (still and _passes(still))]
        pending = [each for each in again if each and _passes(each)]
        for each in _shared(view, page, [_finding(view, each) for each in absorbed]):
            earlier = pages.get((each.product, each.reaction))
            pages[each.product, each.reaction] = _joined(earlier, each) if earlier else each
    return one_a_story(list(pages.values()), quiet)


def _joined(first: Finding, second: Finding) -> Finding:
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


def _passes(candidate: Candidate) -> bool:
    return candidate.window.p_ratio <= 1


def _unexplained(view: View, candidate: Candidate, facts: FactsByRow, label: Label) -> tuple[Candidate, str | None]:
    """The candidate without the cases that something explains, and why it does not page though beyond chance."""
    terms = view.portfolio.reactions.stored_terms[candidate.key.reaction]
    explained = explain(view.portfolio, np.sort(candidate.rows), terms, facts)
    tested = candidate.again(candidate.series.without(all_rows(explained))) if explained else candidate
    if not (tested and _passes(tested)):
        causes = " and ".join(EXPLANATIONS[name].cases for name in explained)
        return (candidate, f"The excess disappears without {causes}.") if _passes(candidate) else (candidate, None)
    return tested, _why_held_back(view, tested, label)


def _why_held_back(view: View, candidate: Candidate, label: Label) -> str | None:
    reaction, rows = _heading(view, candidate), candidate.rows
    assert reaction
    gravity = view.portfolio.gravity[rows]
    if candidate.key.part == "fatal" or reaction.level in ("deaths", "lot"):
        return None
    if view.portfolio.reactions.vocabulary.is_non_medical(reaction.name):
        return "It is not a medical event."
    listing = label(candidate.product.name, _terms(view, candidate))
    if not listing or listing.status != "listed" or ((gravity == FATAL).any() and not listing.fatal):
        return None
    # A product's labelled reactions outrun its peers'; that is what the label foretold.
    sharp = candidate.window.basis == "history" and len(rows) >= view.settings.listed_ratio * candidate.window.expected
    return None if sharp else "It is on the label, and neither rising sharply nor graver than the label says."


def _heading(view: View, candidate: Candidate) -> Reaction | None:
    """A test or a procedure heads no page. One that is a sign of a grave condition goes under that condition."""
    reactions, key = view.portfolio.reactions, candidate.key
    if key.lot:
        return Reaction("lot", f"LOT {key.lot}")
    reaction, vocabulary = reactions.all[key.reaction], reactions.vocabulary
    if reaction.level != "term" or vocabulary.is_non_medical(reaction.name) or vocabulary.is_condition(reaction.name):
        return reaction
    groups = [name for name, terms in vocabulary.groups.items() if name in vocabulary.grave and reaction.name in terms]
    narrowest = min(groups, key=lambda name: (name in vocabulary.builtin, len(vocabulary.groups[name])), default=None)
    return Reaction("group", narrowest) if narrowest else None


def _best_name(view: View, first: Candidate, pending: Sequence[Candidate]) -> Candidate:
    """The gravest and then the narrowest that holds most of the story, and leaves nothing that would page by itself."""
    rows, vocabulary = first.rows, view.portfolio.reactions.vocabulary

    def fits(other: Candidate) -> bool:
        if other.product is not first.product or np.isin(rows, other.rows).mean() < _MOST:
            return False
        rest = first.again(first.series.without(other.rows))
        return not (rest and _passes(rest))

    def merit(other: Candidate) -> tuple[object, ...]:
        reaction = _heading(view, other)
        assert reaction
        mild = reaction.level in _LEVELS[:2] and not view.is_final(reaction)
        return (
            reaction.level in _LEVELS[2:],
            mild or vocabulary.is_non_medical(reaction.name),
            _LEVELS.index(reaction.level),
            reaction.level == "group" and reaction.name in vocabulary.builtin,
            -int(np.isin(rows, other.rows).sum()),
            other.key.part == "fatal",
            reaction.name not in vocabulary.designated,
            reaction.name not in vocabulary.grave,
            other.window.p_ratio,
        )

    return min((other for other in pending if other is first or fits(other)), key=merit)


def _unpaged(view: View, candidate: Candidate, paged: Paged) -> Candidate | None:
    series = candidate.series
    used = paged.used(series.rows, view.portfolio.gravity, view.graver(candidate.key.reaction))
    return candidate if (used == series.paged).all() else candidate.again(replace(series, paged=used))


def _finding(view: View, candidate: Candidate) -> Finding:
    reaction, rows = _heading(view, candidate), np.sort(candidate.rows)
    assert reaction
    uncoded = 0 if candidate.key.lot else len(rows) - int(view.portfolio.coded[rows][:, [candidate.key.reaction]].sum())
    first_day = int(candidate.series.day[np.isin(candidate.series.rows, rows)].min())
    return Finding(
        candidate.product.name, reaction, rows, candidate.window, first_day, _terms(view, candidate), uncoded
    )


def _terms(view: View, candidate: Candidate) -> tuple[str, ...]:
    """A group's terms that the cases have. A series without a reaction names the conditions that most of them share."""
    reactions, number, rows = view.portfolio.reactions, candidate.key.reaction, candidate.rows
    if number < reactions.first_group:
        return (reactions.all[number].name,)
    found = view.reported(rows).indices
    if number != reactions.deaths:
        found = found[
            np.isin(
                found,
                (
                    candidate.series.picks[:, : reactions.first_group]
                    if candidate.key.part == "rarer"
                    else reactions.holds[[number]]
                ).indices,
            )
        ]
    counts = commonest(Counter(reactions.all[n].name for n in found[found < reactions.first_group].tolist()))
    if number != reactions.deaths:
        return tuple(name for name, _ in counts)
    return tuple(
        name for name, cases in counts if cases >= _MOST * len(rows) and reactions.vocabulary.is_condition(name)
    )


def _shared(view: View, page: Finding, absorbed: Sequence[Finding]) -> Iterator[Finding]:
    """The page once for each product that it names."""
    products = (page.product, *page.co_suspects)
    for product in products:
        rows = np.intersect1d(page.rows, view.products[product].rows)
        related = (each.reaction for each in absorbed if each.product == product and each.reaction != page.reaction)
        others = tuple(name for name in products if name != product)
        yield replace(page, product=product, rows=rows, co_suspects=others, related=tuple(dict.fromkeys(related)))


def one_a_story(pages: list[Finding], quiet: list[Finding]) -> list[Finding]:
    """What does not page is worth a signal only if its cases are not those of a stronger finding."""
    kept = list(pages)
    for finding in sorted(quiet, key=lambda f: (not f.held_back, _LEVELS.index(f.reaction.level), f.window.p_ratio)):
        for n, other in enumerate(kept):
            same = (other.product, other.reaction) == (finding.product, finding.reaction)
            if same or (other.product == finding.product and np.isin(finding.rows, other.rows).mean() > 1 / 2):
                kept[n] = other if same else replace(other, related=(*other.related, finding.reaction))
                break
        else:
            kept.append(finding)
    return kept
