"""SCRIBE drafts documents and stores them as reports. People complete, approve and submit them.

Drafting gives the report's current version, which is a new one only if the content has changed or, with `anew`, the
last was approved.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from pharos.common.errors import Busy, NotFound, cause
from pharos.documents.drafts import Drafter
from pharos.documents.listing import listing_table
from pharos.documents.series import MOST_CASES, CaseSeries, arranged, read_series
from pharos.documents.store import SCRIBE, keep
from pharos.evidence.deidentify import outgoing
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.draft import CaseForm, Draft
from pharos.records.signal import CurrentSignal
from pharos.store.dataset import Dataset

NAME = SCRIBE


def summarise(home: Home, signals: Sequence[CurrentSignal]) -> list[str]:
    """Store each signal's summary, without reading a case. Never raises: returns what failed, for the operator."""
    failures: list[str] = []
    with _noting(failures, "The signal summaries"):
        drafter, drafts = Drafter(home), []
        for signal in signals:
            with _noting(failures, f"The summary of {signal.id}"):
                drafts.append(drafter.summary(signal))
        keep(home, drafts, NAME)
    return failures


def draft_assessments(home: Home, signals: Sequence[CurrentSignal]) -> list[str]:
    """Store each signal's assessment, reading a source's cases once for all. Never raises: returns what failed."""
    failures: list[str] = []
    for source in sorted({signal.source for signal in signals}):
        with _noting(failures, f"The assessments for source {source}"):
            dataset, drafter, drafts = _settled(home, source), Drafter(home), []
            for series in _read(home, dataset, [signal for signal in signals if signal.source == source], NAME):
                with _noting(failures, f"The assessment of {series.signal.id}"):
                    drafts.append(drafter.assessment(series, dataset))
            keep(home, drafts, NAME)
    return failures


def summary(home: Home, signal: CurrentSignal, actor: str, *, anew: bool = False) -> Draft:
    return keep(home, [Drafter(home).summary(signal)], actor, anew=anew)[0]


def assessment(home: Home, signal: CurrentSignal, actor: str, *, anew: bool = False) -> Draft:
    dataset = _settled(home, signal.source) if signal.source else None
    (series,) = _read(home, dataset, [signal], actor) if dataset else [CaseSeries(signal)]
    return keep(home, [Drafter(home).assessment(series, dataset)], actor, anew=anew)[0]


def line_listing(home: Home, signal: CurrentSignal, actor: str) -> pa.Table:
    """All the signal's cases, for `pharos.common.tables.write.write_table`. Patient-level, and not stored."""
    dataset = _holding_cases(home, signal)
    (series,) = _read(home, dataset, [signal], actor, most=None)
    for case in series.cases if home.settings.deidentify.exports else ():
        case["narrative"] = outgoing(home, case["narrative"], dataset)
    return listing_table(series, dataset.source)


def signal_forms(
    home: Home, form: CaseForm, signal: CurrentSignal, actor: str, most: int = MOST_CASES, *, anew: bool = False
) -> Draft:
    """One report, with a form for each of the signal's most informative cases."""
    dataset, most = _holding_cases(home, signal), min(most, MOST_CASES)
    (series,) = _read(home, dataset, [signal], actor, most)
    return keep(home, [Drafter(home).signal_forms(form, series, dataset.source, most)], actor, anew=anew)[0]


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
    """The product comes first, and the report is filed under it.

    That is the signal's, or the one named, or else the first watched one among the case's suspects.
    """
    dataset = _settled(home, source)
    case, named = dataset.case(case_id.strip()), signal.drug if signal else product
    suspected: dict[str, AnyOf] = {}
    for each in [home.settings.product(named)] if named else home.settings.products:
        names = dataset.product(each)
        if not set(names.values).isdisjoint(case[names.column]):
            suspected[each.key] = names
        elif named:
            raise NotFound(f"{each.key} is not a suspect in case {case['case_id']}.")
    drug = min(suspected, key=lambda key: set(suspected[key].values).isdisjoint(case["primary_drugs"]), default=None)
    (case,) = arranged([case], suspected[drug] if drug else None, signal.terms if signal else ())
    _log_reading(home, dataset, actor, {case["case_id"]: 1})
    draft = Drafter(home).case_form(form, case, dataset.source, drug, signal.id if signal else None)
    return keep(home, [draft], actor, anew=replacing is not None, forerunner=replacing)[0]


def _holding_cases(home: Home, signal: CurrentSignal) -> Dataset:
    if not signal.source:
        raise NotFound(f"{signal.id} has no cases: no source is loaded for it.")
    return _settled(home, signal.source)


def _settled(home: Home, source: str | None) -> Dataset:
    dataset = home.dataset(source)
    if dataset.source.unfinished:
        raise Busy(f"An ingest into {dataset.source.id} is not finished, so a draft could not name its data cut.")
    return dataset


def _read(
    home: Home, dataset: Dataset, signals: Sequence[CurrentSignal], actor: str, most: int | None = MOST_CASES
) -> list[CaseSeries]:
    found = read_series(home, dataset, signals, most)
    _log_reading(home, dataset, actor, {each.signal.id: len(each.cases) + len(each.added) for each in found})
    return found


def _log_reading(home: Home, dataset: Dataset, actor: str, read: dict[str, int]) -> None:
    source = dataset.source
    events = [
        home.audit.event(actor, "cases read", subject, new={"source": source.id, "cases": cases}, cutoff=source.cutoff)
        for subject, cases in read.items()
    ]
    home.audit.append(*events)


@contextmanager
def _noting(failures: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        failures.append(f"{what} could not be drafted. {cause(error)}")
