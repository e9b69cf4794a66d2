"""`pharos serve`."""

from typing import Annotated

import typer

from pharos.cli.common import open_home
from pharos.console import server


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    server.serve(open_home(), host, port)
