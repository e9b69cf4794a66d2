"""`pharos trail`."""

from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import actor, open_home
from pharos.operations.trail import write_trail


def trail(
    id: Annotated[str, typer.Argument(help="A signal's id, or a report's.")],
    out: Annotated[Path, typer.Option(help="The .pdf or .docx file to write.")],
) -> None:
    write_trail(open_home(), id, out, actor())
    print(f"Wrote {out}. It holds patient-level data.")
