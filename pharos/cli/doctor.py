"""`pharos doctor`."""

from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from pharos.cli.common import Json, open_home, print_json, terminal
from pharos.operations.doctor import examine


def doctor(
    send: Annotated[bool, typer.Option("--send", help="Also send each recipient a test message.")] = False,
    json: Json = False,
) -> None:
    checks = list(examine(open_home(), send))
    if json:
        print_json([check._asdict() for check in checks])
    else:
        styles = {"ok": "green", "not set up": "dim", "warning": "yellow", "failed": "bold red"}
        table = Table.grid(padding=(0, 2))
        for _ in range(3):
            table.add_column(overflow="fold")
        for name, outcome, text in checks:
            table.add_row(Text(name), Text(outcome, styles[outcome]), Text(text))
        terminal().print(table)
    raise typer.Exit(any(check.outcome == "failed" for check in checks))
