"""What pages: cases beyond chance that nothing explains, and that are not more of a story that has paged."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pharos.agents.analyst import explanations
from pharos.agents.analyst.bystanders import suspicion
from pharos.agents.analyst.context import Context
from pharos.agents.analyst.findings import finding_of, one_a_story
from pharos.agents.analyst.naming import best_name, can_head_a_page, named_terms, reaction_of, terms_held
from pharos.agents.analyst.stories import Stories, Story
from pharos.agents.sentinel.excess import BASES
from pharos.agents.sentinel.prompted import PROMPTED_COLUMNS, prompted
from pharos.agents.sentinel.scan import Candidate
from pharos.agents.sentinel.subjects import FIRST_LOT, Reaction
from pharos.agents.sentinel.totals import Population, series_number
from pharos.common.arrays import Mask
from pharos.records.finding import Finding
from pharos.records.signal import signal_id


def judge(
    context: Context, candidates: Iterable[Candidate], stories: Stories, *, told_only: bool = False
) -> list[Finding]:
    """One finding for each story. `told_only` keeps to those that page or join a wave."""
    pending, untold = [], []
    for candidate in candidates:
        if not can_head_a_page(context, candidate) or stories.wrongly_presumed_grave(candidate):
            continue
        candidate = stories.unpaged(_without_rejected(context, candidate))
        if not candidate.passes:
            near = candidate.strength <= context.tests.settings.opening_margin
            if not told_only and near and candidate.population != Population.REPORTS:
                untold.append(finding_of(context, candidate))
            continue
        tested, held_back = _explained(context, candidate, stories)
        if not (held_back or tested.population == Population.REPORTS or stories.rationed(tested).passes):
            held_back = "The product has paged several times within a year, and this falls short of a further page."
        if held_back and not told_only and not suspicion(context, tested).elsewhere:
            untold.append(finding_of(context, tested).model_copy(update={"held_back": held_back}))
        elif not held_back and tested.population != Population.REPORTS:
            pending.append(stories.rationed(tested))
    return one_a_story(list(_told(context, pending, stories)), untold)


def _told(context: Context, pending: list[Candidate], stories: Stories) -> Iterator[Finding]:
    """The strongest takes its cases, and the others are tested again without them."""
    in_waves: list[tuple[Candidate, Story]] = []
    while pending:
        first = min(pending, key=lambda each: (each.strength, each.product))
        lead = best_name(context, first, pending)
        pending.remove(lead)
        blame = suspicion(context, lead)
        if blame.elsewhere:
            rest = stories.unpaged(lead.without(lead.has(blame.elsewhere)))
            pending += [rest] if rest.passes and len(rest.ids) < len(lead.ids) else []
            continue
        if wave := stories.wave(lead):
            in_waves.append((lead, wave))
            continue
        # The page would name each co-suspect, so it must be news for each of them.
        if known := [other for other in blame.co_suspects if not stories.would_page(replace(lead, product=other))]:
            why = f"The cases point as much to {context.keys[known[0]]}, and fall short of a further page for it."
            yield finding_of(context, lead).model_copy(update={"held_back": why})
            continue
        page, cases = finding_of(context, lead, pages=True), {lead.product: lead.cases, **blame.co_suspects}
        for product, ids in cases.items():
            drug, own = context.keys[product], {id: fatal for id, fatal in page.cases.items() if id in ids}
            subject = (drug, page.level, page.reaction)
            stories.add(Story(signal_id(*subject), page.source, drug, Reaction(*subject[1:]), page.rise, own))
        again = [stories.unpaged(each) for each in pending]
        absorbed = [each for each, still in zip(pending, again, strict=True) if not still.passes]
        pending = [each for each in again if each.passes]
        for product, ids in cases.items():
            related = (reaction_of(context, each).name for each in absorbed if each.product == product)
            yield page.model_copy(
                update={
                    "drug": context.keys[product],
                    "cases": {id: fatal for id, fatal in page.cases.items() if id in ids},
                    "co_suspects": [context.keys[other] for other in cases if other != product],
                    "related": [name for name in dict.fromkeys(related) if name != page.reaction],
                }
            )
    yield from _updates(context, in_waves, stories)


def _updates(context: Context, in_waves: list[tuple[Candidate, Story]], stories: Stories) -> Iterator[Finding]:
    """A rise joins its wave when it first goes beyond chance, and one with the same cases is not told twice."""
    told: set[tuple[int, str]] = set()
    for candidate, wave in in_waves:
        was_known = candidate.without(candidate.day >= context.since).passes
        candidate = stories.unpaged(candidate)
        repeated = np.array([(candidate.product, id) in told for id in candidate.ids.tolist()], np.bool_)
        if not was_known and candidate.without(repeated).passes:
            told.update((candidate.product, id) for id in candidate.cases)
            yield finding_of(context, candidate).model_copy(update={"wave": wave.signal_id})


def _without_rejected(context: Context, candidate: Candidate) -> Candidate:
    """Without the cases that only a narrative put there, in a reading that a reviewer has rejected."""
    if not (candidate.from_narrative.any() and (rejected := context.lookups.rejected())):
        return candidate
    terms = terms_held(context, candidate)
    gone = [all((id, term) in rejected for term in terms.intersection(context.narrated(id))) for id in candidate.ids]
    return candidate.without(candidate.from_narrative & gone)


def _explained(context: Context, candidate: Candidate, stories: Stories) -> tuple[Candidate, str | None]:
    """The candidate without the cases that something explains, and why it does not page though beyond chance."""
    candidate = candidate.within(candidate.p_values <= candidate.windows.allowed)
    candidate = candidate.without(candidate.day < candidate.windows.start.min())
    cases = context.lookups.read(candidate.ids.tolist(), [*explanations.COLUMNS, "serious"])
    names, vocabulary = context.names[candidate.product], context.subjects.vocabulary
    explained = explanations.explain(cases, names, terms_held(context, candidate), vocabulary)
    if (presumed := _presumed_late(context, candidate, np.asarray(cases["event_date"].is_null()))).any():
        explained["late"] = explained.get("late", presumed) | presumed
    causes = [explanations.EXPLANATIONS[name].cases for name in explained]
    tested = candidate.without(np.any([np.zeros(len(cases), np.bool_), *explained.values()], axis=0))
    if tested.passes and candidate.population != Population.REPORTS:
        causes, tested = [*causes, "duplicates"], _patients(context, tested, stories)
    if not tested.passes:
        return candidate, f"The excess disappears without {' and '.join(causes)}."
    if candidate.population == Population.REPORTS:
        serious = int(np.asarray(cases["serious"].fill_null(True))[candidate.in_window].sum())
        mild, few, are = (
            serious < len(candidate.cases),
            f"Only {serious:,}" if serious else "None",
            "are" if serious > 1 else "is",
        )
        return (
            candidate,
            f"{few} of its {len(candidate.cases):,} recent cases {are} serious." if mild else None,
        )
    return tested, _held_back(context, tested)


def _presumed_late(context: Context, candidate: Candidate, undated: Mask) -> Mask:
    """Where most of a reaction's dated cases came late, so did those that give no date."""
    if not undated.any():
        return undated
    series = series_number(candidate.product, candidate.holds, Population.REPORTS)
    reports = context.tests.totals.cases(series, candidate.windows.start.min(), candidate.windows.end.max())
    others = context.lookups.read(sorted(reports.keys() - candidate.ids), [*PROMPTED_COLUMNS, "serious"])
    late = int((prompted(others)["late"] & np.asarray(others["serious"].fill_null(True))).sum())
    return undated & (late > (~undated).sum() and late >= candidate.min_cases)


