"""Any drug or reaction: its pairs, a forest plot, and the cases behind them."""

from typing import Annotated

import pyarrow as pa
from fastapi import APIRouter, Query, Response

from pharos import screen
from pharos.common.countries import country_names
from pharos.common.errors import PharosError, UsageError
from pharos.console import exploring
from pharos.console.context import CaseReader, Desk, Viewer
from pharos.console.downloads import TableFormat, basis, download_table
from pharos.console.exploring import CaseQuestion, Question
from pharos.console.pages import page
from pharos.console.pagination import Paging
from pharos.records.cases.codes import AGE_GROUPS
from pharos.screen.names import BRAND_ALONE

router = APIRouter()
Asked = Annotated[Question, Query()]


@router.get("/explore")
def explore(desk: Viewer, question: Asked) -> Response:
    if not (question.drug or question.reaction):
        return _show(desk, "explore", question, rows=None)
    try:
        table = exploring.pairs(desk, question)
    except UsageError as error:
        return _show(desk, "explore", question, error, rows=None)
    paging = Paging(len(table), question.page)
    rows = table[paging.start : paging.end]
    forest = exploring.forest(rows)
    return _show(
        desk, "explore", question, rows=rows.to_pylist(), paging=paging, forest=forest, notes=screen.notes(table)
    )


@router.get("/explore/forest.svg")
def forest(desk: Viewer, question: Asked) -> Response:
    table = exploring.pairs(desk, question)
    paging = Paging(len(table), question.page)
    return exploring.forest(table[paging.start : paging.end]).response("narrow" in desk.request.query_params)


@router.get("/explore/pairs.{format}")
def export(desk: Viewer, format: TableFormat, question: Asked) -> Response:
    return _download(desk, question, exploring.pairs(desk, question), "pairs", format)


@router.get("/explore/cases.{format}")
def export_cases(desk: CaseReader, format: TableFormat, question: Annotated[CaseQuestion, Query()]) -> Response:
    return _download(desk, question, exploring.all_cases(desk, question), "cases", format)


@router.get("/explore/cases")
def search_cases(desk: CaseReader, question: Annotated[CaseQuestion, Query()]) -> Response:
    try:
        found = exploring.cases(desk, question) if question.drug or question.reaction or question.text else None
    except UsageError as error:
        return _show(desk, "search", question, error, found=None)
    return _show(desk, "search", question, found=found, notes=found.notes if found else [])


def _download(desk: Desk, question: Question, table: pa.Table, stem: str, format: TableFormat) -> Response:
    about = basis(desk.dataset(question.source).source, question.text_of_filters, screen.notes(table))
    return download_table(table, stem, format, about)


def _show(desk: Desk, name: str, question: Question, error: PharosError | None = None, **values: object) -> Response:
    sources = desk.home.sources()
    choices = {
        "sources": sources,
        "source": next(
            (each for each in sources if each.id == question.source.lower()), sources[0] if sources else None
        ),
        "watched": desk.products,
        "countries": country_names(),
        "age_groups": AGE_GROUPS,
        "BRAND_ALONE": BRAND_ALONE,
    }
    return page(desk.request, name, error, question=question, **choices, **values)
