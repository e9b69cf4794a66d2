"""`pharos backtest`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

from pharos.cli.common import Json, SourceName, open_home, print_json, print_rows, progress_bars, warn
from pharos.common.errors import UsageError
from pharos.common.tables.write import writer_for
from pharos.operations.backtest import replay, scratch_home
from pharos.screen.caveats import notes
from pharos.screen.controls import evaluate
from pharos.sources.ingest import ingest


class Interval(StrEnum):
    WEEK = "week"
    MONTH = "month"
    EXTRACT = "extract"


def backtest(
    paths: Annotated[list[Path] | None, typer.Argument(help="Source files to replay.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option("--from", formats=["%Y-%m-%d"], help="The first day to replay.", show_default="after one extract"),
    ] = None,
    step: Annotated[
        Interval, typer.Option(help="Run after each week or month, or only after each extract.")
    ] = Interval.WEEK,
    controls: Annotated[Path | None, typer.Option(help="A reference set: drug, outcome, and truth of 1 or 0.")] = None,
    outcomes: Annotated[Path | None, typer.Option(help="The terms of each outcome in the reference set.")] = None,
    drugs: Annotated[Path | None, typer.Option(help="The reported names of each drug in the reference set.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the table here: csv, parquet or xlsx.")] = None,
    source: SourceName = None,
    json: Json = False,
) -> None:
    home, write = open_home(), writer_for(out) if out else None
    if controls and not paths:
        table = evaluate(home.dataset(source), home.settings, controls, outcomes, drugs)
    elif not paths:
        raise UsageError("Name the files to replay, or give --controls to score the stored cases.")
    else:
        with scratch_home(home) as scratch, progress_bars() as progress:
            if controls:
                ingest(scratch, paths, progress=progress)
                table = evaluate(scratch.dataset(source), home.settings, controls, outcomes, drugs)
            else:
                pages = replay(
                    scratch, paths, since=since.date() if since else None, step=step.value, progress=progress
                )
                table = pa.Table.from_pylist([page.model_dump() for page in pages])
    warn(*notes(table))
    if write and out:
        write(table, out)
    if json:
        print_json(table.to_pylist())
    elif not len(table):
        print("Nothing would have paged.")
    elif not out:
        print_rows(
            table.drop_columns(
                {"level", "terms", "why", "paged", "extract_end", "from_narratives"} & set(table.column_names)
            ).to_pylist()
        )
