"""What a drug name says by itself: its form (METFORMIN HYDROCHLORIDE), and the ingredient in that (METFORMIN)."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.resources import ingest_data
from pharos.records.cases.schema import INGREDIENT_SEPARATOR


def rules() -> dict[str, Any]:
    return ingest_data("drug_names")


def any_of(*lists: str) -> str:
    return f"(?:{'|'.join(pattern for name in lists for pattern in rules()[name])})"


def salt_pattern() -> str:
    return f"(?:{any_of('multipliers')}?{any_of('salts')})"


def matches(names: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(names, pattern).fill_null(False)


def _sub(names: pa.Array, pattern: str, replacement: str = "") -> pa.Array:
    # Testing is several times quicker than replacing, and most names do not match.
    found = matches(names, pattern)
    if not found.true_count:
        return names
    return pc.replace_with_mask(names, found, pc.replace_substring_regex(names.filter(found), pattern, replacement))


def forms(names: pa.Array) -> pa.Array:
    """Tidied names without strength, dosage form or water of crystallisation, and in FAERS's spelling."""
    names = _without_presentation(_sub(names, " ?[®™]"))
    names = _sub(names, rf"^{any_of('makers', 'for_whom')}[ -]([A-Z]{{4}})", r"\1")
    # Such a bracket says which substance it is, where others hold a brand, a maker or a remark.
    names = _sub(names, r" \(((?:HUMAN|RECOMBINANT|RDNA|PORCINE|BOVINE|RABBIT|EQUINE)[A-Z ]*)\)", r" \1")
    names = _sub(_respelt(names), r"^(?:ADO|FAM)[- ]([A-Z]+MAB)", r"\1")
    swapped = _sub(
        names, rf"^(SODIUM|POTASSIUM|CALCIUM|MAGNESIUM|CHOLINE|MEGLUMINE) ({any_of('after_cation')})$", r"\2 \1"
    )
    names = names if swapped is names else pc.if_else(matches(swapped, f"^{salt_pattern()} "), names, swapped)
    return _sub(names, rf"^([A-Z]{{5,}}{any_of('before_any_salt')})[ -]({any_of('drugs_in_ate')})\b", r"\1/\2")


def _without_presentation(names: pa.Array) -> pa.Array:
    """METFORMIN 500 MG - FILM-COATED TABLETS becomes METFORMIN."""
    amount, unit = r"\d[\d.,]* ?", any_of("units")
    strength = rf"(?:{amount}[/+] ?)*{amount}{unit}(?: ?[/+] ?(?:{amount})?(?:{unit}|HR?|DOSE))*"
    word = rf"(?:{strength}|(?:MIX ?)?{amount}/ ?{amount}|{any_of('forms', 'hydrates', 'makers')})"
    gap, dash = "(?:[,:]? | ?[-—] | ?— ?| -)", " [-—] "
    # After a strength and a dosage form, words that are in no list still describe the product: SOLUTION FOR CATS.
    # But another ingredient may follow IN, a figure or a sign, or stand in brackets.
    form = f"(?:{'|'.join(each for each in rules()['forms'] if each != 'IN')})"
    description = rf"{form}(?: [^\d(\[/+&;]*)?(?: FOR [^(\[]*)?"
    names = _sub(names, rf"(?:{gap}{strength}(?:{gap}|-)|{dash}){description}( [(\[].*)?$", r"\1")
    names = _sub(names, rf"(?:{gap}(?:{word}|\({word}(?:{gap}{word})*\))|-{strength})+$")
    # Other words after a strength and a dash may be an ingredient or a remark, as they may be in brackets.
    return _sub(names, rf"{gap}{strength}{dash}(.+)$", r" (\1)")


def _respelt(names: pa.Array) -> pa.Array:
    usual = {re.sub("[- ]", "", variant): name for variant, name in rules()["same"].items()}
    variants = rf"\b(?:{'|'.join(variant.replace('-', '[- ]?') for variant in rules()['same'])})\b"
    found = matches(names, variants)
    respelt = [
        re.sub(variants, lambda variant: usual[re.sub("[- ]", "", variant[0])], name, flags=re.ASCII)
        for name in names.filter(found).to_pylist()
    ]
    return pc.replace_with_mask(names, found, pa.array(respelt, pa.string()))


def without_salt(forms: pa.Array) -> pa.Array:
    """The ingredient of each form: without its salt, its ester, or the affixes that FDA gives to biologicals."""
    bare = _sub(forms, rf"(?: (?:{salt_pattern()}|{any_of('hydrates')}))+$")
    bare = _sub(bare, rf"^([A-Z]{{5,}}{any_of('before_any_salt')}) [A-Z]+ATE$", r"\1")
    bare = pc.if_else(matches(bare, rf"^(?:{any_of('not_drugs')}|{salt_pattern()})$"), forms, bare)
    # ALFA and BETA tell substances apart, however they are joined on.
    bare = _sub(_sub(bare, r"-(ALFA|BETA)$", r" \1"), rf"({any_of('suffixed')}) ?- ?[A-Z]{{4}}$", r"\1")
    return renamed(_sub(bare, r"^(?:TBO|ZIV)-"), rules()["parents"])


def renamed(names: pa.Array, new_names: dict[str, str]) -> pa.Array:
    old, new = (pa.array(list(side), pa.string()) for side in (new_names, new_names.values()))
    return pc.coalesce(new.take(pc.index_in(names, old)), names)


def moieties(names: pa.Array) -> pa.Array:
    """A key for comparing names: the same for an acid and its -ate, and for US and international spellings."""
    for letters, usual in [*rules()["letters"], ["-", ""], [" ", ""]]:
        names = pc.replace_substring(names, letters, usual)
    return names


def looks_like_ingredient(forms: pa.Array) -> pa.Array:
    return matches(forms, rf"(?:{any_of('stems')}|[A-Z] {salt_pattern()})$")


def is_doubtful(names: pa.Array) -> pa.Array:
    return matches(names, rf"(?:^|[ /(\[-]){any_of('doubtful')}(?:$|[ /)\]])")


def components(names: pa.Array) -> pa.Table:
    """The `form` of each substance that a form spells out, as in A/B, A AND B or BRAND (A).

    `row` is the name's place in `names`. A part is `bracketed` if it comes after the name's first opening bracket.
    """
    marked = _sub(names, r"^([^(\[]+)[(\[]", "\\1(\n(")
    apart = _sub(marked, r" ?(?:[/+;&()\[\]]| AND | WITH ) ?", INGREDIENT_SEPARATOR * 2)
    halves = pc.split_pattern(pc.if_else(is_doubtful(names), names, apart), "\n")
    name_of = pc.list_parent_indices(halves)
    second = pc.not_equal(pa.arange(0, len(name_of)), halves.offsets.take(name_of))
    parts = pc.split_pattern(halves.flatten(), INGREDIENT_SEPARATOR)
    half_of, found = pc.list_parent_indices(parts), parts.flatten()
    rows = name_of.take(half_of)
    cut = pc.not_equal(found, names.take(rows))
    if cut.true_count:
        found = pc.replace_with_mask(found, cut, forms(pc.utf8_trim(found.filter(cut), " ,.")))
    return pa.table({"row": rows, "form": found, "bracketed": second.take(half_of)}).filter(pc.not_equal(found, ""))
