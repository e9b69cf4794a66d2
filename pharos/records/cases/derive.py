"""From what a reader gives to what an engine stores: tidied names, and the flat lists that are counted.

Text is worked on once for each distinct value, and rows only as arrays of codes. Columns may therefore come, and
go, dictionary-encoded.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Ints, Mask, firsts, unique
from pharos.records.cases.codes import DEATH_TERMS
from pharos.records.cases.names import tidy_all
from pharos.records.cases.schema import CASE, INGREDIENT_SEPARATOR, REPORT, SPELLING_SEPARATOR, SUSPECT_ROLES

_WORTH_COMPACTING = 1000


def derive(reports: pa.Table, extract: str) -> pa.Table:
    """Turn a table with some of the columns of `REPORT` into one with all the columns of `CASE`."""
    size = len(reports)
    columns = {
        field.name: reports[field.name].combine_chunks()
        if field.name in reports.column_names
        else pa.nulls(size, field.type)
        for field in REPORT
    }
    columns = {name: _compact(column) for name, column in columns.items()}
    columns["drugs"] = _with_tidy(columns["drugs"], "name", "ingredients")
    columns["reactions"] = _with_tidy(columns["reactions"], "term")
    columns["indications"] = _with_tidy(columns["indications"], "term")
    columns["withdrawn"] = columns["withdrawn"].fill_null(False)
    columns["age_group"] = pc.coalesce(_age_group(columns["age_years"]), columns["age_group"].cast(pa.string()))
    columns |= _drug_lists(columns["drugs"])
    columns["terms"] = distinct_lists(
        _parents(columns["reactions"]), columns["reactions"].flatten().field("term"), size
    )
    columns |= fatal_by_term(columns["terms"], columns["outcomes"], columns["serious"])
    has_drug, has_term = (pc.list_value_length(columns[name]).to_numpy() > 0 for name in ("suspect_drugs", "terms"))
    columns["complete"] = pc.and_not(has_drug & has_term, columns["withdrawn"])
    columns["extract"] = pa.DictionaryArray.from_arrays(np.zeros(size, np.int32), [extract])
    return pa.table({name: columns[name] for name in CASE.names})


def fatal_by_term(terms: pa.ListArray, outcomes: pa.ListArray, serious: pa.Array) -> dict[str, pa.Array]:
    """The columns `outcomes` and `serious`, corrected so that a case with a term such as Death is fatal."""
    died = _parents(terms)[np.asarray(pc.is_in(terms.flatten(), pa.array(DEATH_TERMS)))]
    stated = _parents(outcomes)[np.asarray(pc.is_in(outcomes.flatten(), pa.array(["DE"])))]
    if len(added := np.setdiff1d(died, stated)):
        rows = np.concatenate([added, _parents(outcomes)])
        codes = pa.concat_arrays([pa.repeat("DE", len(added)), outcomes.flatten().cast(pa.string())])
        order = np.argsort(rows, kind="stable")
        outcomes = gathered(rows[order], codes.take(order).cast(outcomes.type.value_type), len(terms))
        serious = pc.if_else(np.bincount(added, minlength=len(terms)) > 0, True, serious)
    return {"outcomes": outcomes, "serious": serious}


def _age_group(years: pa.Array) -> pa.Array:
    group = pc.add(pc.greater_equal(years, 18).cast(pa.int8()), pc.greater_equal(years, 65).cast(pa.int8()))
    return pa.array(["child", "adult", "elderly"]).take(group)


def recoded(codes: pa.Array, values: pa.Array) -> pa.DictionaryArray:
    """`values[codes]`, where values may repeat or be null."""
    distinct = values.dictionary_encode()
    return pa.DictionaryArray.from_arrays(distinct.indices.take(codes), distinct.dictionary, safe=False)


def _compact(column: pa.Array) -> pa.Array:
    """Drop unused values from dictionaries. A slice keeps those of its whole table, and Parquet would store them."""
    if pa.types.is_list(column.type):
        return gathered(_parents(column), _compact(column.flatten()), len(column))
    if pa.types.is_struct(column.type):
        return pa.StructArray.from_arrays(list(map(_compact, column.flatten())), column.type.names)
    if not pa.types.is_dictionary(column.type) or len(column.dictionary) < _WORTH_COMPACTING:
        return column
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary), safe=False)


def _with_tidy(lists: pa.ListArray, *names: str) -> pa.ListArray:
    """The lists of structs, with these text fields tidied."""
    items = lists.flatten()
    fields = dict(zip(items.type.names, items.flatten(), strict=True))
    for name in names:
        encoded = fields[name].dictionary_encode()
        fields[name] = recoded(encoded.indices, tidy_all(encoded.dictionary))
    return pa.ListArray.from_arrays(lists.offsets, pa.StructArray.from_arrays(fields.values(), list(fields)))


def _parents(lists: pa.ListArray) -> Ints:
    """For each item of the lists, the row that it is in."""
    return np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0).to_numpy())


def gathered(rows: Ints, values: pa.Array, size: int) -> pa.ListArray:
    """Build `size` lists. `rows` is sorted, and gives the list that each value goes in."""
    offsets = np.zeros(size + 1, np.int32)
    np.cumsum(np.bincount(rows, minlength=size), out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, values)


def _codes(values: pa.DictionaryArray) -> Ints:
    """The dictionary's codes, with -1 for null."""
    return np.asarray(values.indices.fill_null(-1), np.int64)


