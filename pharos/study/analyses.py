"""The main analysis, the sensitivity analyses and the subgroups, and whether a finding survives them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, NoReturn

import pyarrow as pa

from pharos.records.cases.codes import AGE_GROUPS, PROFESSIONALS, SEXES
from pharos.records.cases.selection import AnyOf
from pharos.screen import Names, NotRecorded, Request, notes, screen, select
from pharos.screen.caveats import noted, with_notes
from pharos.screen.counts import COUNTS
from pharos.screen.filtering import require
from pharos.screen.scores import rated, score
from pharos.statistics.prior import FitFailed
from pharos.study.design import Design, DrugAndReaction

FEWEST_CASES = 3

ResultRow = dict[str, Any]
AnalysisKind = Literal["main", "sensitivity", "subgroup"]
_LAWYERS = AnyOf("reporter", ["LW"])


@dataclass(frozen=True)
class Analysis:
    name: str
    kind: AnalysisKind
    # As `screen` gives it. None if the analysis was not run, and `notes` then says why.
    table: pa.Table | None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def rows(self) -> dict[DrugAndReaction, ResultRow]:
        return {(row["drug"], row["reaction"]): row for row in self.table.to_pylist()} if self.table else {}


class Robustness(NamedTuple):
    """One pair's row in the main analysis, and the sensitivity analyses grouped by their result for that pair."""

    main: ResultRow
    disproportionate: list[Analysis]
    not_disproportionate: list[Analysis]
    without_ratio: list[Analysis]
    # These had the same counts as the main analysis, and so test nothing.
    unchanged: list[Analysis]


def is_disproportionate(row: ResultRow) -> bool:
    return bool(row["cases"] >= FEWEST_CASES and (row["ror_low"] or 0) > 1)


def criteria_met(row: ResultRow) -> list[str]:
    """Which of the four thresholds that papers commonly use this row meets."""
    met = {
        "ROR": is_disproportionate(row),
        "PRR": row["cases"] >= FEWEST_CASES and (row["prr"] or 0) >= 2 and (row["chi2"] or 0) >= 4,
        "IC": (row["ic025"] or 0) > 0,
        "EBGM": (row["eb05"] or 0) >= 2,
    }
    return [name for name, holds in met.items() if holds]


def finding(analyses: list[Analysis], pair: DrugAndReaction) -> Robustness:
    found = Robustness(analyses[0].rows[pair], [], [], [], [])
    for analysis in analyses:
        if analysis.kind != "sensitivity" or not (row := analysis.rows.get(pair)):
            continue
        if all(row[name] == found.main[name] for name in COUNTS):
            found.unchanged.append(analysis)
        elif row["ror"] is None and row["cases"] >= FEWEST_CASES:
            found.without_ratio.append(analysis)
        else:
            (found.disproportionate if is_disproportionate(row) else found.not_disproportionate).append(analysis)
    return found


def analyse(design: Design) -> list[Analysis]:
    """Run every analysis. The main one is first in the list."""
    main = _screened(design, design.request)
    found = [Analysis("main", "main", main, list(dict.fromkeys([*notes(main), *design.names.notes])))]
    for name, kind, key, value in _variations(design):
        try:
            table = _varied(design, key, value)
            found.append(Analysis(name, kind, table, [note for note in notes(table) if note not in found[0].notes]))
        except NotRecorded as reason:
            found.append(Analysis(name, kind, None, [str(reason).replace(", so it cannot answer this", "")]))
    return found


def results(design: Design, analyses: list[Analysis]) -> pa.Table:
    """`screen`'s columns and `analysis`, in the protocol's order."""
    assert analyses[0].table is not None
    rows = [each.rows[pair] | {"analysis": each.name} for each in analyses if each.rows for pair in design.pairs()]
    return pa.Table.from_pylist(rows, analyses[0].table.schema.append(pa.field("analysis", pa.string())))


def _variations(design: Design) -> Iterator[tuple[str, AnalysisKind, str, object]]:
    """Each analysis, with the one field of the request that it changes."""
    protocol = design.protocol
    yield "primary suspect", "sensitivity", "role", "primary"
    yield "health professionals", "sensitivity", "reporters", PROFESSIONALS
    yield "without lawyers", "sensitivity", "without", _LAWYERS
    yield "without duplicates", "sensitivity", "deduplicate", True
    if protocol.comparators:
        yield "comparator", "sensitivity", "comparators", protocol.comparators
    if protocol.indications:
        yield "indication", "sensitivity", "indications", protocol.indications
    yield from ((name, "subgroup", "sexes", (code,)) for code, name in SEXES.items())
    yield from ((name, "subgroup", "age_groups", (code,)) for code, name in AGE_GROUPS.items())


def _varied(design: Design, key: str, value: Any) -> pa.Table:
    """The results with one field of the request changed. Raises `NotRecorded` if that analysis cannot be run."""
    dataset, crossing = design.dataset, design.crossing
    if key == "without":
        require(dataset, "reporter", design.cases)
        crossing, caveats = crossing.among(design.cases.without(value)), list[str]()
    elif (already := getattr(design.request, key)) == value or (already and isinstance(already, tuple)):
        raise NotRecorded(f"The protocol sets `{key}` for the main analysis.")
    elif key == "comparators":
        with design.mistakes_at(key):
            table = _screened(design, design.protocol.request(comparators=value))
        return with_notes(table, [note for note in notes(table) if not note.startswith("There is no EBGM")])
    else:
        request = design.protocol.request(**{key: value})
        with design.mistakes_at(key, unless=NotRecorded):
            cases, caveats = select(dataset, request)
        crossing = crossing.among(cases)
        if key == "role":
            ranked = Names(dataset, design.settings, request).drugs(list(design.drugs), needed=lambda _: True)
            drugs = {name: ranked.get(name, AnyOf(request.drug_column, [])) for name in design.drugs}
            crossing = replace(crossing, role=request.drug_column, drugs=drugs)
    counts = crossing.listed(0)
    table = design.names.labelled(score(dataset, design.settings, counts, prior=_no_prior))
    return with_notes(table, [*caveats, *notes(rated(dataset, design.settings, counts)[0])])


def _screened(design: Design, request: Request) -> pa.Table:
    """Screen the terms and the groups separately, since `screen` takes only one kind at a time."""
    tables = [
        screen(
            design.dataset,
            design.settings,
            request.model_copy(update={"drugs": tuple(design.drugs), "reactions": tuple(names), "groups": groups}),
        )
        for names, groups in ((design.terms, False), (design.groups, True))
        if names
    ]
    return noted(pa.concat_tables(tables), *notes(tables[-1]))


def _no_prior() -> NoReturn:
    """Skip EBGM. A prior for each analysis would cost as much as a screen of all drugs."""
    raise FitFailed("only the main analysis has a prior")
