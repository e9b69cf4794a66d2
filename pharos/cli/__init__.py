"""The `pharos` command. Commands are thin, and import what they need when they run, so that start-up stays quick."""

import gc
import importlib
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from pharos.common.errors import PharosError

# Each has an `app`.
_MODULES = (
    *("start", "fetch", "ingest", "drugs", "run", "operations", "signals", "notices", "periodic", "serve"),
    *(
        "evidence",
        "narratives",
        "reports",
        "screen",
        "backtest",
        "accounts",
        "audit",
        "backup",
        "kibana",
        "waiting",
        "trail",
    ),
)
# The help screen follows a user's path.
_PANELS = {
    "Begin": ("demo", "init", "doctor"),
    "Load cases": ("fetch", "ingest", "drugs"),
    "Watch": ("run", "status", "nightly", "tick", "schedule"),
    "Review": (
        "waiting",
        "signals",
        "notices",
        "periodic",
        "serve",
        "literature",
        "narratives",
        "report",
        "reports",
        "trail",
    ),
    "Explore": ("screen", "ask", "backtest"),
    "Administer": ("users", "tokens", "audit", "backup", "restore", "migrate", "kibana"),
}


class _Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        panels = {name: panel for panel, names in _PANELS.items() for name in names}
        self.commands = {name: self.commands[name] for name in sorted(self.commands, key=list(panels).index)}
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand | TyperGroup)
            command.rich_help_panel = panels[name]


app = typer.Typer(
    name="pharos",
    cls=_Commands,
    help="Find, weigh, document and escalate drug-safety signals. The home is $PHAROS_HOME, else this folder.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback's local variables could show a secret or a case.
    pretty_exceptions_enable=False,
)
for _name in _MODULES:
    app.add_typer(importlib.import_module(f"pharos.cli.{_name}").app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"PHAROS {version('pharos')}")
        raise typer.Exit


@app.callback()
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
    # Signals are many small objects with no cycles, which the collector would otherwise walk again and again.
    gc.set_threshold(200_000)
    try:
        app()
    except PharosError as error:
        print(f"pharos: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"pharos: {error}", file=sys.stderr)
        sys.exit(1)
