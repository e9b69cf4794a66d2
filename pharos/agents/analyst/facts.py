"""The details of the cases that ANALYST reads."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.portfolio import ProductCases, objects
from pharos.common.errors import EngineError
from pharos.records.cases import profile
from pharos.store.dataset import Dataset

_COLUMNS = ("case_id", "sender", "age_years", "all_drugs", *profile.COLUMNS)
# With no whole event date, it takes this many drugs in common to call two cases one.
_TELLING_DRUGS = 4
# A case's details take several times the room of its facts.
_AT_ONCE = 250_000


class Facts(NamedTuple):
    sender: str | None
    age: float | None
    drugs: tuple[str, ...]
    indications: tuple[str, ...]
    dechallenge: bool | None
    rechallenge: bool | None
    onset_days: int | None
    # The same for copies of one case. None where too little is known to tell.
    likeness: Hashable


def read_cases(dataset: Dataset, pairs: Sequence[Pair]) -> dict[str, dict[int, Facts]]:
    """The facts of these pairs' cases, by product and row."""
    products = {pair.product.name: pair.product for pair in pairs}
    rows = {name: np.unique(np.concatenate([p.rows for p in pairs if p.product.name == name])) for name in products}
    facts: dict[str, dict[int, Facts]] = {name: {} for name in products}
    batches = -(-sum(map(len, rows.values())) // _AT_ONCE)
    for n in range(batches):
        # A batch has a slice of each product's time, since cases of one time are stored together.
        some = {name: np.array_split(each, batches)[n] for name, each in rows.items()}
        ids = [case for name, product in products.items() for case in product.values("case_id", some[name])]
        details = dataset.cases(ids, _COLUMNS)
        places = pc.index_in(pa.array(ids, pa.string()), details["case_id"])
        if places.null_count:
            raise EngineError("Cases were withdrawn while they were being read. Try again when the ingest has ended.")
        for name, own in some.items():
            cases, places = details.take(places[: len(own)]), places[len(own) :]
            if len(own):
                facts[name].update(zip(own.tolist(), _facts(products[name], own, cases), strict=True))
    return facts


def _facts(product: ProductCases, rows: Ints, cases: pa.Table) -> Iterator[Facts]:
    about, drugs = profile.profile(cases, product.names), _tuples(cases["all_drugs"])
    ages = objects(cases["age_years"])
    likeness = map(
        _likeness,
        objects(cases["event_date"]),
        ages,
        product.values("sex", rows),
        product.values("country", rows),
        drugs,
    )
    answers = (objects(about[name]) for name in ("dechallenge", "rechallenge", "onset_days"))
    return map(Facts, objects(cases["sender"]), ages, drugs, _tuples(about["indications"]), *answers, likeness)


def _tuples(lists: pa.ChunkedArray) -> list[tuple[str, ...]]:
    """Each list, sorted. A baseline reads many cases, and their names take little room when shared."""
    names = iter(objects(pc.list_flatten(lists)))
    return [tuple(sorted(islice(names, size))) for size in pc.list_value_length(lists).to_numpy().tolist()]


def _likeness(
    event: str | None, age: float | None, sex: str | None, country: str | None, drugs: tuple[str, ...]
) -> Hashable:
    if age is None or (len(event or "") < len("2024-03-09") and len(drugs) < _TELLING_DRUGS):
        return None
    return event, age, sex, country, drugs
