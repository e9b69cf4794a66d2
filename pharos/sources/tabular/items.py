"""Cells that hold lists of drugs or reactions: splitting them, and refusing those that cannot be split safely."""

import json
import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Ints, holds
from pharos.common.tables.read import LINE
from pharos.common.tables.read.terms import BULLET, MARK
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources import words
from pharos.sources.faers import values
from pharos.sources.lists import places
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.columns import BETWEEN_COLUMNS
from pharos.sources.tabular.conventions import any_match
from pharos.sources.tabular.groups import Groups
from pharos.vocabulary.substances import any_of

_LINE_BREAK = re.compile(
    r"(?:[ \t]*(?:[\r\n\v\x85\u2028\u2029]|(?-i:\\[rn](?=[A-Z\W]))|_x000D_|<br ?/?>|</?(?:li|ul|ol|p)>))+",
    re.IGNORECASE,
)
# Most cells are like this, and nothing in them can be a bullet or a list.
_ONE_NAME = re.compile(r"[A-Za-z]{2}[A-Za-z0-9 -]*[A-Za-z0-9]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_NUMBERED = r"(?:\s*\d\d?|(?<=\n)[a-h])\)\s"
# Among bullets, a line that has none and begins in lower case goes on with the one before.
_BULLETED, _WRAP = re.compile(MARK), re.compile(r"\s*\n\s*(?=[a-z])")
_BULLET = re.compile(rf"^{BULLET}")
# In a cell that begins with 1. or 1), the following numbers separate its items.
_FIRST_NUMBER, _NEXT_NUMBER = re.compile(r"\(?1[.)]\s"), re.compile(r"[\s,;]+(?=\(?\d\d?[.)]\s)")
# A list as a program prints it: ["a", "b"] or {a,b}, perhaps inside a call such as c(...), Set(...) or array(...).
_CALL = re.compile(
    r"(?:(?-i:c)|[\w.]*(?:set|list|array|vector|tuple|seq|buffer|string|any))(?:\{\w+\}|<\w+>|\(\d+\) )?"
    r"[(\[{](.*?)(?:,\s*dtype=[^,]*)?[)\]}]",
    re.IGNORECASE | re.DOTALL,
)
_QUOTED = re.compile(r"""[ub]?(?:"((?:[^"\\]|\\.|"")*)"|'((?:[^'\\]|\\.|'')*)')|None|nan|NA|null|NULL|missing""")
_QUOTED_LIST = re.compile(rf"[(\[{{]\s*(?:(?:{_QUOTED.pattern})(?:\s*,\s*|\s+|(?=[)\]}}])))*[)\]}}]")
_ESCAPED_QUOTE = re.compile(r"""\\(['"/])|(')'""")
_BARE_LIST = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")
_BARE = re.compile(r'\s*(?:"([^"]*)"|([^,]+))')
_KEY = re.compile(r"""["']\s*(?::|=>)""")
_DEEPEST_CALL = 3
# In these columns, a single value is not copied to every item of the list beside it.
_OF_ONE_ITEM = ("ingredients", "organ_class")
# Under 2% of MedDRA's terms and of FAERS's drug names have a comma, and hardly any has no space after it.
_MANY_COMMAS, _MANY_LISTS = 0.1, 0.01
# Not in a number, or inside brackets.
_COMMA = re.compile(r"(?:,(?!\d)|(?<!\d),|[\uff0c\u3001])(?![^(\[]{0,200}[)\]])")
# Signs that may separate items. Between drugs, / + & and \ join one drug's ingredients, and are read as such.
_SIGNS = {"reaction": "/+&\\^~$:#*", "drug": "^~$:#*"}
# What is left of a program's list or record that could not be read as a list: one that is cut short, say.
_PRINTED = re.compile(r"""^[^\s(\[{]*[(\[{]+\s*["']|["']\s*[,:]\s*["']|^\[[\[{]""")


