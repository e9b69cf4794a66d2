"""From FDA's name files to one dictionary. The first list that has a name decides, even if it is ambiguous there."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.names import tidy_all
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.vocabulary.dictionary import DRUGS_AT_FDA, OFFICIAL, PURPLE_BOOK, SYNONYM, Dictionary, keys
from pharos.vocabulary.fda_files import NameFileKind, read_name_file
from pharos.vocabulary.substances import forms, matches, moieties, renamed, without_salt

Claim = tuple[str, Sequence[str]]
"""A name, and the ingredients that one row gives it."""
Settled = dict[str, frozenset[str]]
"""The ingredients of each name, by its key. They are empty for a name whose rows disagree."""

_TAG = r" \[[A-Z][A-Z .-]*\]$"
_FORMULA = r"\d,\d|\d[A-Z]?\)?-[A-Z(]{3}|\(\d|\.[A-Z]+\.|[=:]|^.{70}"
_GREEK = r" (?:ALFA|BETA|GAMMA|DELTA|EPSILON|ZETA|THETA|KAPPA|OMEGA)\b"
# Shorter synonyms are abbreviations, which mean other things in other places.
_SHORTEST_SYNONYM = 4


def compile_names(paths: Sequence[Path]) -> Dictionary:
    rows: dict[NameFileKind, list[dict[str, str]]] = defaultdict(list)
    for kind, table in (each for path in paths for each in read_name_file(path).items()):
        table = _drugs_of_unii(table) if kind == "unii" else table
        tidied = {name: tidy_all(table[name].combine_chunks()).fill_null("") for name in table.column_names[:-1]}
        rows[kind] += pa.table(tidied).filter((pc.field("name") != "") & (pc.field("ingredients") != "")).to_pylist()
    official, synonyms = (_settled(claims, {}) for claims in _unii(rows["unii"]))
    named = {key: min(found) for key, found in (synonyms | official).items() if len(found) == 1}
    parents = _parents(rows["drugsatfda"], official, {row["name"] for row in rows["unii"] if row["type"] == "INN"})
    drugs = [(row["name"], re.split(" ?; ?", row["ingredients"])) for row in rows["drugsatfda"]]
    biologicals, described = _purple_book(rows["purplebook"], named)
    lists = [
        (OFFICIAL, official),
        (DRUGS_AT_FDA, _settled(_officially(_themselves(drugs), named), parents)),
        (DRUGS_AT_FDA, _settled(_officially(drugs, named), parents)),
        # UNII gives some combinations one ingredient, and no biosimilar its suffix.
        (PURPLE_BOOK, _settled(_officially(biologicals, named), parents)),
        (SYNONYM, synonyms),
        (PURPLE_BOOK, _settled(_officially([*described, *_themselves([*biologicals, *described])], named), parents)),
    ]
    lists += [(source, _settled(_shortened(settled), parents)) for source, settled in lists[2:]]
    entries = {key: (found, source) for source, settled in reversed(lists) for key, found in settled.items()}
    joined = {key: (INGREDIENT_SEPARATOR.join(sorted(found)), by) for key, (found, by) in entries.items() if found}
    return Dictionary.of(joined, parents)


def _each(texts: Iterable[str], *steps: Callable[[pa.Array], pa.Array]) -> dict[str, str]:
    """Map each distinct text to the result of applying these Arrow functions in turn."""
    distinct = list(set(texts))
    made = pa.array(distinct, pa.string())
    for step in steps:
        made = step(made)
    return dict(zip(distinct, made.to_pylist(), strict=True))


def _settled(claims: Sequence[Claim], parents: dict[str, str]) -> Settled:
    """Each name's ingredients. If its rows differ only in their salts, it gets the ingredients without salt."""
    key = _each((name for name, _ in claims), keys)
    form = _each((each for _, ingredients in claims for each in ingredients), forms)
    # The rules of spelling know a few names for combinations.
    parts = {each: [spelt] if "/" in each else spelt.split("/") for each, spelt in form.items()}
    bare = _each(chain.from_iterable(parts.values()), without_salt, lambda names: renamed(names, parents))
    moiety = _each(bare.values(), moieties)
    said: dict[str, set[frozenset[str]]] = defaultdict(set)
    for name, ingredients in claims:
        said[key[name]].add(frozenset(part for each in ingredients if each for part in parts[each]))

    def agreed(mixtures: set[frozenset[str]]) -> frozenset[str]:
        if len(mixtures) == 1:
            return mixtures.pop()
        if len({frozenset(moiety[bare[each]] for each in mixture) for mixture in mixtures}) > 1:
            return frozenset()
        return frozenset(bare[each] for each in min(mixtures, key=sorted))

    return {name: agreed(mixtures) for name, mixtures in said.items()}


def _officially(claims: Sequence[Claim], named: Mapping[str, str]) -> list[Claim]:
    """The claims, with each ingredient under its official name."""
    key = _each((each for _, ingredients in claims for each in ingredients), forms, keys)
    return [(name, [named.get(key[each], each) for each in ingredients]) for name, ingredients in claims]


def _themselves(claims: Sequence[Claim]) -> list[Claim]:
    """A claim for each ingredient, that its name stands for itself."""
    return [(each, [each]) for each in {each for _, ingredients in claims for each in ingredients}]


