"""`pharos ingest`, and the funnel that ends every ingest."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json, progress_bars, warn
from pharos.common.errors import UsageError
from pharos.common.wording import counted

if TYPE_CHECKING:
    from pharos.sources.funnel import Funnel

app = typer.Typer()
_MOST_SHOWN = 12


@app.command()
def ingest(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or zips, in any format read.")] = None,
    source: Annotated[str | None, typer.Option(help="Store the cases under this name, not the format's own.")] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day covered, for part of a quarter.")
    ] = None,
    abandon: Annotated[bool, typer.Option("--abandon", help="Give up an interrupted ingest.")] = False,
    json: Json = False,
) -> None:
    """Store cases from FAERS, VAERS, openFDA, E2B, EudraVigilance or a table of your own."""
    from pharos.sources import ingest

    if abandon == bool(paths):
        raise UsageError("Name the files, folders or zips to ingest, or else give --abandon.")
    with progress_bars() as progress:
        last = until.date() if until else None
        if paths:
            funnel = ingest.ingest(open_home(), paths, source=source, until=last, progress=progress, actor=actor())
        else:
            funnel = ingest.abandon(open_home(), actor())
    show_funnel(funnel, json)


def show_funnel(funnel: "Funnel", json: bool = False) -> None:
    if json:
        print_json(funnel)
    elif funnel.sources:
        print_funnel(funnel)
    else:
        print("Nothing new.")
    _list([f"not read, being in no known format: {name}" for name in funnel.not_read], warn)


def print_funnel(funnel: "Funnel") -> None:
    _list(
        [
            f"{extract.name}: {extract.format}"
            + (f", {counted(extract.reports, 'report')}" if extract.reports else "")
            + (f", {extract.periods[0].start} to {extract.periods[-1].end}" if extract.periods else "")
            + (" (already stored)" if extract.already_stored else "")
            for extract in funnel.extracts
        ]
    )
    if not all(extract.already_stored for extract in funnel.extracts):
        listed = f" ({funnel.deletions_listed:,} ids were listed)" if funnel.deletions_listed else ""
        print(
            f"\n{funnel.reports:>12,}  reports read"
            f"\n{funnel.set_aside:>12,}  set aside"
            f"\n{funnel.older_versions:>12,}  older versions"
            f"\n{funnel.deleted:>12,}  deleted{listed}"
            f"\n{funnel.live_cases:>12,}  live cases"
            f"\n{funnel.incomplete_cases:>12,}  of those lack a drug or a reaction"
        )
    if funnel.lines_set_aside:
        print("\nLines set aside:")
        _list([f"  {line}" for line in sorted(funnel.lines_set_aside, key=lambda line: not line.whole_report)])
    for held in funnel.sources:
        change = f" ({held.cases - held.cases_before:+,})" if held.cases != held.cases_before else ""
        cutoff = f", up to {held.cutoff}" if held.cutoff else ""
        print(f"\nSource {held.name} holds {held.cases:,} cases{change}{cutoff}.")
        _list([f"  Nothing covers {gap.start} to {gap.end}." for gap in held.gaps])
        _list([f"  The ingest of {name} was interrupted. Repeat it, or use --abandon." for name in held.unfinished])


def _list(lines: list[str], show: Callable[[str], None] = print) -> None:
    for line in lines[:_MOST_SHOWN]:
        show(line)
    if len(lines) > _MOST_SHOWN:
        show(f"  and {len(lines) - _MOST_SHOWN:,} more; --json lists all")
