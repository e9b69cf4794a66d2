"""What each case says about one product: why it was given, what stopping it did, and how soon the event came."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.records.cases.selection import AnyOf
from pharos.records.source import Ingested, Source

COLUMNS = (
    "extract",
    "event_date",
    "drugs.seq",
    "drugs.name",
    "drugs.ingredients",
    "drugs.dechallenge",
    "drugs.rechallenge",
    "indications",
    "therapies.drug_seq",
    "therapies.start",
)
"""What `profile` needs of each case."""

UNSTATED = "UNKNOWN INDICATION|^INDICATION UNKNOWN$|^UNKNOWN$|^NOT (AVAILABLE|REPORTED|SPECIFIED)$"


def profile(cases: pa.Table, product: AnyOf, source: Source) -> pa.Table:
    """A row for each of these cases of the source, in order.

    `indications`: those stated for the product. `dechallenge`, `rechallenge`: true, false or null.
    `onset_days`: from the product's first start to the event, where both dates are whole and in that order.
    """
    rows, drugs = _own_drugs(cases, product)
    keys = _drug_keys(rows, drugs.field("seq"))
    event = np.where(may_be_padded(cases, source), np.nan, _days(cases["event_date"]))
    onset = event - _first_start(cases, keys, source)
    return pa.table(
        {
            "indications": _indications(cases, keys),
            "dechallenge": _answer(rows, drugs.field("dechallenge"), len(cases)),
            "rechallenge": _answer(rows, drugs.field("rechallenge"), len(cases)),
            "onset_days": pa.array(np.nan_to_num(onset).astype(np.int32), mask=~(onset >= 0)),
        }
    )


def indications(cases: pa.Table, product: AnyOf) -> pa.ListArray:
    """The column `indications` of `profile`, without the work for the others."""
    rows, drugs = _own_drugs(cases, product)
    return _indications(cases, _drug_keys(rows, drugs.field("seq")))


def may_be_padded(cases: pa.Table, source: Source) -> NDArray[np.bool_]:
    """Whether each event date is the 1st, in an extract that writes partial dates as the 1st."""
    padding = [extract for extract in source.extracts if extract.pads_event_dates]
    return _came_with(cases, padding) & _is_first_of_month(cases["event_date"])


def _own_drugs(cases: pa.Table, product: AnyOf) -> tuple[NDArray[np.int64], pa.StructArray]:
    rows, drugs = _items(cases["drugs"])
    own = is_product(drugs, product)
    return rows[own], drugs.filter(own)


def _indications(cases: pa.Table, keys: NDArray[np.int64]) -> pa.ListArray:
    rows, given = _items(cases["indications"])
    stated = pc.invert(pc.match_substring_regex(given.field("term"), UNSTATED)).fill_null(False)
    kept = np.isin(_drug_keys(rows, given.field("drug_seq")), keys) & stated.to_numpy(zero_copy_only=False)
    offsets = np.searchsorted(rows[kept], np.arange(len(cases) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, given.field("term").filter(kept))


def _first_start(cases: pa.Table, keys: NDArray[np.int64], source: Source) -> NDArray[np.float64]:
    """The product's first start in days since 1970. NaN if there is no full date, or a partial one may be earlier."""
    rows, therapies = _items(cases["therapies"])
    own = np.isin(_drug_keys(rows, therapies.field("drug_seq")), keys)
    rows, starts = rows[own], therapies.field("start").filter(own)
    padding = _came_with(cases, [extract for extract in source.extracts if extract.pads_start_dates])
    whole_days = np.where(padding[rows] & _is_first_of_month(starts), np.nan, _days(starts))
    earliest_days = _days(pc.utf8_slice_codeunits(pc.binary_join_element_wise(starts, "01-01", "-"), 0, 10))
    first_whole, first_possible = np.full((2, len(cases)), np.nan)
    np.fmin.at(first_whole, rows, whole_days)
    np.fmin.at(first_possible, rows, earliest_days)
    return np.where(first_whole == first_possible, first_whole, np.nan)


def _came_with(cases: pa.Table, extracts: list[Ingested]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(cases["extract"], pa.array([each.fingerprint for each in extracts], pa.string())))


def _is_first_of_month(dates: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    return np.asarray(pc.match_like(dates, "____-__-01").fill_null(False))


def _items(lists: pa.ChunkedArray) -> tuple[NDArray[np.int64], pa.StructArray]:
    whole = lists.combine_chunks()
    return pc.list_parent_indices(whole).to_numpy(), whole.flatten()


def is_product(drugs: pa.StructArray, product: AnyOf) -> NDArray[np.bool_]:
    names = names_in(drugs, product.column)
    matches = pc.is_in(names.flatten(), pa.array(product.values, pa.string()))
    return np.bincount(pc.list_parent_indices(names).filter(matches), minlength=len(drugs)) > 0


def names_in(drugs: pa.StructArray, column: str) -> pa.ListArray:
    """For each drug, the names under which it is listed in this flat column of its case."""
    name, ingredients = drugs.field("name"), drugs.field("ingredients")
    if column == "spellings":
        spellings = pc.binary_join_element_wise(name, ingredients, SPELLING_SEPARATOR, null_handling="replace")
        return pa.ListArray.from_arrays(np.arange(len(drugs) + 1, dtype=np.int32), spellings)
    parts = pc.split_pattern(pc.coalesce(ingredients, name), INGREDIENT_SEPARATOR)
    return pa.ListArray.from_arrays(parts.offsets, pc.utf8_trim(parts.flatten(), " ."))


def lots_of(drugs: pa.ListArray) -> tuple[NDArray[np.int64], pa.StructArray, pa.Array]:
    """For the drugs that give a lot: their cases' rows, the drugs, and their lot numbers.

    Spaces, dashes and letter case are ignored, and a lot number must have a digit.
    """
    lots = pc.replace_substring_regex(pc.utf8_upper(drugs.flatten().field("lot")), r"[^\pL\pN]", "")
    kept = pc.match_substring_regex(lots, r"\d")
    return np.asarray(pc.list_parent_indices(drugs).filter(kept)), drugs.flatten().filter(kept), lots.filter(kept)


def _drug_keys(rows: NDArray[np.int64], seq: pa.Array) -> NDArray[np.int64]:
    """One integer for each combination of a case's row and a drug's sequence number."""
    return np.asarray((rows << 32) + seq.fill_null(0).to_numpy(), np.int64)


def _days(dates: pa.Array) -> NDArray[np.float64]:
    """Days since 1970, or NaN for a partial date."""
    parsed = pc.strptime(dates, "%Y-%m-%d", "s", error_is_null=True)
    return np.asarray(pc.divide(parsed.cast(pa.int64()), 86400.0).fill_null(np.nan))


def _answer(rows: NDArray[np.int64], codes: pa.Array, size: int) -> pa.Array:
    """For each case: true if any dose has Y, else false if any has N, else null."""
    yes, no = (np.bincount(rows[np.asarray(pc.is_in(codes, pa.array([code])))], minlength=size) > 0 for code in "YN")
    return pa.array(yes, mask=~(yes | no))
