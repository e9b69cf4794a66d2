"""`pharos ingest`, and the summary that it prints."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from pharos.cli.common import Json, actor, open_home, print_json, print_plain, progress_bars, warn
from pharos.common.clock import utc_now
from pharos.common.errors import UsageError
from pharos.common.wording import counted
from pharos.home import home_path
from pharos.settings.load import load_settings
from pharos.sources import ingest as ingesting
from pharos.sources.extract import SetAside
from pharos.sources.funnel import ExtractRead, Funnel
from pharos.sources.preview import preview

_MOST_SHOWN = 12


def ingest(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or zips, in any format read.")] = None,
    source: Annotated[str | None, typer.Option(help="Store the cases under this name, not the format's own.")] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day covered, for part of a quarter.")
    ] = None,
    abandon: Annotated[bool, typer.Option("--abandon", help="Give up an interrupted ingest.")] = False,
    undo: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take back a source's latest ingest, by its file's name.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Store a file even if it seems to replace cases with unrelated ones.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the columns and first cases are read, and store nothing.")
    ] = False,
    json: Json = False,
) -> None:
    if sum(map(bool, (paths, abandon, undo))) != 1:
        raise UsageError("Name the files, folders or zips to ingest, or else give --abandon or --undo.")
    if dry_run:
        if not paths:
            raise UsageError("--dry-run shows how files are read, so it does not go with --abandon or --undo.")
        _dry_run(paths, source, json)
        return
    with progress_bars() as progress:
        last = until.date() if until else None
        if paths:
            funnel = ingesting.ingest(
                open_home(), paths, source=source, until=last, force=force, progress=progress, actor=actor()
            )
        elif undo:
            funnel = ingesting.undo(open_home(), undo, source=source, actor=actor())
        else:
            funnel = ingesting.abandon(open_home(), actor())
    show_funnel(funnel, json)


def _dry_run(paths: list[Path], source: str | None, json: bool) -> None:
    extracts, unread = ingesting.recognise(paths, load_settings(home_path()))
    for extract in extracts:
        extract.source = source or extract.source
    previews = preview(extracts, utc_now())
    _warn_unread(list(map(str, unread)))
    if json:
        print_json(previews)
        return
    for each in previews:
        print_plain(_described(each.extract), *_columns(each.extract))
        print_plain(*(line for case in each.first_cases for line in _case(case)))
        _print_set_aside(each.lines_set_aside)
        print(f"\nNothing was stored. An ingest would put this in source {each.extract.source}.\n")


def _case(case: dict[str, Any]) -> list[str]:
    def given(values: dict[str, Any], *names: str) -> str:
        shown = {name: ", ".join(v) if isinstance(v := values[name], list) else v for name in names}
        return "; ".join(f"{name} {value}" for name, value in shown.items() if value not in (None, ""))

    dates = given(case, "version", "report_date", "latest_date", "report_kind")
    patient = given(case, "age_years", "sex", "country", "serious", "outcomes")
    drugs = [f"{drug['name']}: {given(drug, 'role', 'ingredients', 'lot')}" for drug in case["drugs"] or ()]
    terms = [f"{each['term']}: {given(each, 'outcome', 'serious', 'listed')}" for each in case["reactions"] or ()]
    return [
        f"\nCase {case['case_id']}{' (withdrawn)' if case['withdrawn'] else ''}",
        *(f"  {line}" for line in (dates, patient) if line),
        *(f"  drug      {line.removesuffix(': ')}" for line in drugs),
        *(f"  reaction  {line.removesuffix(': ')}" for line in terms),
    ]


def show_funnel(funnel: Funnel, json: bool = False) -> None:
    if json:
        print_json(funnel)
    elif funnel.sources:
        print_funnel(funnel)
    else:
        print("Nothing new.")
    _warn_unread(funnel.not_read)
    if funnel.deaths_dropped:
        dropped = counted(funnel.deaths_dropped, "fatal report")
        warn(f"{dropped} dropped, since the source holds the same case ids as withdrawn. The operator will be alerted.")


def _warn_unread(names: list[str]) -> None:
    _list([f"not read, being in no known format: {name}" for name in names], warn)


def _described(extract: ExtractRead) -> str:
    return (
        f"{extract.name}: {extract.format}"
        + (f", {counted(extract.reports, 'report')}" if extract.reports else "")
        + (f", {extract.periods[0].start} to {extract.periods[-1].end}" if extract.periods else "")
        + (" (already stored)" if extract.already_stored else "")
    )


def _columns(extract: ExtractRead) -> list[str]:
    if not extract.columns:
        return []
    meanings: dict[str, list[str]] = {}
    for name, titles in extract.columns.used.items():
        meanings.setdefault(" + ".join(titles), []).append(name)
    used = (titles if names == [titles] else f"{titles} (as {', '.join(names)})" for titles, names in meanings.items())
    return [f"  Columns used: {', '.join(used)}", f"  Columns ignored: {', '.join(extract.columns.ignored) or 'none'}"]


def _print_set_aside(lines: list[SetAside]) -> None:
    if lines:
        print("\nLines set aside, and other notes:")
        _list([f"  {line}" for line in sorted(lines, key=lambda line: not line.whole_report)])


def print_funnel(funnel: Funnel) -> None:
    _list(["\n".join([_described(extract), *_columns(extract)]) for extract in funnel.extracts], print_plain)
    if not all(extract.already_stored for extract in funnel.extracts):
        listed = f" ({funnel.deletions_listed:,} ids were listed)" if funnel.deletions_listed else ""
        print(
            f"\n{funnel.reports:>12,}  reports read"
            f"\n{funnel.set_aside:>12,}  set aside"
            f"\n{funnel.older_versions:>12,}  older versions"
            f"\n{funnel.deleted:>12,}  deleted{listed}"
            f"\n{funnel.live_cases:>12,}  live cases"
            f"\n{funnel.incomplete_cases:>12,}  of those lack a drug or a reaction"
            f"\n\nCases: {funnel.added:,} added, {funnel.changed:,} changed, {funnel.withdrawn:,} withdrawn, "
            f"{funnel.unchanged:,} left alone."
        )
    _list([f"Taken back: {name}" for name in funnel.undone], print_plain)
    _print_set_aside(funnel.lines_set_aside)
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
