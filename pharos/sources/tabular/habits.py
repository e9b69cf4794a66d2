"""What only a whole file shows: whether NA is Namibia, and what parts the items in a cell."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.tables.read import LINE
from pharos.sources.lists import holds
from pharos.sources.tabular.cells import Cells

# Namibia, Nicaragua and Nauru; or not available, no information and not reported.
_COUNTRY_OR_NOTHING = pa.array(["NA", "NI", "NR"])
# Under 2% of MedDRA's terms have a comma, and hardly any ends in another term.
_MANY_COMMAS, _MANY_LISTS = 0.1, 0.01
# Not in a number, at the end of a line, or inside brackets.
_COMMA = re.compile(r"(?:,(?!\d)|(?<!\d),)(?! ?(?:\n|<BR))(?![^(\[]{0,200}[)\]])")


class Habits:
    def __init__(self) -> None:
        self._for_nothing: set[str] = set()
        self._country_codes = False
        self._roles_by_line = self._roles_otherwise = False

    def look_at(self, part: pa.Table) -> None:
        if "role" in part.column_names:
            self._roles_by_line |= _has(part["role"], r"\n")
            self._roles_otherwise |= _has(part["role"], r"[;|]")
        if "country" in part.column_names:
            countries = part["country"].unique()
            self._country_codes |= _has(
                countries.filter(pc.invert(pc.is_in(countries, _COUNTRY_OR_NOTHING))), r"^\w\w$"
            )
            for column in part.drop_columns(["country", LINE]).columns:
                self._for_nothing |= set(column.filter(pc.is_in(column, _COUNTRY_OR_NOTHING)).unique().to_pylist())

    @property
    def drugs_by_line(self) -> bool:
        """Each drug has a line in its cell, and a semicolon joins the ingredients of one."""
        return self._roles_by_line and not self._roles_otherwise

    def countries(self, cells: Cells) -> Cells:
        """NA is a country only among other codes, in a file that does not write it for what is missing."""
        nothing = pa.array(self._for_nothing, pa.string()) if self._country_codes else _COUNTRY_OR_NOTHING
        missing = pc.is_in(cells.text("country"), nothing)
        cells.note(cells.rows[LINE].filter(missing), "the country is taken to be missing, and not to be a code")
        return cells.replacing(country=pc.if_else(missing, None, cells.text("country")))


def _has(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts.unique(), pattern)).as_py())


def refuse_comma_lists(cells: Cells, column: str, one_row_each: bool) -> None:
    """A comma may be part of a name, so it parts a list only where the settings say so."""
    texts = cells.text(column).dictionary_encode()
    if not _has(texts.dictionary, ","):
        return
    pieces = [_COMMA.split(text) for text in pc.utf8_upper(texts.dictionary).to_pylist()]
    starts = {each[0].strip() for each in pieces}

    def lines(tests: list[bool]) -> pa.ChunkedArray:
        return cells.rows[LINE].filter(holds(pa.array(tests).take(texts.indices)))

    with_commas = lines([len(each) > 1 for each in pieces])
    sure = lines([len(each) > 1 and (each[-1].strip() in starts or each[-1][:1].isalpha()) for each in pieces])
    if column == "drug":
        alone = {each[0] for each in pieces if len(each) == 1}
        with_commas = lines([len(each) > 1 and each[0] in alone for each in pieces])
    likely = one_row_each and len(with_commas) > _MANY_COMMAS * len(texts) and not _has(texts.dictionary, r"[;|\n]")
    if likely or len(sure) > _MANY_LISTS * len(texts):
        cause = (
            f"this {column} has a comma, and may be one name or several. Under [table] in pharos.toml, set "
            'list_separator = "," if they are lists, or else to what parts them, or to "none"'
        )
        cells.refuse(with_commas if likely else sure, cause)
