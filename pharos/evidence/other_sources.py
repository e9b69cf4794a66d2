"""Whether the other sources agree with a signal's own. Sources are compared, never pooled."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np

from pharos import duplicates
from pharos.home import Home
from pharos.records.figures import Reason
from pharos.records.signal import CurrentSignal, Evidence
from pharos.screen.unresolved import listings_of
from pharos.settings import Product
from pharos.settings.statistics import TierSettings
from pharos.statistics.disproportion import shrunk_log_ratio
from pharos.store.dataset import Dataset

Bearing = Literal["for", "against", "context"]

_VERDICTS: dict[Bearing, str] = {"for": "agrees", "against": "does not agree", "context": "is inconclusive"}
_BYSTANDER = ", but source {} lists another product's cases, and has this one only where it was given alongside"


def across_sources(
    home: Home, signal: CurrentSignal, product: Product, datasets: Mapping[str, Dataset]
) -> Iterator[Reason]:
    """A reason from each other source that has cases of the product."""
    for there in signal.other_sources if signal.level in ("term", "group") else ():
        dataset = datasets[there.source]
        if dataset.source.unfinished or not there.measures.drug_cases:
            continue
        if _is_bystander(dataset, product):
            reason = _reason(there, "context", _BYSTANDER.format(there.source))
        elif there.measures.expected is not None:
            reason = _by_ratio(there, home.settings.tiers)
        elif _is_bystander(datasets[signal.source], product):
            reason = _reason(there, "context", _BYSTANDER.format(signal.source))
        else:
            reason = _by_share(there, signal, home.settings.tiers)
        if reason.bearing != "for" and any(term.isdigit() for term in (signal.reaction, *dataset.stored_terms)):
            reason = _reason(there, "context", ", but some reactions are MedDRA codes, which need the dictionary")
        if reason.bearing == "for" and 2 * (shared := _shared_cases(home, there, signal)) > there.measures.cases:
            detail = f", but {shared:,} of them are patients that source {signal.source} has too"
            reason = _reason(there, "context", detail, shared=shared)
        yield reason


def _shared_cases(home: Home, there: Evidence, here: Evidence) -> int:
    """How many of the other source's cases are of patients that this one has."""
    ours, theirs = ([(each.source, case_id) for case_id in each.case_ids] for each in (here, there))
    patients = duplicates.patients(home, [*ours, *theirs])
    known = {patients[case] for case in ours}
    return sum(patients[case] in known for case in theirs)


def _share(evidence: Evidence) -> float:
    return evidence.measures.cases / max(evidence.measures.drug_cases, 1)


def _reason(there: Evidence, bearing: Bearing, detail: str, **figures: float | None) -> Reason:
    m, share = there.measures, _share(there)
    return Reason(
        code="other_source",
        bearing=bearing,
        text=f"Source {there.source} {_VERDICTS[bearing]}: {m.cases:,} of the product's {m.drug_cases:,} "
        f"cases there ({share:.1%}){detail}.",
        figures={"source": there.source, "cases": m.cases, "drug_cases": m.drug_cases, "share": share, **figures},
    )


def _is_bystander(dataset: Dataset, product: Product) -> bool:
    """Whether the source holds only public listings of other products, in which this one appears by chance."""
    return not (dataset.source.background or dataset.source.own or any(listings_of(dataset, product)))


def _by_ratio(there: Evidence, tiers: TierSettings) -> Reason:
    """Compare by ratio. The source agrees if it shows an excess, and disagrees if it rules out a HIGH signal's."""
    m = there.measures
    bearing: Bearing = "context"
    if m.cases >= tiers.high_cases and (m.prr_low or 0) > 1 and (m.prr or 0) > tiers.monitoring_prr:
        bearing = "for"
    elif m.ic975 is not None and 2**m.ic975 < tiers.high_prr:
        bearing = "against"
    detail = f", against {m.expected:,.1f} expected"
    if m.prr and m.prr_low and m.prr_high:
        detail += f"; PRR {m.prr:,.1f} (95% CI {m.prr_low:,.1f} to {m.prr_high:,.1f})"
    return _reason(there, bearing, detail, **m.model_dump(include={"expected", "prr", "prr_low", "prr_high"}))


def _by_share(there: Evidence, here: Evidence, tiers: TierSettings) -> Reason:
    """The source agrees if the reaction's share is at least half of ours, and disagrees if it is surely less."""
    m = there.measures
    *_, highest = shrunk_log_ratio(np.array([float(m.cases)]), np.array([_share(here) * m.drug_cases]))
    bearing: Bearing = "context"
    if m.cases >= tiers.high_cases and _share(there) >= _share(here) / 2:
        bearing = "for"
    elif highest[0] < -1:
        bearing = "against"
    return _reason(there, bearing, f", against {_share(here):.1%} in {here.source}. It has no background, so no ratio")
