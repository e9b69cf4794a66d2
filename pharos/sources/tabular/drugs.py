"""A table's drugs, and their roles wherever it gives them: in a column, as a flag, or after the name."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Ints, holds
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources import words
from pharos.sources.faers import values
from pharos.sources.lists import Columns, drug_lists, tidied
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.columns import OF_A_DRUG
from pharos.sources.tabular.groups import Groups, distinct
from pharos.sources.tabular.items import ListSplitter

_ROLES = "suspect, concomitant, interacting, or PS, SS, C, I or DN"
_ROLE = r"(?:(?:not|non|primary|secondary|co)[- ]?)?suspect(?:ed)?|concomitant|interact(?:ing|ion)"
_ROLE_AFTER = rf"(?i)^(?P<name>.+?)[-–—:,(\[\s]+(?P<role>{_ROLE})(?: drug)?[)\]]?\.?$"
_CODE_AFTER = r"^(?P<name>.+?)\s*[(\[](?P<role>PS|SS|S|C|I|DN)[)\]]$"
_ROLE_BEFORE = rf"(?i)^[(\[]?(?P<role>{_ROLE})\s*[-–—:)\]]\s*(?P<name>.+)$"
_BRAND_AND_INGREDIENTS = r"^(?P<name>.*?) ?\((?P<ingredients>(?:[^()]|\([^()]*\))*)\)$"


def drugs(cells: Cells, cases: Groups, lists: ListSplitter, *, bracketed: bool, excepted: bool) -> Columns:
    """`bracketed`: each drug is written as its brand, with its ingredients in brackets.

    `excepted`: one column has all the drugs, and another names those of them that are not suspected.
    """
    # A column such as "Not suspected" holds either other drugs, or a yes or no for each of those in its row.
    said = cells.text("concomitant")
    is_flag = holds(cells.read("concomitant", _are_answers, pa.bool_()))
    rows, other = lists.items(cells.replacing(concomitant=pc.if_else(is_flag, None, said)), "concomitant")
    others = {"case": cases.of_row[rows], "name": other.text("concomitant"), "role": pa.repeat("C", len(rows))}

    flags = cells.replacing(concomitant=pc.if_else(is_flag, said, None)) if "concomitant" in cells else cells
    rows, drug = lists.items(flags, "drug", (*OF_A_DRUG, "concomitant"))
    name, role = _name_and_role(drug.text("drug"))
    flagged = drug.is_yes("concomitant")
    if excepted:
        flagged |= holds(pc.is_in(_in_case(cases.of_row[rows], name), _in_case(others["case"], others["name"])))
    role = pc.coalesce(drug.word("role", must_be=_ROLES).cast(pa.string()), role, pc.if_else(flagged, "C", None))
    ingredients = _name_and_role(drug.text("ingredients"))[0]
    if bracketed:
        name, ingredients = _brand_and_ingredients(name)
    listed = {
        "case": cases.of_row[rows],
        "name": tidied(name),
        # A drug whose role is not given may be the suspect, and leaving it out could hide a signal.
        "role": pc.coalesce(role, _role_by_flag(drug, cases.taking(rows))).fill_null("S"),
        "ingredients": ingredients,
        "term": tidied(drug.text("indication")),
        "route": drug.text("route"),
        "dose_text": drug.text("dose"),
        "lot": words.known(drug.text("lot")),
        "start": drug.iso("start_date"),
        "end": drug.iso("end_date"),
    }
    answers = {name: drug.word(name, "yes_no").cast(pa.string()) for name in ("dechallenge", "rechallenge")}
    both = pa.concat_tables([pa.table(listed | answers), pa.table(others)], promote_options="default")
    # In a table with a row for each event, one drug may have different answers. Any Y wins, since it sorts last.
    return drug_lists(*distinct(both, highest=list(answers)), cases.size)


def _are_answers(text: str) -> bool:
    return all(words.word("yes_no", each) for each in re.split(r"[;|,\n]", text))


def _in_case(cases: Ints, names: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(pa.array(cases).cast(pa.string()), pc.utf8_upper(names), " ")


def _name_and_role(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    coded = texts.dictionary_encode()
    forms = [pc.extract_regex(coded.dictionary, pattern) for pattern in (_ROLE_AFTER, _CODE_AFTER, _ROLE_BEFORE)]
    name = pc.coalesce(*(pc.struct_field(form, "name") for form in forms), coded.dictionary)
    said = pc.coalesce(*(pc.struct_field(form, "role") for form in forms))
    role = values.each(said.dictionary_encode(), lambda text: words.word("role", text)).cast(pa.string())
    return name.take(coded.indices), role.take(coded.indices)


def _brand_and_ingredients(names: pa.Array) -> tuple[pa.Array, pa.Array]:
    parts = pc.extract_regex(names, _BRAND_AND_INGREDIENTS)
    brand, listed = pc.struct_field(parts, "name"), pc.struct_field(parts, "ingredients")
    unnamed = holds(pc.match_substring_regex(brand, "(?i)^$|not specified"))
    ingredients = pc.replace_substring_regex(listed, "; ?", re.escape(INGREDIENT_SEPARATOR))
    return pc.coalesce(pc.if_else(unnamed, listed, brand), names), ingredients


def _role_by_flag(drug: Cells, cases: Groups) -> pa.Array:
    """Beside a drug that is ticked as suspect, one with no tick is not."""
    flags = {"Y": "S", "N": "C"}
    role = drug.read(
        "suspected",
        lambda text: flags.get(words.word("yes_no", text) or "") or words.word("role", text),
        must_be="yes or no",
    ).cast(pa.string())
    beside_suspect = cases.any(holds(pc.equal(role, "S")))[cases.of_row]
    return pc.if_else(beside_suspect & holds(drug.text("suspected").is_null()), "C", role)