def distinct_lists(rows: Ints, values: pa.DictionaryArray, size: int) -> pa.ListArray:
    """As `gathered`, but without nulls or repeats within a list. `rows` need not be sorted."""
    codes = _codes(values)
    keys = unique((rows << 32 | codes)[codes >= 0])
    return gathered(keys >> 32, pa.DictionaryArray.from_arrays(keys.astype(np.int32), values.dictionary), size)


def _has_role(roles: pa.DictionaryArray, *wanted: str) -> Mask:
    matches = pc.is_in(roles.dictionary, pa.array(wanted)).to_numpy(zero_copy_only=False)
    return np.asarray(np.append(matches, False)[_codes(roles)])


def _or_first(chosen: Mask, eligible: Mask, rows: Ints, size: int) -> Mask:
    """The chosen drugs and, in a case with none, its first eligible one."""
    lacking = np.bincount(rows[chosen], minlength=size) == 0
    candidates = np.flatnonzero(eligible & lacking[rows])
    result = chosen.copy()
    result[candidates[firsts(rows[candidates])]] = True
    return result


def primary_drugs(drugs: pa.ListArray) -> pa.ListArray:
    """Compute the column `primary_drugs` from a stored column `drugs`."""
    return _drug_lists(_with_tidy(drugs, "name", "ingredients"))["primary_drugs"]


def _drug_lists(lists: pa.ListArray) -> dict[str, pa.ListArray]:
    """The columns `suspect_drugs`, `primary_drugs`, `all_drugs` and `spellings`."""
    drugs, rows, size = lists.flatten(), _parents(lists), len(lists)
    names, ingredients = drugs.field("name"), drugs.field("ingredients")
    keys = (_codes(names) + 1) << 32 | (_codes(ingredients) + 1)
    spelled = pa.array(keys, mask=keys == 0).dictionary_encode()
    distinct = spelled.dictionary.to_numpy()
    name, ingredient = (
        pa.concat_arrays([pa.nulls(1, pa.string()), column.dictionary]).take(codes)
        for column, codes in ((names, distinct >> 32), (ingredients, distinct & 0xFFFFFFFF))
    )
    spellings = pc.binary_join_element_wise(name, ingredient, SPELLING_SEPARATOR, null_handling="replace")
    parts = pc.split_pattern(pc.coalesce(ingredient, name), INGREDIENT_SEPARATOR)
    substances = tidy_all(parts.flatten()).dictionary_encode()
    substances_by_drug = pa.ListArray.from_arrays(parts.offsets, substances.indices).take(spelled.indices)
    drug_of, substance_codes = _parents(substances_by_drug), substances_by_drug.flatten()

    def flat(chosen: Mask) -> pa.ListArray:
        kept = chosen[drug_of]
        values = pa.DictionaryArray.from_arrays(substance_codes.filter(kept), substances.dictionary, safe=False)
        return distinct_lists(rows[drug_of[kept]], values, size)

    chosen = in_each_role(lists)
    suspect = chosen["suspect_drugs"]
    return {role: flat(mask) for role, mask in chosen.items()} | {
        "spellings": distinct_lists(rows[suspect], recoded(spelled.indices.filter(suspect), spellings), size)
    }


def in_each_role(lists: pa.ListArray) -> dict[str, Mask]:
    """For `suspect_drugs`, `primary_drugs` and `all_drugs`: a mask of the items of `drugs` that belong in it."""
    drugs, rows, size = lists.flatten(), _parents(lists), len(lists)
    roles = drugs.field("role").dictionary_encode()
    named = np.asarray(pc.or_(drugs.field("name").is_valid(), drugs.field("ingredients").is_valid()))
    given = named & ~_has_role(roles, "DN")
    suspect = _or_first(_has_role(roles, *SUSPECT_ROLES), given, rows, size)
    # FDA takes the first suspect where none is marked primary. Among suspects of no stated rank there is no first.
    unranked = np.bincount(rows[_has_role(roles, "S")], minlength=size) > 0
    primary = _or_first(_has_role(roles, "PS"), suspect & ~_has_role(roles, "C") & ~unranked[rows], rows, size)
    return {"suspect_drugs": suspect, "primary_drugs": primary, "all_drugs": given}