def _patients(context: Context, candidate: Candidate, stories: Stories) -> Candidate:
    """A patient counts once, and not at all if a page has told of them from any source."""
    keys, used = [(context.lookups.source, id) for id in candidate.ids.tolist()], stories.used_cases(candidate)
    patients = context.lookups.patients(keys)
    paged = {patients[key] for key in used if key in patients}
    first = {patients[key]: key for key in reversed(keys)}
    counted = replace(candidate, weight=candidate.weight * [first[patients[key]] == key for key in keys])
    return counted.without(np.array([patients[key] in paged for key in keys], np.bool_))


def _held_back(context: Context, candidate: Candidate) -> str | None:
    if candidate.population == Population.FATAL or candidate.subject >= FIRST_LOT:
        return None
    name, windows, best = context.subjects.all[candidate.subject].name, candidate.windows, candidate.best
    if context.subjects.vocabulary.is_non_medical(name) and not context.is_marked(candidate):
        return "It is not a medical event."
    listing = context.lookups.listing(context.keys[candidate.product], named_terms(context, candidate))
    if not listing or listing.status != "listed":
        return None
    graver = finding_of(context, candidate).deaths and not listing.fatal
    # A product is expected to have more of its labelled reactions than other products have.
    own_history = BASES[windows.basis[best]] == "history"
    sharp = own_history and candidate.observed[best] >= context.tests.settings.listed_ratio * windows.expected[best]
    return None if graver or sharp else "It is on the label, and neither rising sharply nor graver than the label says."