def _shortened(settled: Settled) -> list[Claim]:
    """TOPROL-XL also gives the name TOPROL, ADDERALL 10 gives ADDERALL, and EPOGEN/PROCRIT gives both."""
    short = _each(settled, lambda names: pc.replace_substring_regex(names, r" [\d.]+$", ""), forms, without_salt)
    return [
        (name, sorted(found))
        for key, found in settled.items()
        for name in (short[key].split("/") if len(found) == 1 and re.fullmatch(r"\w+/\w+", key) else [short[key]])
        if name != key
    ]


def _drugs_of_unii(table: pa.Table) -> pa.Table:
    """Keep UNII's rows for drugs, without codes and formulas. International names get the `type` INN."""
    name, kind, substance = (pc.utf8_upper(table[c].combine_chunks()) for c in ("name", "type", "ingredients"))
    is_drug = pc.or_(matches(kind, "^(OF|BN)$"), matches(name, r"\[(INN|USAN|WHO-DD)\]$"))
    kind = pc.if_else(matches(name, r"\[INN\]$"), "INN", pc.if_else(matches(name, r"\[USAN\]$"), "OF", kind))
    table = pa.table({"name": name, "type": kind, "ingredients": substance, "line": table["line"]})
    table = table.filter(pc.is_in(substance, substance.filter(is_drug))).filter(pc.field("type") != "CD")
    table = table.filter(pc.invert(matches(table["name"], f"IMPURITY|{_FORMULA}")))
    for place in (0, 2):
        plain = pc.replace_substring_regex(table.column(place), f"{_TAG}|, UNSPECIFIED( FORM)?", "")
        table = table.set_column(place, table.column_names[place], plain)
    return table


def _unii(rows: Sequence[dict[str, str]]) -> tuple[list[Claim], list[Claim]]:
    """UNII's official names, and separately its brands and synonyms."""
    substances = {row["ingredients"] for row in rows}
    official: list[Claim] = [(each, [each]) for each in substances]
    synonyms: list[Claim] = []
    combinations: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        name, substance = row["name"], row["ingredients"]
        if " COMPONENT " in name:
            before, _, after = name.partition(" COMPONENT ")
            combinations[after[3:] if after.startswith("OF ") else before].add(substance)
        elif row["type"] in ("OF", "INN"):
            # UNII files proteins of one sequence together, but EPOETIN BETA is not EPOETIN ZETA.
            is_apart = re.match(_GREEK, name.removeprefix(substance)) or re.search(r"\BTOXIN[AB]\b", name)
            official += [] if name in substances else [(name, [name if is_apart else substance])]
        elif len(name) >= _SHORTEST_SYNONYM:
            synonyms.append((name, [substance]))
    # If UNII lists only one component of a combination, give it no ingredients instead of that one.
    mixtures: list[Claim] = [(name, sorted(parts) if len(parts) > 1 else []) for name, parts in combinations.items()]
    return official, [claim for claim in synonyms if claim[0] not in combinations] + mixtures


def _purple_book(rows: Sequence[dict[str, str]], named: Collection[str]) -> tuple[list[Claim], list[Claim]]:
    """Brands whose proper name lists known ingredients, then those whose proper name is a description."""
    parts = {row["ingredients"]: re.split(r",? AND |, |; ", row["ingredients"]) for row in rows}
    key = _each((part for each in parts.values() for part in each), forms, without_salt, keys)
    listed: list[Claim] = []
    described: list[Claim] = []
    for brands, proper in {(row["name"], row["ingredients"]) for row in rows if row["name"] != "N/A"}:
        is_list = all(key[part] in named for part in parts[proper])
        # Without UNII's names, only AND shows a list.
        ingredients = parts[proper] if is_list or re.search(r" AND \S+$", proper) else [proper]
        (listed if is_list else described).extend((brand, ingredients) for brand in re.split(" ?, ?", brands))
    return listed, described


def _parents(products: Sequence[dict[str, str]], official: Collection[str], inns: Collection[str]) -> dict[str, str]:
    """Map salts to their parent substances. A strength such as EQ 10MG BASE shows that an ingredient is a salt."""
    salts = set(_equivalents(products))
    bare = _each((salt for salt, _ in salts), forms, without_salt)
    parents = {}
    for salt, acid in sorted(salts):
        words = bare[salt].split()
        leading = [" ".join(words[:count]) for count in range(len(words) - 1, 0, -1)]
        # An international name is a whole substance, and a figure marks an isotope.
        if bare[salt] not in inns and not re.search(r"\d", salt):
            candidates = [acid, *leading] if acid.endswith(" ACID") else leading
            if parent := next((each for each in candidates if each in official), None):
                parents[bare[salt]] = parent
    # Drop parents that the spelling rules would refuse, such as SODIUM for SODIUM CHLORIDE.
    kept = _each((f"{parent} SULFATE" for parent in parents.values()), without_salt)
    moiety = _each([*parents, *parents.values()], moieties)
    return {
        salt: parent
        for salt, parent in parents.items()
        if kept[f"{parent} SULFATE"] == parent and moiety[salt] != moiety[parent]
    }


def _equivalents(products: Sequence[dict[str, str]]) -> Iterator[tuple[str, str]]:
    """Each ingredient whose strength is an equivalent, and of what."""
    for row in products:
        ingredients, strengths = re.split(" ?; ?", row["ingredients"]), row["strength"].split(";")
        if len(ingredients) == len(strengths):
            for ingredient, strength in zip(ingredients, strengths, strict=True):
                if found := re.match(r" ?EQ [\d.,]+ ?\S* ?([A-Z ]*)", strength):
                    yield ingredient, found[1].strip()
