"""`pharos study`."""

from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import open_home, print_plain, warn

app = typer.Typer()


@app.command()
def study(
    protocol: Annotated[Path, typer.Argument(help="A TOML file that names the drugs and reactions.")],
    out: Annotated[Path, typer.Option(help="The folder to write.", metavar="FOLDER")],
) -> None:
    """Carry out a study's protocol: a report in Word and PDF, with its tables and figures."""
    from pharos.study import run_study

    done = run_study(open_home(), protocol, out)
    for note in done.notes:
        warn(note)
    print_plain(*done.summary, f"Wrote the report, its tables and its figures to {out}.")
