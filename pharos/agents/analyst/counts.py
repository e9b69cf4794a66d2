"""The counts of products' pairs in one source, from the totals that the engine keeps up."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import chain
from typing import TypeVar, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.analyst.reading import stored_terms
from pharos.agents.sentinel.calendar import Calendar, day_date
from pharos.common.arrays import Ints, unique
from pharos.records.cases.selection import FATAL, NON_SERIOUS, AnyOf, Dimension, Sets
from pharos.records.signal import Level, Subject, queue_weeks
from pharos.settings import Product
from pharos.store.dataset import Dataset
from pharos.store.questions import RunsQueries

Key = TypeVar("Key")

DEATHS = "DEATHS"
_CASES_AT_ONCE = 200_000
_SUBJECT = list(Subject._fields)
_SUMS = ["cases", "serious_cases", "deaths"]


class Counts:
    def __init__(self, dataset: Dataset, products: Sequence[Product], cutoff: date, until: date | None = None) -> None:
        self.dataset, self.cutoff = dataset, cutoff
        self.names = dataset.drug_names.resolve_all(products)
        self.selection, self._keep = replace(dataset.everything, until=until), until is None
        self._drugs = Sets("drug", self.names, kept_as=f"products {sorted(self.names)}")
        self._read: dict[object, pa.Table] = {}

    def pairs(self, wanted: Collection[Subject] | None = None) -> pa.Table:
        """A row for each of these pairs or else for all that have a case, with the four counts and the grave cases."""
        counts = self._by_subject(self._drugs, "seriousness")
        if wanted is not None:
            counts = counts.join(_table(wanted), _SUBJECT, join_type="left semi")
        counts = _summed(counts, _SUBJECT)
        if wanted is not None:
            counts = _table(wanted).join(counts, _SUBJECT)
        everywhere = _summed(self._by_subject("seriousness"), _SUBJECT[1:]).select([*_SUBJECT[1:], "cases"])
        exposed = _summed(self._count(self._drugs, "seriousness"), ["drug"]).select(["drug", "cases"])
        counts = counts.join(exposed.rename_columns({"cases": "drug_cases"}), "drug")
        counts = counts.join(everywhere.rename_columns({"cases": "reaction_cases"}), _SUBJECT[1:])
        total = pc.sum(self._count("seriousness")["cases"], min_count=0)
        numbers = {name: counts[name].fill_null(0) for name in (*_SUMS, "drug_cases", "reaction_cases")}
        numbers["total_cases"] = pa.repeat(total, len(counts))
        return pa.table({name: counts[name] for name in _SUBJECT} | numbers)

    def last_weeks(self, wanted: Collection[Subject]) -> dict[Subject, list[int | None]]:
        """As `Figures.last_weeks`."""
        weeks, calendar = queue_weeks(self.cutoff), Calendar(self.dataset.source.coverage, self.cutoff)
        covered = set(map(day_date, calendar.last_weeks(len(weeks)).tolist()))
        # From the start of a quarter, so that the same total serves for three months.
        since = weeks[0].replace(month=weeks[0].month - (weeks[0].month - 1) % 3, day=1)
        counts = self._by_subject(self._drugs, "week", since=since).join(
            _table(wanted), _SUBJECT, join_type="left semi"
        )
        place, empty = {week: n for n, week in enumerate(weeks)}, [0 if week in covered else None for week in weeks]
        found = {subject: list(empty) for subject in wanted}
        for *subject, week, cases in zip(
            *counts.select([*_SUBJECT, "week", "cases"]).to_pydict().values(), strict=True
        ):
            if week in covered and week in place:
                found[Subject(*subject)][place[week]] = cases
        return found

    def reported_terms(self, subjects: Iterable[Subject]) -> dict[Subject, list[str]]:
        """The preferred terms of each reaction. Of a group's, those that the product's cases have, if any."""
        groups = self.dataset.vocabulary.groups
        found = {each: [each.reaction] if each.level == "term" else [] for each in subjects}
        members = {each: sorted(groups.get(each.reaction, ())) for each in found if each.level == "group"}
        if members:
            asked = {Subject(each.drug, "term", term) for each, terms in members.items() for term in terms}
            counts = self._by_subject(self._drugs, "seriousness").join(_table(asked), _SUBJECT, join_type="left semi")
            had = set(zip(counts["drug"].to_pylist(), counts["reaction"].to_pylist(), strict=True))
            found |= {each: [t for t in terms if (each.drug, t) in had] or terms for each, terms in members.items()}
        return found

    def cases(self, subjects: Collection[Subject], columns: Sequence[str]) -> Iterator[dict[str, pa.Table]]:
        """The cases of these terms and groups, newest first: by product, and for a few products at a time."""
        terms: dict[str, set[str]] = {}
        for each in subjects:
            terms.setdefault(each.drug, set()).update(stored_terms(self.dataset, each.level, each.reaction))
        for drugs in self._asked_together(terms):
            column, names = self.names[drugs[0]].column, {drug: self.names[drug].values for drug in drugs}
            wanted = AnyOf(column, chain(*names.values())), AnyOf("terms", chain(*(terms[drug] for drug in drugs)))
            cases = self.dataset.find(self.selection.where(*wanted), list(dict.fromkeys([*columns, column])))
            yield {drug: cases.take(rows) for drug, rows in rows_holding(cases[column], names).items()}

    def _asked_together(self, terms: Mapping[str, Collection[str]]) -> Iterator[list[str]]:
        """One question for several products also brings each one's cases with the others' terms.

        That suits the embedded engine, which scans every case for each question, and not a cluster, which sends them.
        """
        if isinstance(self.dataset.store.stored, RunsQueries) or len(terms) < 2:
            yield from ([drug] for drug in terms)
            return
        counts = self._by_subject(self._drugs, "seriousness")
        counts = counts.filter(pc.field("reaction").isin(pa.array(set(chain(*terms.values())), pa.string())))
        sizes = dict(zip(*counts.group_by("drug").aggregate([("cases", "sum")]).to_pydict().values(), strict=True))
        for column in sorted({self.names[drug].column for drug in terms}):
            drugs, size = list[str](), 0
            for drug in (drug for drug in terms if self.names[drug].column == column):
                if drugs and size + sizes.get(drug, 0) > _CASES_AT_ONCE:
                    yield drugs
                    drugs, size = [], 0
                drugs, size = [*drugs, drug], size + sizes.get(drug, 0)
            yield drugs

    def touched_by(self, terms: Mapping[str, Collection[str]]) -> set[Subject]:
        """The pairs that a change to the cases of these products and preferred terms can move."""
        return {
            subject
            for drug, own in terms.items()
            for subject in (
                Subject(drug, "deaths", DEATHS),
                *(Subject(drug, "term", term) for term in own),
                *(Subject(drug, "group", group) for term in own for group in self._groups_of.get(term, ())),
            )
        }

    @cached_property
    def _groups_of(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for group, terms in self.dataset.vocabulary.groups.items():
            for term in terms:
                found.setdefault(term, []).append(group)
        return found

    def _count(self, *by: Dimension) -> pa.Table:
        return self.dataset.count(self.selection, *by, keep=self._keep)

    def _by_subject(self, *by: Dimension, since: date | None = None) -> pa.Table:
        """By `level` and `reaction` too."""
        key = (*(each if isinstance(each, str) else each.name for each in by), since)
        if key not in self._read:
            selection = replace(self.selection, since=since)
            others = [each for each in by if each != "seriousness"]
            deaths = self.dataset.count(selection, *others, "seriousness", keep=self._keep)
            deaths = deaths.filter(pc.equal(deaths["seriousness"], FATAL))
            parts = {
                level: self.dataset.count_reactions(selection, level, *by, keep=self._keep) for level in get_args(Level)
            }
            parts["deaths"] = deaths.append_column("reaction", pa.repeat(DEATHS, len(deaths))).select(
                parts["term"].column_names
            )
            self._read[key] = pa.concat_tables(
                part.append_column("level", pa.repeat(level, len(part))) for level, part in parts.items()
            )
        return self._read[key]


def rows_holding(lists: pa.ChunkedArray, wanted: Mapping[Key, Collection[str]]) -> dict[Key, Ints]:
    """For each key, in order, the rows whose list has one of its values."""
    whole = lists.combine_chunks()
    items = pa.table({"value": whole.flatten(), "row": pc.list_parent_indices(whole)})
    items = items.filter(pc.field("value").isin(pa.array(set(chain(*wanted.values())), pa.string())))
    grouped = items.group_by("value").aggregate([("row", "list")])
    rows = {value.as_py(): np.asarray(own.values) for value, own in zip(*grouped.columns, strict=True)}
    return {
        key: unique(np.concatenate([np.empty(0, np.int64), *(rows[each] for each in values if each in rows)]))
        for key, values in wanted.items()
    }


def _table(subjects: Collection[Subject]) -> pa.Table:
    return pa.table({name: pa.array([each[n] for each in subjects], pa.string()) for n, name in enumerate(_SUBJECT)})


def _summed(counts: pa.Table, by: list[str]) -> pa.Table:
    """From rows by `seriousness` to a column each for all, serious and fatal cases."""
    cases, seriousness = counts["cases"], counts["seriousness"]
    counts = counts.append_column("serious_cases", pc.if_else(pc.equal(seriousness, NON_SERIOUS), 0, cases))
    counts = counts.append_column("deaths", pc.if_else(pc.equal(seriousness, FATAL), cases, 0))
    return counts.group_by(by).aggregate([(name, "sum") for name in _SUMS]).rename_columns([*by, *_SUMS])
