"""The details of the cases that ANALYST reads."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.portfolio import Portfolio, objects
from pharos.records.cases import profile

COLUMNS = ("sender", "all_drugs", *profile.COLUMNS)
# A guess: with no whole event date, it takes this many drugs in common to call two cases one.
_TELLING_DRUGS = 4


class Facts(NamedTuple):
    sender: str | None
    drugs: tuple[str, ...]
    indications: tuple[str, ...]
    dechallenge: bool | None
    rechallenge: bool | None
    onset_days: int | None
    # The same for copies of one case. None where too little is known to tell.
    likeness: Hashable


FactsByRow = Mapping[int, Facts]


def facts_of(portfolio: Portfolio, product: str, rows: Ints, cases: pa.Table) -> Iterator[tuple[int, Facts]]:
    """`cases` has `COLUMNS` for the rows."""
    about, drugs = profile.profile(cases, portfolio.names[product]), _tuples(cases["all_drugs"])
    ages, sexes, countries = (portfolio.values(column, rows) for column in ("age_years", "sex", "country"))
    likeness = map(_likeness, objects(cases["event_date"]), ages, sexes, countries, drugs)
    answers = (objects(about[name]) for name in ("dechallenge", "rechallenge", "onset_days"))
    facts = map(Facts, objects(cases["sender"]), drugs, _tuples(about["indications"]), *answers, likeness)
    return zip(rows.tolist(), facts, strict=True)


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
