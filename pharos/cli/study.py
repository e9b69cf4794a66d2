"""`pharos study`."""

from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import open_home, print_plain, warn
from pharos.study import run_study


def study(
    protocol: Annotated[Path, typer.Argument(help="A TOML file that names the drugs and reactions.")],
    out: Annotated[Path, typer.Option(help="The folder to write.", metavar="FOLDER")],
) -> None:
    done = run_study(open_home(), protocol, out)
    warn(*done.notes)
    print_plain(*done.summary, f"Wrote the report, its tables and its figures to {out}.")
