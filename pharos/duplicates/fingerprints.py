"""A case reduced to the numbers by which it is compared, and the keys under which its duplicates are looked for.

Text becomes a hash, and 0 stands for whatever is missing. A fingerprint depends on its own case alone.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from pharos.common.arrays import Ints, unique
from pharos.records.cases.derive import gathered
from pharos.records.cases.schema import SPELLING_SEPARATOR
from pharos.store.columns.ids import wide_hashes
from pharos.vocabulary.substances import forms, moieties, without_salt

Hashes = NDArray[np.uint64]
Codes = NDArray[np.uint32]
Keys = Iterator[tuple[Ints, Hashes]]
"""Rows, and a key of each."""

COLUMNS = (
    *("case_id", "sender", "sender_case_id", "authority_case_id", "literature", "reporter", "country"),
    *("age_years", "sex", "weight_kg", "event_date", "report_date", "outcomes"),
    *("all_drugs", "spellings", "terms", "therapies.start", "drugs.lot"),
)
NUMBERS = ("own_number", "company_number", "authority_number")
TAILS = ("company_tail", "authority_tail")
"""A number such as GB-ACME-00601 without its country and sender, which is how the sender's own table may give it."""

# A case is looked for under this many of its drugs and terms. They are those with the lowest hashes, so two cases that
# share part of their lists are likely to pick the same ones.
_KEY_ITEMS = 3
_FILLER = r"^.{0,4}$|^[^1-9]*$|^\D*(0?1234(5(6(7(890?)?)?)?)?|9+|1+)$"
_DAYS_BEFORE_1970 = 719_163


def fingerprints(cases: pa.Table, source: str) -> pa.Table:
    """`cases` has `COLUMNS`."""
    columns = {name: cases[name].combine_chunks() for name in cases.column_names}
    size, age = len(cases), np.asarray(columns["age_years"].fill_null(np.nan), np.float32)
    event_from, event_to = _span(columns["event_date"])
    starts, lots = columns["therapies"], columns["drugs"]
    start_from, start_to = _span(starts.flatten().field("start"))
    drugs, brands = _drug_codes(columns["all_drugs"].flatten(), columns["spellings"].flatten())
    found = {
        "case_id": columns["case_id"],
        "own_number": _number(columns["case_id"]),
        "company_number": _number(columns["sender_case_id"]),
        "authority_number": _number(columns["authority_case_id"]),
        "company_tail": _tail(columns["sender_case_id"]),
        "authority_tail": _tail(columns["authority_case_id"]),
        # The cases of a source that names no sender are taken to have one and the same.
        "sender": _hashed(columns["sender"].fill_null(f"source {source}"), _letters),
        "named_sender": columns["sender"].is_valid(),
        "article": _hashed(columns["literature"], _letters),
        "consumer": pc.equal(columns["reporter"], "CN").fill_null(False),
        "lawyer": pc.equal(columns["reporter"], "LW").fill_null(False),
        # FDA gives EU for any country of the Union.
        "country": _hashed(columns["country"], lambda codes: pc.if_else(pc.equal(codes, "EU"), None, codes)),
        "age": age,
        "sex": np.asarray(pc.add(pc.index_in(columns["sex"], pa.array(["F", "M"])), 1).fill_null(0), np.int8),
        "weight": np.asarray(columns["weight_kg"].fill_null(np.nan), np.float32),
        "event_from": event_from,
        "event_to": event_to,
        "start": _lowest(starts, np.where(start_from == start_to, start_from, 0)),
        "received": _day_numbers(columns["report_date"]),
        "fatal": _lowest(columns["outcomes"], np.asarray(pc.equal(columns["outcomes"].flatten(), "DE"), np.int8)),
        "lot": _lowest(lots, _hashed(lots.flatten().field("lot"), _lot)),
        "drugs": _sets(columns["all_drugs"], drugs, size),
        "terms": _sets(columns["terms"], _hashed(columns["terms"].flatten()), size),
        "brands": gathered(items(columns["spellings"])[0], pa.array(brands), size),
        "suspect": _lowest(columns["spellings"], brands.astype(np.uint32)),
    }
    return pa.table(found)


def column(prints: pa.Table, name: str) -> NDArray[Any]:
    return np.asarray(prints[name])


