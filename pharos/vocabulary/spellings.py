"""Showing a product's spellings: those that count and why, and those that come close and do not."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from pharos.records.base import Value
from pharos.settings import Product
from pharos.vocabulary.drugs import DrugNames, Meaning
from pharos.vocabulary.ingredients import DISPUTED, LEARNED, SPELT, STATED

_ALIKE = 80


class Spelling(Value):
    name: str
    ingredients: str | None
    cases: int
    why: str


def describe(meaning: Meaning, *, brands_known: bool = True) -> str:
    first, listed = min(meaning.ingredients, default=""), " + ".join(meaning.ingredients)
    if meaning.source is None and meaning.kind == "ingredient":
        return f"No report or name file gives the ingredient of {meaning.name}, so it means that name and its salts."
    by = "" if meaning.source in (None, STATED, SPELT) or first == meaning.name else f" ({_why(meaning.source)})"
    with_brands = (
        "its salts, brands and combinations"
        if brands_known
        else "its salts and combinations. This source gives no ingredients for some brands, and those are not counted"
    )
    return {
        "ingredient": f"{meaning.name} means {first}{by}, with {with_brands}.",
        "salt": f"{meaning.name} means that form only. Ask for {first} to count every form.",
        "combination": f"{meaning.name} means the combination {listed}{by}, under any name.",
        "name": f"{meaning.name} means only the reports that use that name.",
    }[meaning.kind]


def counted(names: DrugNames, product: Product) -> list[Spelling]:
    found: dict[str, Spelling] = {}
    for place, meaning in enumerate(names.meanings(product)):
        rows = names.spellings_of(meaning).to_pylist()
        readings = names.read(row["name"] for row in rows if not row["ingredients"])
        for row in rows:
            if place:
                why = f"your synonym {meaning.name}"
            elif meaning.kind == "name":
                why = _why(None)
            elif row["ingredients"]:
                why = "the report gives the ingredient"
            else:
                sources = (each["source"] for each in readings[row["name"]] if each["moiety"] in meaning.moieties)
                why = _why(next(sources, None))
            found.setdefault(row["spelling"], _spelling(row, why))
    return _ranked(list(found.values()))


def _why(source: str | None) -> str:
    if source == LEARNED:
        return "other reports give this name's ingredient"
    return "the name says so" if source in (None, STATED, SPELT, DISPUTED) else f"{source} says so"


def near_misses(names: DrugNames, product: Product) -> list[Spelling]:
    meanings, spellings = names.meanings(product), names.reported.spellings
    taken = pa.array(names.resolve(product, "spellings").values, pa.string())
    is_taken = pc.is_in(spellings["spelling"], taken)
    others = spellings.filter(pc.invert(is_taken))
    words = {word for meaning in meanings for word in (meaning.name, meaning.form, *meaning.ingredients) if word}
    if not words:
        return []
    mentions = pc.match_substring_regex(
        others["spelling"], "|".join(rf"\Q{w}\E" for w in words if "\\" not in w) or "$^"
    )
    # A misspelling matters only where no ingredient is given, and may be followed by a strength.
    bare = others.filter(pc.and_not(others["ingredients"].is_null(), mentions)).to_pylist()
    alike: set[int] = set()
    for word in words:
        starts = [" ".join(re.split("[ /]", row["name"])[: word.count(" ") + 1]) for row in bare]
        alike |= {at for *_, at in process.extract(word, starts, scorer=fuzz.ratio, score_cutoff=_ALIKE, limit=None)}
    found = [_spelling(bare[at], "spelt alike") for at in alike]
    # INVEGA HAFYERA may be what INVEGA is, but TYLENOL PM is not TYLENOL: a person must say.
    firsts = {name.partition(" ")[0] for name in spellings.filter(is_taken)["name"].to_pylist()}
    unresolved = set(names.reported.unresolved("suspect_drugs")["name"].to_pylist())
    found += [
        _spelling(row, "begins as a counted name does")
        for at, row in enumerate(bare)
        if at not in alike and row["name"] in unresolved and row["name"].partition(" ")[0] in firsts
    ]
    for row in others.filter(mentions).to_pylist():
        found.append(_spelling(row, "another product or ingredient" if row["ingredients"] else "holds the name"))
    return _ranked(found)


def _spelling(row: dict[str, Any], why: str) -> Spelling:
    return Spelling(name=row["name"], ingredients=row["ingredients"], cases=row["cases"], why=why)


def _ranked(spellings: list[Spelling]) -> list[Spelling]:
    return sorted(spellings, key=lambda each: (-each.cases, each.name, each.ingredients or ""))
