"""Why a case may be no evidence against its product. Explained cases are taken out, and the rest are tested again."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.sentinel.calendar import UNDATED, Ints, Mask, day_numbers
from pharos.records.cases import profile
from pharos.records.cases.selection import AnyOf
from pharos.vocabulary.reactions import Vocabulary

PROMPTED_COLUMNS = ("report_date", "reporter", "event_date", "therapies.end")
COLUMNS = tuple(dict.fromkeys((*PROMPTED_COLUMNS, "terms", *profile.COLUMNS)))
LATE_DAYS = 365
# A guess: how many cases must give a term as the indication before it is presumed for those that give none.
_STATED_AT_LEAST = 3


class Words(NamedTuple):
    # Completes "The excess disappears without …", and "3 of 9 cases …".
    cases: str
    reason: str


EXPLANATIONS = {
    "lawyers": Words("lawyers' reports", "came from lawyers"),
    "late": Words("reports that came over a year after the event", "came in over a year after the event"),
    "indication": Words(
        "cases in which it is what the product was given for", "had as the reaction what the product was given for"
    ),
}


def explain(cases: pa.Table, product: AnyOf, terms: Collection[str], vocabulary: Vocabulary) -> dict[str, Mask]:
    """For one product's cases with these terms: the rows under each explanation that fits any.

    `cases` has `COLUMNS`. A case is under the first explanation that fits it.
    """
    found, indications = prompted(cases), profile.profile(cases, product)["indications"]
    treated = treated_for(terms, cases["terms"].to_pylist(), indications.to_pylist(), vocabulary)
    found["indication"] = treated & ~found["lawyers"] & ~found["late"]
    return {name: rows for name, rows in found.items() if rows.any()}


def prompted(cases: pa.Table) -> dict[str, Mask]:
    """`lawyers` and `late`: reports that a lawsuit or publicity brought in. `cases` has `PROMPTED_COLUMNS`."""
    lawyers = np.asarray(pc.equal(cases["reporter"], "LW").fill_null(False))
    return {"lawyers": lawyers, "late": (_days_to_receipt(cases) > LATE_DAYS) & ~lawyers}


def treated_for(
    terms: Collection[str],
    reported: Sequence[Collection[str]],
    indications: Sequence[Collection[str]],
    vocabulary: Vocabulary,
) -> Mask:
    """The cases whose only terms in the reaction are what the product was given for.

    The term itself must match: suicide is not explained by depression, whatever group holds them both.
    """
    preferred, found = vocabulary.preferred, np.zeros(len(reported), np.bool_)
    wanted = set(map(preferred, terms))
    if not (stated := wanted.intersection(preferred(term) for each in indications for term in each)):
        return found
    in_reaction = [wanted.intersection(map(preferred, each)) for each in reported]
    accounted: dict[int, set[str]] = defaultdict(set)
    for term in stated:
        having = [row for row, own in enumerate(in_reaction) if term in own]
        given = [row for row in having if term in map(preferred, indications[row])]
        silent = [row for row in having if not indications[row]]
        usual = len(given) >= _STATED_AT_LEAST and 2 * len(given) > len(having) - len(silent)
        for row in given + silent * usual:
            accounted[row].add(term)
    found[[row for row, own in accounted.items() if in_reaction[row] <= own]] = True
    return found


def _days_to_receipt(cases: pa.Table) -> Ints:
    """From the event or, with no date for that, from the end of all therapy. Negative where unknown."""
    therapies = cases["therapies"].combine_chunks()
    ends, ended = _latest_days(therapies.flatten().field("end")), np.full(len(cases), UNDATED)
    # A therapy without an end may be going on.
    np.maximum.at(ended, np.asarray(pc.list_parent_indices(therapies)), np.where(ends == UNDATED, -UNDATED, ends))
    event = np.where((days := _latest_days(cases["event_date"])) == UNDATED, ended, days)
    return np.where(event == UNDATED, -1, day_numbers(cases["report_date"]) - event)


def _latest_days(dates: pa.Array | pa.ChunkedArray) -> Ints:
    """About the last day that a whole or partial date can mean."""
    whole = pc.binary_join_element_wise(dates, pc.if_else(pc.equal(pc.binary_length(dates), 4), "-12-28", "-28"), "")
    parsed = pc.strptime(pc.utf8_slice_codeunits(whole, 0, len("2024-03-09")), "%Y-%m-%d", "s", error_is_null=True)
    return day_numbers(parsed.cast(pa.date32()))
