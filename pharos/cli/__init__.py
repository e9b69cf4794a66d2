"""The `pharos` command. Commands are thin, and import what they need when they run, so that start-up stays quick."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from pharos.common.errors import PharosError

# The help screen follows a user's path. A command is in the `app` of the module of its name, or of the one after it.
_PANELS = {
    "Begin": "demo:start init:start doctor:operations",
    "Load cases": "fetch ingest drugs",
    "Watch": "run status:run nightly:operations tick:operations schedule:operations",
    "Review": "waiting signals notices periodic serve literature:evidence articles narratives "
    "report:reports reports trail",
    "Duplicates": "duplicates reconcile:duplicates",
    "Explore": "screen study ask:evidence backtest",
    "Administer": "users:accounts tokens:accounts audit backup restore:backup migrate:backup kibana",
}
_COMMANDS = {
    each.partition(":")[0]: (each.rpartition(":")[2], panel) for panel, own in _PANELS.items() for each in own.split()
}


class _Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: self.commands[name] for name in sorted(self.commands, key=list(_COMMANDS).index)}
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand | TyperGroup)
            command.rich_help_panel = _COMMANDS[name][1]


def application(command: str = "") -> typer.Typer:
    """Building every command takes a tenth of a second, so a known one is built alone."""
    app = typer.Typer(
        name="pharos",
        cls=_Commands,
        help="Find, weigh, document and escalate drug-safety signals. The home is $PHAROS_HOME, else this folder.",
        no_args_is_help=True,
        add_completion=False,
        # A traceback's local variables could show a secret or a case.
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    for module in dict([_COMMANDS[command]] if command in _COMMANDS else _COMMANDS.values()):
        app.add_typer(importlib.import_module(f"pharos.cli.{module}").app)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"PHAROS {version('pharos')}")
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def _tune_libraries() -> None:
    # Our matrices are small. Idle BLAS threads spin, and take processors from the engine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform != "win32":
        import resource

        # Arrow's own allocator reserves a gigabyte that it never touches, and `ulimit -v` counts that.
        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def main() -> None:
    _tune_libraries()
    # Cron often has an ASCII locale, and a name may have accents.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Signals are many small objects with no cycles, which the collector would otherwise walk again and again.
    gc.set_threshold(200_000)
    try:
        application("".join(sys.argv[1:2]))()
    except PharosError as error:
        print(f"pharos: {error}", *[f"Use {error.options}."] * bool(error.options), file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"pharos: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        # Otherwise the interpreter's last collections walk every object of every library.
        gc.freeze()
