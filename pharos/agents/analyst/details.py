"""The details of a signal's cases that ANALYST reads."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst import explanations
from pharos.agents.sentinel.prompted import prompted
from pharos.agents.sentinel.subjects import LOT_PREFIX, weights
from pharos.common.arrays import unique
from pharos.records.cases.profile import is_product, lots_of, profile
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.source import Source
from pharos.store.dataset import Dataset
from pharos.vocabulary.reactions import Vocabulary

_PLAIN = ("case_id", "report_date", "sender", "age_years", "sex", "country", "terms", "suspect_drugs", "all_drugs")
COLUMNS = tuple(dict.fromkeys((*_PLAIN, *explanations.COLUMNS)))
LOT_COLUMNS = ("drugs.name", "drugs.ingredients", "drugs.lot")


class Details(NamedTuple):
    """Of one case, as it bears on one product."""

    case_id: str
    report_date: date | None
    sender: str | None
    age_years: float | None
    sex: str | None
    country: str | None
    terms: list[str]
    suspect_drugs: list[str]
    all_drugs: list[str]
    indications: list[str]
    dechallenge: bool | None
    rechallenge: bool | None
    onset_days: int | None
    weight: float
    # `lawyers` or `late`, if it is such a report.
    prompted: str


def details_of(cases: pa.Table, product: AnyOf, source: Source) -> list[Details]:
    """`cases` has `COLUMNS`."""
    kinds = prompted(cases)
    columns = cases.select(_PLAIN).to_pydict() | profile(cases, product, source).to_pydict()
    why = np.select(list(kinds.values()), list(kinds), "")
    return list(map(Details, *columns.values(), weights(cases).tolist(), why.tolist()))


def explanations_of(cases: Sequence[Details], terms: Collection[str], vocabulary: Vocabulary) -> list[str]:
    """For each case, the name of its explanation, or nothing."""
    treated = explanations.treated_for(terms, [c.terms for c in cases], [c.indications for c in cases], vocabulary)
    return [case.prompted or ("indication" if fits else "") for case, fits in zip(cases, treated, strict=True)]


def lot_cases(dataset: Dataset, among: Selection, product: AnyOf, reaction: str) -> list[str]:
    """The product's serious cases that name the lot."""
    serious = among.where(product, AnyOf("seriousness", ["serious", "fatal"]))
    cases = dataset.find(serious, ["case_id", *LOT_COLUMNS])
    rows, drugs, lots = lots_of(cases["drugs"].combine_chunks())
    named = np.asarray(pc.equal(lots, reaction.removeprefix(LOT_PREFIX))) & is_product(drugs, product)
    return list(cases["case_id"].take(unique(rows[named])).to_pylist())