class ListSplitter:
    def __init__(self, separator: str | None, nothing: Collection[str] = ()) -> None:
        """`nothing` has the file's own words for what is missing."""
        self._nothing = nothing
        usual = rf"[;,|] ?\n|[;|\n\uff1b]|(?<=\s){MARK}|(?<=\S)•"
        pattern = {None: usual, "none": "(?!)"}.get(separator) or re.escape(separator or "")
        # Not inside brackets, as in AQUORAL [GLYCEROL;SILICON DIOXIDE].
        self._separator = re.compile(rf"(?:{pattern})(?:(?={_NUMBERED})|(?![^(\[\n]{{0,200}}[)\]]))")

    def split(self, texts: pa.Array) -> pa.ListArray:
        """An item that is missing keeps its place."""
        coded = texts.dictionary_encode()
        lists = [
            [item for cell in text.split(BETWEEN_COLUMNS) for item in self._items(cell)]
            for text in coded.dictionary.to_pylist()
        ]
        return pa.array(lists, pa.list_(pa.string())).take(coded.indices)

    def _items(self, cell: str) -> list[str | None]:
        names = [cell] if _ONE_NAME.fullmatch(cell) and not self._separator.search(cell) else self._names(cell)
        return [None if words.is_missing(name.upper()) or name.upper() in self._nothing else name for name in names]

    def _names(self, cell: str) -> list[str]:
        cell = _ODD_SPACE.sub(" ", cell)
        if (items := _printed_list(cell)) is None:
            lines = _NEXT_NUMBER.sub("\n", cell) if _FIRST_NUMBER.match(cell) else cell
            lines = _LINE_BREAK.sub("\n", _WRAP.sub(" ", lines) if _BULLETED.match(cell) else lines)
            items = self._separator.split(lines.strip("\n").rstrip(";|"))
        return [_BULLET.sub("", item.strip()) for item in items]

    def items(self, cells: Cells, column: str, beside: Sequence[str] = ()) -> tuple[Ints, Cells]:
        """Each item of a column's lists, its row, and the items in the same place in the cells beside it."""
        lists = self.split(cells.text(column))
        rows, items = np.asarray(pc.list_parent_indices(lists), np.int64), {column: lists.flatten()}
        count = pc.list_value_length(lists).fill_null(0).to_numpy()[rows]
        for name in (name for name in beside if name in cells):
            others = self.split(cells.text(name))
            found = pc.list_value_length(others).fill_null(0).to_numpy()[rows]
            # A single value applies to every item.
            unmatched = (found != count) & ((found != 1) | (name in _OF_ONE_ITEM))
            if name in ("role", "suspected", "concomitant"):
                wrong = cells.rows[LINE].take(rows[unmatched & (found > 0)])
                cells.refuse(wrong, "this row does not have as many roles as drugs")
            at = others.offsets.to_numpy()[rows] + np.where(found == count, places(rows), 0)
            paired = others.values.take(pa.array(at, mask=unmatched))
            # A single item takes the whole cell beside it: several ingredients, say, or a dose with a semicolon.
            between = INGREDIENT_SEPARATOR if name == "ingredients" else "; "
            whole = pc.binary_join(pa.ListArray.from_arrays(others.offsets, others.values.fill_null("")), between)
            items[name] = pc.if_else((count == 1) & (found > 1), whole.take(rows), paired)
        named = np.flatnonzero(holds(values.each(items[column].dictionary_encode(), words.is_name, pa.bool_())))
        return rows[named], cells.taking(rows[named], **{name: item.take(named) for name, item in items.items()})


def _printed_list(cell: str, depth: int = 0) -> list[str] | None:
    """None for a cell that is no such list."""
    if depth < _DEEPEST_CALL and (call := _CALL.fullmatch(cell)):
        inner = _printed_list(call[1].strip(), depth + 1)
        return _printed_list(f"[{call[1]}]", depth + 1) if inner is None else inner
    if _QUOTED_LIST.fullmatch(cell):
        return [_ESCAPED_QUOTE.sub(r"\1\2", double or single) for double, single in _QUOTED.findall(cell)]
    if _BARE_LIST.fullmatch(cell) and not _KEY.search(cell):
        return [quoted or plain for quoted, plain in _BARE.findall(cell[1:-1])]
    return None


def refuse_unsplit_lists(cells: Cells, column: str, cases: Groups) -> None:
    texts = cells.text(column).dictionary_encode()
    if not any_match(texts.dictionary, f"[,\uff0c\u3001(\\[{{{re.escape(_SIGNS[column])}]"):
        return
    lists = [
        [item.upper() for item in items if item] for items in ListSplitter(None).split(texts.dictionary).to_pylist()
    ]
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
    # If cases have a row for each term, the table does not use lists.
    codes = texts.indices.fill_null(0).to_numpy().astype(np.int64)
    one_text_each = bool((cases.highest(codes)[cases.of_row] == codes).all())
    is_usual = (one_text_each or column == "drug") and all(len(items) <= 1 for items in lists)
    if column == "reaction" and ending:
        found = lines(ending)
    elif len(sure) > _MANY_LISTS * len(texts):
        found = sure
    elif not is_usual or len(found := lines(set(pieces))) <= _MANY_COMMAS * len(texts):
        return
    cells.refuse(found, _cause(column, ",", "a comma"))


def _cause(column: str, sign: str, what: str) -> str:
    return (
        f"this {column} has {what}, and may be one name or several. Under [table] in pharos.toml, set "
        f'list_separator = {json.dumps(sign)} if they are lists, or else to what parts them, or to "none"'
    )
