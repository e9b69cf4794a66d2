"""`pharos demo`."""

import os
import secrets
import shlex
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.cli.common import Json, labelled_rows, print_json, progress_bars, terminal
from pharos.cli.signal_views import print_summary
from pharos.common.errors import PharosError
from pharos.common.wording import counted
from pharos.home import Home, home_path
from pharos.operations.current import current_signal
from pharos.operations.demo import Demo, play
from pharos.review.queue import signals

# In the demo's folder while its console runs. It holds the port.
_SERVING = "serving"


def demo(
    folder: Annotated[Path | None, typer.Option(help="Its home.", show_default="pharos-demo, in yours")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then open the review console.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The console's port.")] = 8000,
    json: Json = False,
) -> None:
    folder = folder or home_path() / "pharos-demo"
    # The demo empties its folder, so first check for anything that could stop it.
    _require_idle(folder)
    if serve and not (port := _free_port(wanted := port)):
        raise PharosError(f"Cannot listen on port {wanted}, so nothing was changed. Try another --port.")
    with progress_bars() as progress:
        played = play(folder, progress)
    if json:
        print_json({"home": played.home.path, "baseline": played.baseline, "alarm": played.alarm})
    else:
        _show(played)
    if serve:
        _serve(played.home, port)


def _show(played: Demo) -> None:
    home, console = played.home, terminal()
    place, stored = os.path.relpath(home.path), counted(home.sources()[0].cases, "invented case")
    console.print(f"{stored}; {home.engine.description.partition(', in ')[0]}.", style="dim")
    console.print(f"A year's history opened {counted(len(played.baseline.opened), 'signal')} and paged nobody. Then:\n")
    rows = labelled_rows()
    for signal in (current_signal(home, signal_id) for signal_id in played.alarm.paged):
        print_summary(signal)
        rows.add_row("Would tell", ", ".join(str(each.address) for each in signal.deliveries))
    for held in (each for each in signals(home) if each.held_back):
        rows.add_row("Held back", f"{held.name}. {held.held_back}")
    rows.add_row("Files", f"{place}/outbox has the messages (none was sent); {place}/faers, the input.")
    console.print()
    console.print(rows)
    console.print("\nTry next", style="bold")
    # Started by `make` or `uv run`, the command is not on the user's own PATH.
    pharos = os.path.relpath(sys.argv[0]) if "UV_RUN_RECURSION_DEPTH" in os.environ else "pharos"
    in_demo = f"PHAROS_HOME={shlex.quote(place)} {pharos}"
    for command in (
        f"{pharos} demo --serve",
        f"{in_demo} signals list",
        *(f"{in_demo} report assessment --signal {each} --out draft.pdf" for each in played.alarm.paged),
        f"{pharos} init semaglutide && {pharos} nightly  # real FAERS",
    ):
        console.print(f"  {command}", soft_wrap=True)


def _require_idle(folder: Path) -> None:
    """A killed demo leaves its file behind, so check whether its port is still in use."""
    port = (folder / _SERVING).read_text() if (folder / _SERVING).is_file() else ""
    if port.isdecimal() and not _free_port(int(port)):
        raise PharosError(
            f"The demo in {folder} is running, on port {port}, and is left as it is. Stop it first, or give this one "
            "its own --folder and --port."
        )


def _free_port(wanted: int) -> int:
    """Returns that port, or any free one if given 0. Returns 0 if it is not available."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        return 0


def _serve(home: Home, port: int) -> None:
    from pharos.console.server import serve

    password = secrets.token_urlsafe(12)
    create_account(home, "demo", Role.APPROVER, password=password, actor="demo")
    print(f"\nLog in as demo, with the password {password}")
    (home.path / _SERVING).write_text(str(port))
    try:
        serve(home, port=port)
    finally:
        (home.path / _SERVING).unlink(missing_ok=True)
