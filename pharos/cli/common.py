"""Options and output that the commands share."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic_core import to_jsonable_python

from pharos.accounts.rights import local_user
from pharos.common.progress import Progress, silent
from pharos.common.wording import number, one_line
from pharos.home import Home

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

_SHORT = 16
TIER_STYLES = {"CRITICAL": "bold red", "HIGH": "bold yellow", "MONITORING": "", "NONE": "dim"}

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
SignalId = Annotated[str, typer.Argument(metavar="ID", help="The signal's id.")]
SourceName = Annotated[str | None, typer.Option("--source", help="The source, when more than one is loaded.")]


def open_home() -> Home:
    return Home()


def actor() -> str:
    return local_user()


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2, allow_nan=False))


def terminal(stderr: bool = False) -> "Console":
    """Markup is off, so that names stay text. Style with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def warn(*messages: str) -> None:
    for message in messages:
        print(f"pharos: {message}", file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on stderr, and only on a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich

    columns = (rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.TimeElapsedColumn())
    with rich.Progress(*columns, console=terminal(stderr=True), transient=True) as bars:
        tasks: dict[str, rich.TaskID] = {}

        def show(task: str, done: float, total: float) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield show


def print_rows(rows: Sequence[Mapping[str, object]]) -> None:
    """A table whose headers are the keys. Numbers stand to the right, and short ids and dates are never broken."""
    from rich.table import Table

    table, cells = Table(box=None, pad_edge=False), [list(map(_cell, row.values())) for row in rows]
    for name, column in zip(rows[0], zip(*cells, strict=True), strict=True):
        table.add_column(
            name.replace("_", " ").capitalize(),
            justify="right" if any(type(row[name]) in (int, float) for row in rows) else "left",
            no_wrap=all(" " not in cell and len(cell) <= _SHORT for cell in column),
            overflow="fold",
        )
    for row in cells:
        table.add_row(*row)
    terminal().print(table)


def print_list(rows: Sequence[Mapping[str, object]], json: bool, when_empty: str) -> None:
    if json:
        print_json(rows)
    elif not rows:
        print(when_empty)
    else:
        print_rows(rows)


def _cell(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return number(value)
    return one_line(", ".join(value) if isinstance(value, list) else "" if value is None else str(value))


def labelled_rows() -> "Table":
    """To be filled with rows of a dim label and its text."""
    from rich.table import Column, Table

    return Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))


def print_plain(*lines: str) -> None:
    """Without control characters, since narratives and abstracts were written by others."""
    for line in lines:
        print("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in line))
