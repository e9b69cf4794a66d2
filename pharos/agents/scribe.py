"""SCRIBE drafts documents and stores them as reports. People complete, approve and submit them.

Drafting gives the report's current version, which is a new one only if the content has changed or, with `anew`, the
last was approved.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import pyarrow as pa

from pharos.common.errors import NotFound, cause
from pharos.documents.drafts import Drafter
from pharos.documents.listing import listing_table
from pharos.documents.series import MOST_CASES, arranged, read_excluded, read_series
from pharos.documents.store import SCRIBE, NewDraft, require_finished, save_drafts
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.draft import CaseForm, Draft
from pharos.records.signal import CurrentSignal
from pharos.review.case_states import find_case


def summarise(home: Home, signals: Sequence[CurrentSignal]) -> list[str]:
    """Store each signal's summary, without reading a case. Never raises: returns what failed, for the operator."""
    return _draft_each(home, signals, "summary", Drafter.summary)


def draft_assessments(home: Home, signals: Sequence[CurrentSignal]) -> list[str]:
    """Store each signal's assessment. Never raises: returns what failed."""
    return _draft_each(home, signals, "assessment", lambda drafter, signal: _assessment(home, drafter, signal, SCRIBE))


def summary(home: Home, signal: CurrentSignal, actor: str, *, anew: bool = False) -> Draft:
    return save_drafts(home, [Drafter(home).summary(signal)], actor, anew=anew)[0]


def assessment(home: Home, signal: CurrentSignal, actor: str, *, anew: bool = False) -> Draft:
    return save_drafts(home, [_assessment(home, Drafter(home), signal, actor)], actor, anew=anew)[0]


def line_listing(home: Home, signal: CurrentSignal, actor: str) -> pa.Table:
    """Each of the signal's patients, and last the cases that were excluded. Patient-level, and not stored."""
    _check_sources(home, signal)
    series = read_series(home, signal, None)
    cases = [*series.cases, *read_excluded(home, series)]
    _log_reading(home, actor, signal.id, [case["source"] for case in cases])
    return listing_table(home, cases)


def signal_forms(
    home: Home, form: CaseForm, signal: CurrentSignal, actor: str, most: int = MOST_CASES, *, anew: bool = False
) -> Draft:
    """One report, with a form for each of the signal's most informative cases."""
    _check_sources(home, signal)
    series = read_series(home, signal, min(most, MOST_CASES))
    _log_reading(home, actor, signal.id, [case["source"] for case in series.cases])
    return save_drafts(home, [Drafter(home).signal_forms(form, series)], actor, anew=anew)[0]


def case_form(
    home: Home,
    form: CaseForm,
    case_id: str,
    actor: str,
    source: str | None = None,
    product: str | None = None,
    *,
    signal: CurrentSignal | None = None,
    replacing: Draft | None = None,
) -> Draft:
    """Draft a form for one case. One product is listed first on it, and the report is filed under that product.

    That is the signal's product, or the named one, or else a watched one among the case's suspects.
    """
    source, case_id = find_case(home, case_id, source)
    dataset = home.dataset(source)
    require_finished(dataset.source)
    case, named = dataset.case(case_id), signal.drug if signal else product
    suspected: dict[str, AnyOf] = {}
    for each in [home.settings.product(named)] if named else home.settings.products:
        names = dataset.product(each)
        if not set(names.values).isdisjoint(case[names.column]):
            suspected[each.key] = names
        elif named:
            raise NotFound(f"{each.key} is not a suspect in case {case['case_id']}.")
    drug = min(suspected, key=lambda key: set(suspected[key].values).isdisjoint(case["primary_drugs"]), default=None)
    (case,) = arranged([case], suspected[drug] if drug else None, signal.terms if signal else ())
    _log_reading(home, actor, case_id, [source])
    draft = Drafter(home).case_form(form, case, dataset.source, drug, signal.id if signal else None)
    return save_drafts(home, [draft], actor, anew=replacing is not None, text_from=replacing)[0]


def _assessment(home: Home, drafter: Drafter, signal: CurrentSignal, actor: str) -> NewDraft:
    if signal.source:
        _check_sources(home, signal)
    series = read_series(home, signal, MOST_CASES)
    _log_reading(home, actor, signal.id, [case["source"] for case in series.cases])
    positions = {each.source: each.position for each in signal.by_source if each.position is not None}
    return replace(drafter.assessment(series), positions=positions)


def _check_sources(home: Home, signal: CurrentSignal) -> None:
    if not signal.source:
        raise NotFound(f"{signal.id} has no cases: no source is loaded for it.")
    for each in signal.by_source:
        require_finished(home.dataset(each.source).source)


def _log_reading(home: Home, actor: str, subject: str, sources: Sequence[str]) -> None:
    """Audit the reading of cases. `sources` has an item for each case: its source."""
    cutoffs = {source.id: source.cutoff for source in home.sources()}
    events = [
        home.audit.event(actor, "cases read", subject, new={"source": source, "cases": cases}, cutoff=cutoffs[source])
        for source, cases in Counter(sources).items()
    ]
    home.audit.append(*events)


def _draft_each(
    home: Home, signals: Sequence[CurrentSignal], form: str, draft: Callable[[Drafter, CurrentSignal], NewDraft]
) -> list[str]:
    """Draft and store a document for each signal. One failure does not stop the others. Returns the failures."""
    failures, drafts = [], []
    try:
        drafter = Drafter(home)
        for signal in signals:
            try:
                drafts.append(draft(drafter, signal))
            except Exception as error:
                failures.append(f"The {form} of {signal.id} could not be drafted. {cause(error)}")
        save_drafts(home, drafts, SCRIBE)
    except Exception as error:
        failures.append(f"No {form} could be drafted. {cause(error)}")
    return failures
