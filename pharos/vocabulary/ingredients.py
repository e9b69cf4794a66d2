"""Reading drug names as ingredients: from what other cases give, then from FDA's files, then from their spelling."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.names import tidy_all
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.vocabulary.dictionary import OFFICIAL, Dictionary
from pharos.vocabulary.mentions import spelt_out
from pharos.vocabulary.substances import (
    components,
    forms,
    looks_like_ingredient,
    matches,
    moieties,
    renamed,
    without_salt,
)

# A name means certain ingredients if this share of its cases give them. A guess.
AGREEMENT = 0.9

# How a name is known, besides the dictionary's sources.
STATED = "stated"
LEARNED = "learned"
DISPUTED = "disputed"
SPELT = "spelt"

_LEARNED = pa.schema({"form": pa.string(), "ingredients": pa.string()})


def split_spellings(counts: pa.Table) -> pa.Table:
    """Split each counted spelling into `name` and `ingredients`. `drug` is the ingredients if given, else the name."""
    spellings = counts["spellings"].combine_chunks()
    halves = pc.split_pattern(spellings, SPELLING_SEPARATOR, max_splits=1)
    name, given = pc.list_element(halves, 0), pc.list_element(halves, 1)
    given = pc.if_else(pc.equal(given, ""), None, given)
    columns = {"spelling": spellings, "name": name, "ingredients": given, "drug": pc.coalesce(given, name)}
    return pa.table(columns | {"cases": counts["cases"]})


def stated_moieties(spellings: pa.Table) -> pa.Table:
    """The moieties that any case gives as an ingredient."""
    parts = pc.split_pattern(spellings["ingredients"].unique().drop_null(), INGREDIENT_SEPARATOR).flatten()
    return pa.table({"moiety": moieties(without_salt(forms(pc.utf8_trim(parts.unique(), " .")))).unique()})


@dataclass(frozen=True)
class IngredientReader:
    dictionary: Dictionary
    stated: pa.Array
    learned: pa.Table = field(default_factory=_LEARNED.empty_table)

    def read(self, names: pa.Array) -> pa.Table:
        """A row for each substance in each tidied name.

        It has the `name`; the substance's `form`, `ingredient` and `moiety`; the `source` that knows it, if any; and
        whether the name spells out a `salt`. One that is not `listed` is a remark or a fragment: it is found when
        asked for, but is no ingredient of the name.
        """
        wholes = self._explained(names, forms(names))
        texts, unknown = wholes["form"].combine_chunks(), wholes["source"].combine_chunks().is_null()
        texts = pc.replace_with_mask(texts, unknown, spelt_out(texts.filter(unknown), self._are_ingredients))
        wholes = wholes.set_column(1, "form", texts)
        stated = pc.is_in(wholes["source"], pa.array([STATED, LEARNED])).combine_chunks()
        # A code such as FLU(H1N1) is one word, whatever is in it.
        is_open = pc.or_(wholes["source"].is_null(), pc.and_(stated, matches(texts, "[ /+;&]"))).combine_chunks()
        is_open = pc.and_(is_open, matches(texts, r"[\\/+;&()\[\]]| AND | WITH "))
        is_open = pc.or_(is_open, pc.equal(wholes["source"], LEARNED).fill_null(False).combine_chunks())
        closed = wholes.filter(pc.invert(is_open))
        found = closed.append_column("listed", pa.repeat(True, len(closed)))
        if is_open.true_count:
            found = pa.concat_tables([found, self._parts(wholes.filter(is_open))])
        form = found["form"].combine_chunks()
        bare = without_salt(form)
        ingredient = renamed(bare, self.dictionary.parents)
        spelt = pc.if_else(pc.or_(looks_like_ingredient(form), looks_like_ingredient(bare)), SPELT, None)
        columns = {"name": names.take(found["row"]), "form": form, "ingredient": ingredient}
        columns |= {"moiety": moieties(ingredient), "source": pc.coalesce(found["source"], spelt)}
        is_listed_salt = pc.and_(pc.equal(columns["name"], form), pc.not_equal(bare, ingredient))
        return pa.table(columns | {"salt": pc.or_(found["salt"], is_listed_salt), "listed": found["listed"]})

    def learn(self, spellings: pa.Table) -> pa.Table:
        """Each `form` of a name that comes with ingredients, and those `ingredients`; null where its cases disagree."""
        given = spellings.filter(pc.field("ingredients").is_valid() & (pc.field("name") != ""))
        names = forms(given["name"].combine_chunks()).dictionary_encode()
        ingredients = given["ingredients"].combine_chunks().dictionary_encode()
        # Reports that differ only in the salt agree. Most names come with one text, which need not be read.
        name_of, text_of = np.asarray(names.indices, np.int64), np.asarray(ingredients.indices, np.int64)
        several = np.bincount(np.unique(name_of << 32 | text_of) >> 32) > 1
        rivals = np.unique(text_of[several[name_of]])
        texts, mixture = ingredients.dictionary.take(rivals), np.zeros(len(ingredients.dictionary), np.int64)
        held = mixtures(texts, self.read(split_ingredients(texts)[1].unique()))
        mixture[rivals] = pa.array(["\n".join(sorted(each)) for each in held], pa.string()).dictionary_encode().indices
        votes = (
            pa.table({"name": names.indices, "mixture": mixture[text_of]})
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

    def _are_ingredients(self, texts: pa.Array) -> pa.Array:
        """Whether each text is an official name, has an ingredient's stem, or is an ingredient that a case gives."""
        bare = without_salt(forms(texts))
        is_official = pc.equal(self.dictionary.look_up(bare)[1], OFFICIAL).fill_null(False)
        by_stem = pc.and_not(looks_like_ingredient(bare), matches(bare, "[ -]"))
        return pc.or_(pc.or_(is_official, by_stem), pc.is_in(moieties(bare), self.stated))

    def _explained(self, names: pa.Array, form: pa.Array) -> pa.Table:
        """The `form` of each ingredient that a whole name is known to stand for, or else the name's own."""
        bare = without_salt(form)
        is_stated = pc.is_in(moieties(bare), self.stated)
        # UNII has a few combinations as one substance, and the rules of spelling know better.
        whole = pc.if_else(pc.and_not(matches(form, "/"), matches(names, "/")), form, names)
        listed, listed_by = self.dictionary.look_up(whole, form, bare)
        # An ingredient that reports state stays one, under its official name.
        is_listed = pc.if_else(is_stated, pc.equal(listed_by, OFFICIAL), listed.is_valid()).fill_null(False)
        is_salt = pc.not_equal(bare, form)
        # What is known of the ingredient alone must not lose the salt.
        listed = pc.if_else(pc.equal(listed, bare), form, listed)
        learned = self.learned.filter(pc.is_in(self.learned["form"], form))
        place = pc.if_else(is_stated, None, pc.index_in(form, learned["form"]))
        given = learned["ingredients"].take(place).combine_chunks()
        choices = pc.make_struct(given.is_valid(), place.is_valid(), is_listed, is_stated)
        source = pc.case_when(choices, LEARNED, DISPUTED, listed_by, STATED)
        texts = pc.split_pattern(pc.case_when(choices, given, form, listed, form, form), INGREDIENT_SEPARATOR)
        rows = pc.list_parent_indices(texts)
        return pa.table({"row": rows, "form": texts.flatten(), "source": source.take(rows), "salt": is_salt.take(rows)})

    def _parts(self, wholes: pa.Table) -> pa.Table:
        """Split names into their parts, and look up each part."""
        texts = forms(pc.utf8_trim(wholes["form"].combine_chunks(), " ."))
        pieces = components(texts)
        spelt = pieces["form"].combine_chunks()
        parts = self._explained(spelt, spelt)
        whole_of = np.asarray(pieces["row"].take(parts["row"]))
        bracketed = np.asarray(pieces["bracketed"].take(parts["row"]))
        known = np.asarray(pc.not_equal(parts["source"], DISPUTED).fill_null(False))

        def in_same_name(chosen: np.ndarray) -> np.ndarray:
            return np.bincount(whole_of[chosen], minlength=len(wholes)) > 0

        # A stated ingredient with figures or brackets in it, and no known part, is one: a virus strain, say.
        is_one = np.asarray(pc.and_(wholes["source"].is_valid(), matches(texts, r"[\d(\[]"))) & ~in_same_name(known)
        listed = known | ~(bracketed | in_same_name(known & bracketed)[whole_of] | is_one[whole_of])
        of = wholes.take(whole_of)
        is_learned = pc.equal(of["source"], LEARNED).fill_null(False)
        source = pc.if_else(is_learned, LEARNED, pc.coalesce(parts["source"], of["source"]))
        salt = pc.if_else(is_learned, of["salt"], parts["salt"])
        form = forms(parts["form"].combine_chunks())
        apart = pa.table({"row": of["row"], "form": form, "source": source, "salt": salt, "listed": listed})
        ones = wholes.set_column(1, "form", texts).filter(is_one)
        return pa.concat_tables([apart, ones.append_column("listed", pa.repeat(True, len(ones)))])


def split_ingredients(drugs: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The names under which these drugs are stored, each with its drug's row."""
    parts = pc.split_pattern(drugs, INGREDIENT_SEPARATOR)
    names = parts.flatten().dictionary_encode()
    return pc.list_parent_indices(parts), tidy_all(names.dictionary).fill_null("").take(names.indices)


def mixtures(drugs: pa.Array, readings: pa.Table) -> list[set[str]]:
    """The moieties in each drug, from the readings of the names under which it is stored."""
    rows, parts = split_ingredients(drugs)
    readings, known = readings.filter(pc.and_(readings["listed"], pc.is_in(readings["name"], parts))), defaultdict(set)
    for name, moiety in zip(readings["name"].to_pylist(), readings["moiety"].to_pylist(), strict=True):
        known[name].add(moiety)
    held: list[set[str]] = [set() for _ in range(len(drugs))]
    for row, part in zip(rows.to_pylist(), parts.to_pylist(), strict=True):
        held[row] |= known[part]
    return held
