"""Lists whose separator may also be part of a name, and so parts them only where the settings say so."""

import json
import re

import numpy as np
import pyarrow as pa

from pharos.common.tables.read import LINE
from pharos.sources.lists import holds
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.groups import Groups
from pharos.sources.tabular.habits import has
from pharos.sources.tabular.items import Lists
from pharos.vocabulary.substances import any_of

# Under 2% of MedDRA's terms and of FAERS's drug names have a comma, and hardly any has no space after it.
_MANY_COMMAS, _MANY_LISTS = 0.1, 0.01
# Not in a number, or inside brackets.
_COMMA = re.compile(r"(?:,(?!\d)|(?<!\d),|[\uff0c\u3001])(?![^(\[]{0,200}[)\]])")
# Among drugs, the first four join the ingredients of one, each of which is found when it is asked for.
_SIGNS = {"reaction": "/+&\\^~$:#*", "drug": "^~$:#*"}
# What is left of a program's list or record that could not be read as a list: one that is cut short, say.
_PRINTED = re.compile(r"""^[^\s(\[{]*[(\[{]+\s*["']|["']\s*[,:]\s*["']|^\[[\[{]""")


def refuse_unsplit_lists(cells: Cells, column: str, cases: Groups) -> None:
    texts = cells.text(column).dictionary_encode()
    if not has(texts.dictionary, f"[,\uff0c\u3001(\\[{{{re.escape(_SIGNS[column])}]"):
        return
    lists = [[item.upper() for item in items if item] for items in Lists(None).split(texts.dictionary).to_pylist()]
    alone = {item for items in lists for item in items}

    def lines(items: set[str]) -> pa.ChunkedArray:
        holding = pa.array([not items.isdisjoint(each) for each in lists], pa.bool_())
        return cells.rows[LINE].filter(holds(holding.take(texts.indices)))

    if printed := {item for item in alone if _PRINTED.search(item)}:
        cause = f"this {column} looks like a list in brackets, but cannot be read as one. Write it as: First; Second"
        cells.refuse(lines(printed), cause)
        return
    for sign in _SIGNS[column]:
        if joined := {item for item in alone if sign in item and alone.issuperset(map(str.strip, item.split(sign)))}:
            cells.refuse(lines(joined), _cause(column, sign, f"`{sign}` between names that also stand alone"))
    pieces = {item: each for item in alone if len(each := _COMMA.split(item)) > 1}
    if column == "drug":
        qualified = re.compile(rf" {any_of('qualifiers', 'forms')}\b")
        pieces = {item: each for item, each in pieces.items() if not qualified.match(each[-1])}
    starts = alone | {each[0].strip() for each in pieces.values()}
    # No term ends in another term. A drug's name may end in another's, and is then read as a combination.
    ending = {item for item, each in pieces.items() if each[-1].strip() in starts}
    sure = lines(ending | {item for item, each in pieces.items() if each[-1][:1].isalpha()})
    # With a row for each term, a case has several texts.
    one_text_each = len(np.unique(cases.of_row << 32 | texts.indices.fill_null(0).to_numpy())) == cases.size
    habit = (one_text_each or column == "drug") and all(len(items) <= 1 for items in lists)
    if column == "reaction" and ending:
        found = lines(ending)
    elif len(sure) > _MANY_LISTS * len(texts):
        found = sure
    elif not habit or len(found := lines(set(pieces))) <= _MANY_COMMAS * len(texts):
        return
    cells.refuse(found, _cause(column, ",", "a comma"))


def _cause(column: str, sign: str, what: str) -> str:
    return (
        f"this {column} has {what}, and may be one name or several. Under [table] in pharos.toml, set "
        f'list_separator = {json.dumps(sign)} if they are lists, or else to what parts them, or to "none"'
    )
