"""The user's own MedDRA release: the `.asc` files of its `MedAscii` folder."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from pharos.common.errors import InputError
from pharos.records.cases.names import tidy_all

_CHILD, _PREFERRED_TERM = "0", "4"
_NARROW = "2"


class Meddra(NamedTuple):
    synonyms: dict[str, str]
    organ_classes: dict[str, str]
    groups: dict[str, frozenset[str]]


def read_meddra(folder: Path, scope: str) -> Meddra:
    """HLTs, SOCs and SMQs become groups. A term is under its primary SOC only."""
    files = {path.name.lower(): path for path in sorted(folder.rglob("*")) if path.suffix.lower() == ".asc"}
    if missing := [name for name in ("llt.asc", "mdhier.asc") if name not in files]:
        raise InputError(folder, f"{' and '.join(missing)} not found; vocabulary.meddra must name a MedAscii folder")
    terms, organ_classes = {}, {}
    groups: dict[str, set[str]] = defaultdict(set)
    for code, term, high_level, organ_class, primary in _rows(files["mdhier.asc"], 0, 4, 5, 7, 11):
        terms[code] = term
        groups[f"{high_level} (HLT)"].add(term)
        if primary == "Y":
            organ_classes[term] = organ_class
            groups[f"{organ_class} (SOC)"].add(term)
    synonyms = dict(terms)
    for code, name, parent in _rows(files["llt.asc"], 0, 1, 2):
        if parent in terms:
            synonyms[code] = synonyms[name] = terms[parent]
    # A name that is both a preferred term and another's lowest-level term is the former.
    for term in terms.values():
        synonyms.pop(term, None)
    if "smq_list.asc" in files and "smq_content.asc" in files:
        groups |= _standardised_queries(files, terms, scope)
    return Meddra(synonyms, organ_classes, {name: frozenset(members) for name, members in groups.items() if members})


def _standardised_queries(files: dict[str, Path], terms: dict[str, str], scope: str) -> dict[str, set[str]]:
    own: dict[str, set[str]] = defaultdict(set)
    children: dict[str, set[str]] = defaultdict(set)
    for query, code, level, breadth, status in _rows(files["smq_content.asc"], 0, 1, 2, 3, 6):
        if status != "I" and level == _CHILD:
            children[query].add(code)
        elif status != "I" and level == _PREFERRED_TERM and code in terms and (breadth == _NARROW or scope == "broad"):
            own[query].add(terms[code])

    def expanded(query: str) -> set[str]:
        family, newest = set(), {query}
        while newest:
            family |= newest
            newest = {child for each in newest for child in children[each]} - family
        return {term for each in family for term in own[each]}

    return {name: expanded(code) for code, name, status in _rows(files["smq_list.asc"], 0, 1, 7) if status != "I"}


def _rows(path: Path, *fields: int) -> Iterator[tuple[str, ...]]:
    """These fields of each line, tidied. The English edition is in cp1252."""
    rows = []
    for number, line in enumerate(path.read_text("cp1252", "replace").split("\n"), 1):
        if line.strip():
            rows.append(line.split("$"))
            if len(rows[-1]) <= max(fields):
                raise InputError(path, f"expected at least {max(fields) + 1} fields between `$` signs", number)
    columns = (tidy_all(pa.array([row[n] for row in rows], pa.string())).fill_null("").to_pylist() for n in fields)
    return zip(*columns, strict=True)
