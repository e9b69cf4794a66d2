"""What the cases teach about drug names: which are ingredients, and what each other name stands for."""

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.vocabulary.substances import components, forms, moieties

# The share of a name's cases that must give the same ingredients for the name to mean them.
AGREEMENT = 0.9


def split_spellings(counts: pa.Table) -> pa.Table:
    """Counts by spelling, with its `name`, its `ingredients`, and whichever of the two is stored as the `drug`."""
    spellings = counts["spellings"].combine_chunks()
    halves = pc.split_pattern(spellings, SPELLING_SEPARATOR, max_splits=1)
    name, given = pc.list_element(halves, 0), pc.list_element(halves, 1)
    given = pc.if_else(pc.equal(given, ""), None, given)
    columns = {"spelling": spellings, "name": name, "ingredients": given, "drug": pc.coalesce(given, name)}
    return pa.table(columns | {"cases": counts["cases"]})


def stated_moieties(spellings: pa.Table) -> pa.Table:
    """The moieties that any case gives as an ingredient."""
    parts = pc.split_pattern(spellings["ingredients"].unique().drop_null(), INGREDIENT_SEPARATOR).flatten()
    return pa.table({"moiety": moieties(forms(pc.utf8_trim(parts.unique(), " ."))).unique()})


def learn(spellings: pa.Table) -> pa.Table:
    """Each `form` of a name that comes with ingredients, and those `ingredients`; null where its cases disagree."""
    given = spellings.filter(pc.field("ingredients").is_valid() & (pc.field("name") != ""))
    names = forms(given["name"].combine_chunks()).dictionary_encode()
    ingredients = given["ingredients"].combine_chunks().dictionary_encode()
    # Reports that differ only in the salt agree.
    mixtures: list[set[str]] = [set() for _ in range(len(ingredients.dictionary))]
    parts = components(ingredients.dictionary)
    for row, moiety in zip(parts["row"].to_pylist(), parts["moiety"].to_pylist(), strict=True):
        mixtures[row].add(moiety)
    mixture = pa.array(["\n".join(sorted(each)) for each in mixtures], pa.string()).dictionary_encode().indices
    votes = (
        pa.table({"name": names.indices, "mixture": mixture.take(ingredients.indices)})
        .append_column("ingredients", given["ingredients"])
        .append_column("cases", given["cases"])
        .sort_by([("cases", "descending"), ("ingredients", "ascending")])
        .group_by(["name", "mixture"], use_threads=False)
        .aggregate([("cases", "sum"), ("ingredients", "first")])
        .sort_by([("cases_sum", "descending")])
        .group_by("name", use_threads=False)
        .aggregate([("cases_sum", "sum"), ("cases_sum", "max"), ("ingredients_first", "first")])
    )
    agreed = pc.greater_equal(votes["cases_sum_max"], pc.multiply(votes["cases_sum_sum"], AGREEMENT))
    meaning = pc.if_else(agreed, votes["ingredients_first_first"], None)
    return pa.table({"form": names.dictionary.take(votes["name"]), "ingredients": meaning})


def read_names(stored: pa.Array, stated: pa.Array, lessons: pa.Table) -> pa.Table:
    """Each `form` and `moiety` that a `stored` name holds, and whether that was `learned` or the name says so.

    An ingredient with brackets or a slash in it also has a reading that is not `apart`, as the name that it is.
    """
    form = forms(stored)
    moiety = moieties(form)
    is_stated = pc.is_in(moiety, stated)
    taught = lessons["ingredients"].take(pc.index_in(form, lessons["form"].combine_chunks())).combine_chunks()
    taught = pc.if_else(is_stated, None, taught)
    parts = components(pc.coalesce(taught, form))
    rows = parts["row"]
    apart = {"stored": stored.take(rows), "form": parts["form"], "moiety": parts["moiety"]}
    apart |= {"learned": taught.is_valid().take(rows), "apart": pa.repeat(True, len(rows))}
    whole = {"stored": stored, "form": form, "moiety": moiety}
    whole |= dict.fromkeys(("learned", "apart"), pa.repeat(False, len(stored)))
    return pa.concat_tables([pa.table(apart), pa.table(whole).filter(is_stated)])
