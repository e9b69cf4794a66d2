"""What a drug name says by itself: its form (METFORMIN HYDROCHLORIDE) and its moiety (METFORMIN)."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.resources import ingest_data
from pharos.records.cases.schema import INGREDIENT_SEPARATOR


def rules() -> dict[str, Any]:
    return ingest_data("drug_names")


def _any(*lists: str) -> str:
    return f"(?:{'|'.join(pattern for name in lists for pattern in rules()[name])})"


def _sub(names: pa.Array, pattern: str, replacement: str = "") -> pa.Array:
    # Testing is several times quicker than replacing, and most names do not match.
    matches = pc.match_substring_regex(names, pattern).fill_null(False)
    if not matches.true_count:
        return names
    return pc.replace_with_mask(names, matches, pc.replace_substring_regex(names.filter(matches), pattern, replacement))


def forms(names: pa.Array) -> pa.Array:
    """Tidied names without strength, dosage form or water of crystallisation."""
    amount, unit = r"\d[\d.,]* ?", _any("units")
    strength = rf"(?:{amount}/ ?)*{amount}{unit}(?: ?/ ?(?:{amount})?(?:{unit}|HR?|DOSE))*"
    names = _sub(names, rf"(?:,? (?:{strength}|\({strength}\)|{_any('forms', 'hydrates')}))+$")
    variants = rf"\b(?:{'|'.join(rules()['same'])})\b"
    respelt = pc.match_substring_regex(names, variants).fill_null(False)
    some = names.filter(respelt)
    usual = [
        re.sub(variants, lambda found: rules()["same"][found[0]], name, flags=re.ASCII) for name in some.to_pylist()
    ]
    names = pc.replace_with_mask(names, respelt, pa.array(usual, pa.string()))
    return _sub(names, rf"^(SODIUM|POTASSIUM|CALCIUM|MAGNESIUM) ({_any('after_cation')})$", r"\2 \1")


def moieties(forms: pa.Array) -> pa.Array:
    """Forms without their salt, ester or biosimilar's suffix."""
    bare = _sub(forms, rf"(?: {_any('salts', 'hydrates')})+$")
    bare = pc.if_else(pc.match_substring_regex(bare, rf"^{_any('not_drugs', 'salts')}$"), forms, bare)
    return _sub(bare, rf"({_any('suffixed')})-[A-Z]{{4}}$", r"\1")


def components(names: pa.Array) -> pa.Table:
    """The `form` and `moiety` of each substance that a name spells out, as in A/B, A AND B or BRAND (A).

    `row` is the name's place in `names`.
    """
    names = forms(names)
    apart = _sub(names, r" ?(?:[/+;&()\[\]]| AND | WITH ) ?", INGREDIENT_SEPARATOR * 2)
    doubtful = pc.match_substring_regex(names, rf"(?:^|[ /(\[-]){_any('doubtful')}(?:$|[ /)\]])")
    parts = pc.split_pattern(pc.if_else(doubtful, names, apart), INGREDIENT_SEPARATOR)
    rows, found = pc.list_parent_indices(parts), parts.flatten()
    several = pc.greater(pc.list_value_length(parts), 1).take(rows)
    found = pc.replace_with_mask(found, several, forms(pc.utf8_trim(found.filter(several), " ,.")))
    return pa.table({"row": rows, "form": found, "moiety": moieties(found)}).filter(pc.not_equal(found, ""))
