"""Why a case may be no evidence against its product. Explained cases are taken out, and the rest are tested again."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pharos.agents.sentinel.prompted import PROMPTED_COLUMNS, prompted
from pharos.common.arrays import Mask
from pharos.records.cases import profile
from pharos.records.cases.selection import AnyOf
from pharos.vocabulary.reactions import Vocabulary

COLUMNS = tuple(dict.fromkeys((*PROMPTED_COLUMNS, "terms", *profile.COLUMNS)))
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
    found, indications = prompted(cases), profile.indications(cases, product)
    treated = treated_for(terms, cases["terms"].to_pylist(), indications.to_pylist(), vocabulary)
    found["indication"] = treated & ~found["lawyers"] & ~found["late"]
    return {name: rows for name, rows in found.items() if rows.any()}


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
