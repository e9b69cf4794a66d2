"""A request, carried out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import UsageError
from pharos.records.cases.selection import AnyOf
from pharos.screen.adjusted import adjusted_columns
from pharos.screen.caveats import noted
from pharos.screen.counts import COUNTS, Crossing, in_order
from pharos.screen.filtering import FIELDS, Field, is_recorded, select
from pharos.screen.ingredients import every_ingredient
from pharos.screen.interactions import interactions
from pharos.screen.names import Names
from pharos.screen.priors import prior_of
from pharos.screen.request import Request
from pharos.screen.roles import either
from pharos.screen.scores import appended, score
from pharos.screen.strata import stratified
from pharos.screen.unresolved import name_caveats
from pharos.settings import Settings
from pharos.statistics.arrays import Floats
from pharos.statistics.ebgm import Prior
from pharos.statistics.exact import fisher, q_values
from pharos.statistics.prior import FitFailed
from pharos.store.dataset import Dataset


def screen(dataset: Dataset, settings: Settings, request: Request, *, prior_of_last_run: bool = False) -> pa.Table:
    """A row for each pair, by drug and then reaction. `notes(table)` gives what a reader must be told.

    `prior_of_last_run` is for a page, which should not wait for a fit between an ingest and its run.
    """
    return next(screen_in_parts(dataset, settings, request, None, prior_of_last_run=prior_of_last_run))


def screen_in_parts(
    dataset: Dataset, settings: Settings, request: Request, rows: int | None, *, prior_of_last_run: bool = False
) -> Iterator[pa.Table]:
    """As `screen`, with a plain screen of all drugs scored so many rows at a time. Every part has all the notes."""
    names, (cases, caveats) = Names(dataset, settings, request), select(dataset, request)
    whole = Crossing(dataset, cases, request.drug_column)
    drugs = _drugs(dataset, names, settings, request)
    reactions = names.reactions(request.reactions, request.level) if request.reactions else None
    part = replace(whole, drugs=drugs, level=request.level, reactions=reactions)
    # As one object, a screen of everything and its prior share their count.
    crossing = whole if part == whole else part
    tables: Iterable[pa.Table]
    if request.together_with:
        others = names.drugs(request.together_with, "all_drugs")
        tables = [interactions(crossing, others, settings, request.fewest_cases)]
    else:
        co_drugs = list(names.drugs(request.adjust_for, "all_drugs", needed=all).values())
        if request.comparators and crossing.drugs:
            tables = [_against(crossing, names.any_drug(request.comparators, needed=all), settings, request, co_drugs)]
        else:
            parts = crossing.listed_in_parts(
                request.fewest_cases, rows if rows and _can_be_split(crossing, settings, request) else None
            )
            tables = (
                _against_all(part, crossing, whole, settings, request, co_drugs, prior_of_last_run) for part in parts
            )
    if not whole.total:
        names.notes.append("No case passes the filters.")
    for table in tables:
        yield noted(names.labelled(table), *caveats, *_unused_strata(dataset, request), *names.notes)


def _can_be_split(crossing: Crossing, settings: Settings, request: Request) -> bool:
    """Only if no column and no note depends on which rows are scored together."""
    if request.drugs or request.fisher or request.stratify or request.adjusts:
        return False
    return bool(crossing.total - (pc.max(crossing.by_drug()["cases"]).as_py() or 0) >= settings.tiers.min_background)


def _unused_strata(dataset: Dataset, request: Request) -> list[str]:
    fields: list[Field] = ["age_group", "sex"] if request.stratify or request.adjusts else []
    return [
        f"Source {dataset.source.id} does not record the {FIELDS[field]} of its cases, so no figure allows for it."
        for field in fields
        if not is_recorded(dataset, field)
    ]


def _drugs(dataset: Dataset, names: Names, settings: Settings, request: Request) -> Mapping[str, AnyOf] | None:
    if request.drugs:
        return names.drugs(request.drugs)
    if request.all_drugs:
        names.notes += name_caveats(dataset, role=request.drug_column)
        if any(product.synonyms or product.brand_only for product in settings.products):
            return every_ingredient(dataset, request.drug_column, settings.products)
        return None
    if not settings.products:
        raise UsageError(
            "Name a drug or ask for all drugs, or list [[products]] in pharos.toml.", options="--drug or --all"
        )
    return names.drugs([product.name for product in settings.products], needed=lambda _: True)


def _against_all(
    counts: pa.Table,
    crossing: Crossing,
    whole: Crossing,
    settings: Settings,
    request: Request,
    co_drugs: Sequence[AnyOf],
    of_last_run: bool,
) -> pa.Table:
    extras: dict[str, Floats] = {}
    prior: Callable[[], Prior] = partial(prior_of, whole, settings.statistics, of_last_run=of_last_run)
    if request.stratify:
        extras["expected_stratified"], prior = stratified(crossing, whole, counts, settings.statistics)
    table = score(crossing.dataset, settings, counts, prior=prior, expected=extras.get("expected_stratified"))
    if request.fisher:
        tests = len(crossing.drugs or crossing.by_drug()) * len(crossing.by_reaction())
        extras |= _tests(counts, crossing.counts, tests)
    if request.adjusts:
        extras |= adjusted_columns(crossing, counts, co_drugs)
    return _with_extras(table, extras)


def _against(
    crossing: Crossing, comparator: AnyOf, settings: Settings, request: Request, co_drugs: Sequence[AnyOf]
) -> pa.Table:
    """Each drug's cases against the comparator's that lack it."""
    tables, reported, adjusted = [], [], []
    for name, drug in (crossing.drugs or {}).items():
        among = crossing.selection.where(either(crossing.dataset, [drug, comparator]))
        one = replace(crossing, selection=among, drugs={name: drug})
        tables.append(one.listed(request.fewest_cases))
        reported.append(one.counts)
        adjusted += [adjusted_columns(one, tables[-1], co_drugs)] if request.adjusts else []
    counts, extras = pa.concat_tables(tables), dict[str, Floats]()
    if request.fisher:
        extras |= _tests(counts, pa.concat_tables(reported), len(tables) * len(crossing.by_reaction()))
    for column in adjusted[0] if adjusted else ():
        extras[column] = np.concatenate([each[column] for each in adjusted])
    return in_order(_with_extras(score(crossing.dataset, settings, counts, prior=_no_prior), extras))


def _no_prior() -> Prior:
    raise FitFailed("its prior describes the whole source, and not a comparison of chosen drugs")


def _tests(listed: pa.Table, reported: pa.Table, tests: int) -> dict[str, Floats]:
    """Every pair is a test, however few its cases, so that `min_cases` does not flatter the q-values."""
    everyone = np.sort(fisher(*(reported[name] for name in COUNTS)))
    p = fisher(*(listed[name] for name in COUNTS))
    return {"p_value": p, "q_value": np.append(q_values(everyone, tests), 1)[np.searchsorted(everyone, p)]}


def _with_extras(table: pa.Table, extras: Mapping[str, Floats]) -> pa.Table:
    """Null wherever the usual measures are withheld."""
    withheld = np.asarray(pc.is_null(table["expected"])) if extras else False
    return appended(table, {name: np.where(withheld, np.nan, values) for name, values in extras.items()})