def items(lists: pa.Array | pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """The row of each item in these lists, and the items."""
    return np.asarray(pc.list_parent_indices(lists), np.int64), pc.list_flatten(lists)


def whole_age(prints: pa.Table) -> Ints:
    """In years from 1 upwards, and 0 where it is missing."""
    return np.asarray(np.nan_to_num(np.floor(column(prints, "age")) + 1), np.int64)


def event_day(prints: pa.Table) -> Ints:
    first = column(prints, "event_from")
    return np.where(first == column(prints, "event_to"), first, 0).astype(np.int64)


def key(kind: str, *parts: NDArray[Any]) -> Hashes:
    """One hash of several numbers."""
    mixed = np.full(len(parts[0]), xxh3_64_intdigest(kind.encode()), np.uint64)
    for part in parts:
        mixed = (mixed ^ part.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed


def id_keys(case_ids: pa.Array) -> Hashes:
    return key("id", wide_hashes(case_ids))


def number_keys(prints: pa.Table) -> Keys:
    for name in (*NUMBERS, *TAILS):
        numbers = column(prints, name)
        rows = np.flatnonzero((numbers > 0) & ((numbers != column(prints, "own_number")) | (name == "own_number")))
        yield rows, numbers[rows]


def broad_keys(prints: pa.Table) -> Keys:
    """Shared by cases with the same age, sex and one drug."""
    age, sex = whole_age(prints), column(prints, "sex")
    for drug in _key_drugs(prints):
        rows = np.flatnonzero((age > 0) & (drug > 0))
        yield rows, _by_age(age[rows], key("drug", sex[rows], drug[rows]))


def narrow_keys(prints: pa.Table) -> Keys:
    """For common drugs, the same with a term too."""
    age, sex, terms = whole_age(prints), column(prints, "sex"), _first(prints["terms"], _KEY_ITEMS)
    for drug, term in product(_key_drugs(prints), terms):
        rows = np.flatnonzero((age > 0) & (drug > 0) & (term > 0))
        yield rows, _by_age(age[rows], key("drug and term", sex[rows], drug[rows], term[rows]))


def day_keys(prints: pa.Table) -> Keys:
    """The event's day, with the age or with the sex and a term."""
    age, sex, day = whole_age(prints), column(prints, "sex"), event_day(prints)
    rows = np.flatnonzero((day > 0) & (age > 0))
    yield rows, _by_age(age[rows], key("day and age", day[rows]))
    for term in _first(prints["terms"], 2):
        rows = np.flatnonzero((day > 0) & (term > 0))
        yield rows, key("day and term", day[rows], sex[rows], term[rows])


def crowd_keys(prints: pa.Table) -> Keys:
    """Shared by one sender's patients of one age and drug who began it on one day, or reacted to it on one day.

    Cases without the event's day share one if they have the same terms.
    """
    day, (rows, terms) = event_day(prints), items(prints["terms"])
    all_terms = np.bincount(rows, np.asarray(terms), len(prints)).astype(np.int64)
    shared = column(prints, "sender"), whole_age(prints), column(prints, "suspect")
    for kind, value in (("event", day), ("start", column(prints, "start")), ("terms", np.where(day, 0, all_terms))):
        rows = np.flatnonzero(value)
        yield rows, key(f"crowd by {kind}", value[rows], *(part[rows] for part in shared))


def all_keys(prints: pa.Table) -> Keys:
    yield np.arange(len(prints)), id_keys(prints["case_id"].combine_chunks())
    for keys in (number_keys, broad_keys, narrow_keys, day_keys, crowd_keys):
        yield from keys(prints)


def _by_age(age: Ints, keys: Hashes) -> Hashes:
    """With the age in the top byte, so that the keys of cases that are compared lie together in the index."""
    return age.astype(np.uint64) << np.uint64(56) | keys >> np.uint64(8)


def _key_drugs(prints: pa.Table) -> list[Hashes]:
    """With one brand, since a company's table may give no ingredient."""
    drugs, brand = _first(prints["drugs"], _KEY_ITEMS), _first(prints["brands"], 1)[0] >> np.uint64(32)
    return [*drugs, np.where((drugs == brand).any(axis=0), 0, brand)]


def _hashed(texts: pa.Array, tidied: Callable[[pa.Array], pa.Array] = lambda texts: texts) -> Codes:
    """For texts of which few are distinct."""
    encoded = texts.dictionary_encode()
    distinct = tidied(encoded.dictionary).cast(pa.binary()).to_pylist() if len(encoded.dictionary) else []
    hashes = np.array([xxh3_64_intdigest(text) if text else 0 for text in distinct] + [0], np.uint64)
    return hashes.astype(np.uint32)[np.asarray(encoded.indices.fill_null(-1), np.int64)]


def _letters(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_upper(texts), r"[^\pL\pN]+", "")


def _number(texts: pa.Array) -> Hashes:
    """0 for fillers, such as NYC, UNKNOWN, 000000 and 12345."""
    numbers = pc.replace_substring(pc.utf8_upper(pc.utf8_trim_whitespace(texts)), "_", "-")
    return wide_hashes(pc.if_else(pc.match_substring_regex(numbers, _FILLER), None, numbers).fill_null(""))


def _tail(texts: pa.Array) -> Hashes:
    return _number(pc.struct_field(pc.extract_regex(texts, r"^[A-Za-z]{2}-[^-]+-(?P<tail>.+)$"), "tail"))


def _lot(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(texts, "[1-9]"), _letters(texts), None)


def _substance(names: pa.Array) -> pa.Array:
    return moieties(without_salt(forms(names)))


def _drug_codes(drugs: pa.Array, spellings: pa.Array) -> tuple[Codes, Hashes]:
    """A spelling has its name in the upper half, and its first ingredient, or else that name again, in the lower."""
    coded = spellings.dictionary_encode()
    parts = pc.extract_regex(coded.dictionary, rf"^(?P<name>.*){SPELLING_SEPARATOR}(?P<ingredient>[^\\]*)")
    # In one go, since the patterns of `_substance` are slow to compile.
    codes = _hashed(pa.concat_arrays([*parts.flatten(), drugs]), _substance)
    name, ingredient, own = np.split(codes, [len(parts), 2 * len(parts)])
    pairs = name.astype(np.uint64) << np.uint64(32) | np.where(ingredient > 0, ingredient, name)
    return own, pairs[np.asarray(coded.indices)]


def _day_numbers(days: pa.Array) -> NDArray[np.int32]:
    return np.asarray(pc.add(days.cast(pa.int32()), _DAYS_BEFORE_1970).fill_null(0), np.int32)


def _span(dates: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The first and last day number that each date can mean, or 0 if unknown. 1 January may stand for its year."""
    encoded = dates.dictionary_encode()
    texts = pc.replace_substring_regex(encoded.dictionary, "-01-01$", "")
    padded = pc.utf8_slice_codeunits(pc.binary_join_element_wise(texts, "-01-01", ""), 0, 10)
    first = _day_numbers(pc.strptime(padded, "%Y-%m-%d", "s", error_is_null=True).cast(pa.date32()))
    length = np.asarray(pc.utf8_length(texts))
    last = np.where(first > 0, first + np.select([length == len("2024"), length == len("2024-03")], [365, 30]), 0)
    places = np.asarray(encoded.indices.fill_null(-1))
    return np.append(first, 0).astype(np.int32)[places], np.append(last, 0).astype(np.int32)[places]


def _lowest(lists: pa.Array, values: NDArray[Any]) -> NDArray[Any]:
    """Of each list's values, which are given in a row, the lowest that is not missing."""
    top = np.iinfo(values.dtype).max
    lowest = np.full(len(lists), top, values.dtype)
    np.minimum.at(lowest, items(lists)[0][values > 0], values[values > 0])
    return np.where(lowest == top, 0, lowest).astype(values.dtype)


def _sets(lists: pa.Array, codes: Codes, size: int) -> pa.Array:
    """Each list's codes, sorted and without repeats."""
    packed = unique((items(lists)[0] << 32 | codes)[codes > 0])
    return gathered(packed >> 32, pa.array(packed.astype(np.uint32)), size)


def _first(lists: pa.ChunkedArray, most: int) -> Hashes:
    """A row for each of the first places in the lists, with 0 for a list that is shorter."""
    lengths, values = np.asarray(pc.list_value_length(lists), np.int64), np.asarray(pc.list_flatten(lists), np.uint64)
    places = np.arange(most)[:, None]
    return np.append(values, np.uint64(0))[np.where(places < lengths, np.cumsum(lengths) - lengths + places, -1)]
