"""Vaccines as VAERS names them: a type such as COVID19, and a product such as COVID19 (COVID19 (MODERNA)).

The type is stored as the ingredient, but two products of one type are different vaccines.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

from pharos.vocabulary.substances import rules

_PRODUCT = r"\(([^()]+)\)+$"
# The share of a source's drugs that must be named in this way. A guess.
_NEARLY_ALL = 0.9


class Vaccines:
    def __init__(self, spellings: pa.Table) -> None:
        """`spellings` is `ReportedNames.spellings`. A source whose names are not like VAERS's has no vaccines."""
        rows = spellings.filter(
            pc.field("ingredients").is_valid() & pc.match_substring_regex(pc.field("name"), _PRODUCT)
        )
        is_vaers = rows["cases"].to_numpy().sum() >= _NEARLY_ALL * spellings["cases"].to_numpy().sum()
        self._rows = rows if is_vaers else rows.slice(0, 0)
        self._types = set(self._rows["ingredients"].to_pylist())
        self._keys = [{_key(name), _key(re.findall(_PRODUCT, name)[0])} for name in self._rows["name"].to_pylist()]

    def named(self, name: str) -> pa.Table:
        """The spellings of the vaccine with this full name, brand or maker. Empty if the name is the code of a type."""
        key = None if name in self._types else _key(name)
        return self._rows.filter(pa.array([key in keys for keys in self._keys], pa.bool_()))


def _key(name: str) -> str:
    """A key that is the same for PREVNAR 13 and PREVNAR13, and for SPIKEVAX and MODERNA COVID-19 VACCINE."""
    words = re.sub(r"\b(?:COVID[- ]?19|COVID|VACCINE)\b", "", name)
    for maker, others in rules()["vaccines"].items():
        words = re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, [maker, *others]))})(?!\w)", maker, words)
    # SPIKEVAX (MODERNA) and PFIZER/BIONTECH name one maker twice.
    return "".join(dict.fromkeys(re.findall(r"\w+", words))) or name
