"""Preferred terms, reaction groups and designated medical events. All names are tidied."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from pharos.common.errors import InputError
from pharos.common.tables.read import LINE, read_grid
from pharos.common.tables.read.terms import read_terms
from pharos.records.cases.names import tidy, tidy_all
from pharos.settings.products import VocabularySettings
from pharos.vocabulary.meddra import Meddra, read_meddra

_TERM = ("pt", "preferred term", "pt name", "meddra pt", "term", "reaction")
_QUERY_COLUMNS = {
    "group": ("fmq", "ocmq", "fmq name", "ocmq name", "query", "group"),
    "term": _TERM,
    "scope": ("final classification", "scope", "classification"),
}


@dataclass(frozen=True)
class Vocabulary:
    # Group name to preferred terms, and which of the groups are built in.
    groups: Mapping[str, frozenset[str]] = field(default_factory=dict)
    builtin: frozenset[str] = frozenset()
    # Lowest-level terms, and codes, to their preferred term.
    synonyms: Mapping[str, str] = field(default_factory=dict)
    # Preferred term to its primary system organ class.
    organ_classes: Mapping[str, str] = field(default_factory=dict)
    designated: frozenset[str] = frozenset()
    # Names of terms and groups, and of the terms alone.
    grave: frozenset[str] = frozenset()
    grave_terms: frozenset[str] = frozenset()
    non_medical: re.Pattern[str] | None = None
    findings: re.Pattern[str] | None = None
    investigations: re.Pattern[str] | None = None

    def preferred(self, term: str) -> str:
        return self.synonyms.get(term, term)

    def terms_of(self, name: str) -> frozenset[str]:
        """The preferred terms that a user means by a term's or a group's name."""
        return self.groups.get(name := tidy(name), frozenset()) | {self.preferred(name)}

    def is_non_medical(self, name: str) -> bool:
        return bool(self.non_medical and self.non_medical.search(name))

    def is_condition(self, term: str) -> bool:
        """Whether the term is a medical condition, and not a test, a procedure or a way of using the product."""
        return not (self.is_non_medical(term) or self.is_investigation(term))

    def is_investigation(self, term: str) -> bool:
        """Whether the term is a test, its result or a procedure."""
        return self.is_finding(term) or bool(self.investigations and self.investigations.search(term))

    def is_finding(self, term: str) -> bool:
        """Whether the term is a test result with a direction, such as "increased"."""
        return bool(self.findings and self.findings.search(term)) and not self.is_non_medical(term)


def load_vocabulary(settings: VocabularySettings) -> Vocabulary:
    meddra = read_meddra(settings.meddra, settings.scope) if settings.meddra else Meddra({}, {}, {})
    shipped = tomllib.loads(Path(__file__).with_name("builtin.toml").read_text("utf-8"))

    def preferred(terms: object) -> frozenset[str]:
        tidied = tidy_all(pa.array(terms, pa.string())).drop_null().to_pylist()
        return frozenset(meddra.synonyms.get(term, term) for term in tidied)

    grave = {tidy(name): preferred(terms) for name, terms in shipped["groups"].items()}
    listed = (_read_queries(settings.queries, settings.scope) if settings.queries else {}) | dict(settings.groups)
    own = meddra.groups | {tidy(name): preferred(terms) for name, terms in listed.items()}
    builtin = {name: terms for name, terms in grave.items() if settings.builtin and name not in own}
    grave_terms = frozenset[str]().union(*grave.values(), *(own[name] for name in grave if name in own))
    return Vocabulary(
        groups=builtin | own,
        builtin=frozenset(builtin),
        synonyms=meddra.synonyms,
        organ_classes=meddra.organ_classes,
        designated=preferred(
            read_terms(_present(settings.dme, "dme"), _TERM) if settings.dme else shipped["designated"]
        ),
        grave=grave_terms.union(grave),
        grave_terms=grave_terms,
        non_medical=re.compile("|".join(shipped["non_medical"])),
        findings=re.compile("|".join(shipped["findings"])),
        investigations=re.compile("|".join(shipped["investigations"])),
    )


def _read_queries(path: Path, scope: str) -> dict[str, tuple[str, ...]]:
    """Each group's terms in this scope. The broad scope includes the narrow terms. A term without a scope is narrow."""
    table = read_grid(_present(path, "queries"), _QUERY_COLUMNS, ["group", "term"])
    names = tidy_all(table["group"]).to_pylist()
    groups: dict[str, list[str]] = {}
    for group, term, breadth, line in zip(names, *(table[c].to_pylist() for c in ("term", "scope", LINE)), strict=True):
        if not (group and term):
            raise InputError(path, "this row lacks its group or its term", line)
        breadth = (breadth or "narrow").lower()
        if not breadth.startswith(("narrow", "broad", "algorithm")):
            raise InputError(path, f"the scope `{breadth}` is neither Narrow nor Broad", line)
        if breadth.startswith(("narrow", scope)):
            groups.setdefault(group, []).append(term)
    if not groups:
        raise InputError(path, f"it holds no group with a {scope} term")
    return {group: tuple(terms) for group, terms in groups.items()}


def _present(path: Path, setting: str) -> Path:
    if not path.is_file():
        raise InputError(path, f"there is no such file (vocabulary.{setting} in pharos.toml)")
    return path
