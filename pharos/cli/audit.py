"""`pharos audit verify|export`."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import Json, open_home, print_json, warn
from pharos.operations.audit import subjects
from pharos.store.audit import verify as audit_log

audit = typer.Typer(no_args_is_help=True)


@audit.command()
def verify(
    head: Annotated[str | None, typer.Option(metavar="HASH", help="A hash from a digest, which must be there.")] = None,
    as_json: Json = False,
) -> None:
    """Find any entry that was edited, removed or reordered."""
    verdict = audit_log.verify_store(open_home().engine, head)
    if as_json:
        print_json({"whole": not verdict.faults, **vars(verdict)})
    elif verdict.faults:
        warn(*verdict.faults)
    elif verdict.head:
        print(f"The audit log is whole. Entries: {verdict.entries:,}. Head: {verdict.head}")
        if not head:
            print("To notice a cut-off end as well, give an earlier head with --head.")
    else:
        print("The audit log is empty.")
    raise typer.Exit(bool(verdict.faults))


@audit.command()
def export(
    out: Annotated[Path | None, typer.Option(help="A .csv, .jsonl, .xlsx or .parquet file; else JSON Lines.")] = None,
    subject: Annotated[str | None, typer.Option(help="Only the entries about this signal, report or source.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only from this day, in UTC.")] = None,
) -> None:
    """Write the audit log to a file, or to standard output."""
    home = open_home()
    entries = audit_log.entries(
        home.engine.records, subjects(home, subject) if subject else (), since.date() if since else None
    )
    if out:
        print(f"Entries written to {out}: {audit_log.export(entries, out):,}")
    else:
        for entry in entries:
            print(json.dumps(entry))
