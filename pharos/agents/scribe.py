"""SCRIBE drafts documents and stores them as reports. A person completes, approves and submits them.

Drafting gives the report's current version, which is a new one only if the content has changed.
`pharos.documents` has the rest: `store.reports` lists them, `render.render` makes a file, `approval` signs.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta

import pyarrow as pa

from pharos.common.errors import Busy, NotFound, UsageError, cause
from pharos.common.wording import product_key
from pharos.documents.drafts import CaseForm, Drafter
from pharos.documents.listing import listing_table
from pharos.documents.series import MOST_CASES, CaseSeries, arranged, read_series
from pharos.documents.store import Composed, keep
from pharos.evidence.deidentify import outgoing
from pharos.home import Home
from pharos.records.draft import Draft
from pharos.records.signal import Signal
from pharos.records.source import DAY, Period
from pharos.store.dataset import Dataset

NAME = "SCRIBE"


def summarise(home: Home, signals: Sequence[Signal]) -> list[str]:
    """Store each signal's summary, without reading a case. Never raises: returns what failed, for the operator."""
    failures: list[str] = []
    with _noting(failures, "The signal summaries"):
        drafter, drafts = Drafter(home), []
        for signal in signals:
            with _noting(failures, f"The summary of {signal.id}"):
                drafts.append(drafter.summary(signal))
        keep(home, drafts, NAME)
    return failures


def draft_assessments(home: Home, signals: Sequence[Signal]) -> list[str]:
    """Store each signal's assessment, with at most two queries a source. Never raises: returns what failed."""
    failures: list[str] = []
    for source in sorted({signal.source for signal in signals}):
        with _noting(failures, f"The assessments for source {source}"):
            dataset, drafter, drafts = _settled(home, source), Drafter(home), []
            for series in _read(home, dataset, [signal for signal in signals if signal.source == source], NAME):
                with _noting(failures, f"The assessment of {series.signal.id}"):
                    drafts.append(drafter.assessment(series, dataset.source))
            keep(home, drafts, NAME)
    return failures


def summary(home: Home, signal: Signal, actor: str) -> Draft:
    return _kept(home, Drafter(home).summary(signal), actor)


def assessment(home: Home, signal: Signal, actor: str) -> Draft:
    dataset = _settled(home, signal.source)
    (series,) = _read(home, dataset, [signal], actor)
    return _kept(home, Drafter(home).assessment(series, dataset.source), actor)


def line_listing(home: Home, signal: Signal, actor: str) -> pa.Table:
    """All the signal's cases, for `pharos.common.tables.write.write_table`. Patient-level, and not stored."""
    dataset = _settled(home, signal.source)
    (series,) = _read(home, dataset, [signal], actor, most=None)
    for case in series.cases if home.settings.deidentify.exports else ():
        case["narrative"] = outgoing(home, case["narrative"], dataset)
    return listing_table(series, dataset.source)


def signal_forms(home: Home, form: CaseForm, signal: Signal, actor: str, most: int = MOST_CASES) -> Draft:
    """One report, with a form for each of the signal's most informative cases."""
    dataset = _settled(home, signal.source)
    (series,) = _read(home, dataset, [signal], actor, min(most, MOST_CASES))
    return _kept(home, Drafter(home).signal_forms(form, series, dataset.source), actor)


def case_form(
    home: Home, form: CaseForm, case_id: str, actor: str, source: str | None = None, product: str | None = None
) -> Draft:
    """`product` is the suspect to put first, and to file the report under for accounts limited to products."""
    dataset = _settled(home, source)
    case, drug, names = dataset.case(case_id.strip()), None, None
    if product:
        drug, names = product_key(product), dataset.product(home.settings.product(product))
        if not set(names.values) & set(case[names.column]):
            raise NotFound(f"{drug} is not a suspect in case {case['case_id']}.")
    _log_reading(home, dataset, actor, {case["case_id"]: [case["case_id"]]})
    return _kept(home, Drafter(home).case_form(form, arranged([case], names)[0], dataset.source, drug), actor)


def psur(
    home: Home, product: str, actor: str, source: str | None = None, start: date | None = None, end: date | None = None
) -> Draft:
    """`end` is the data lock point, by default the source's cut-off. The interval is by default the year up to it."""
    dataset, watched, drug = _settled(home, source), home.settings.product(product), product_key(product)
    if not dataset.product(watched).values:
        nearest = ", ".join(dataset.drug_names.nearest(product))
        raise NotFound(f"No case names {drug} as a suspect." + (f" The nearest names: {nearest}." if nearest else ""))
    if not dataset.source.cutoff:
        raise UsageError(f"The cases of source {dataset.source.id} have no dates, and so there is no interval.")
    end = end or dataset.source.cutoff
    after = end + DAY
    start = start or after.replace(year=after.year - 1, day=1) + timedelta(days=after.day - 1)
    if start > end:
        raise UsageError(f"The interval begins on {start}, after its end on {end}.")
    return _kept(home, Drafter(home).psur(dataset, watched, drug, Period(start=start, end=end)), actor)


def _kept(home: Home, draft: Composed, actor: str) -> Draft:
    return keep(home, [draft], actor)[0]


def _settled(home: Home, source: str | None) -> Dataset:
    dataset = home.dataset(source)
    if dataset.source.unfinished:
        raise Busy(f"An ingest into {dataset.source.id} is not finished, so a draft could not name its data cut.")
    return dataset


def _read(
    home: Home, dataset: Dataset, signals: Sequence[Signal], actor: str, most: int | None = MOST_CASES
) -> list[CaseSeries]:
    found = read_series(home, dataset, signals, most)
    _log_reading(home, dataset, actor, {each.signal.id: [case["case_id"] for case in each.cases] for each in found})
    return found


def _log_reading(home: Home, dataset: Dataset, actor: str, read: dict[str, list[str]]) -> None:
    source = dataset.source
    home.audit.append(
        *(
            home.audit.event(
                actor, "cases read", subject, new={"source": source.id, "cases": len(ids)}, cutoff=source.cutoff
            )
            for subject, ids in read.items()
        )
    )


@contextmanager
def _noting(failures: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        failures.append(f"{what} could not be drafted. {cause(error)}")
