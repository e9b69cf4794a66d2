"""The `pharos` command. Only the module of the command that is run gets imported, so that start-up stays quick."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_group

from pharos.common.errors import PharosError

# Each command's summary, in the order and groups of the help screen.
_PANELS = {
    "Begin": {
        "demo": "The whole story on invented data. It sends nothing, and touches none of your own data.",
        "init": "Write a commented pharos.toml in the home.",
        "doctor": "Try the engine and each channel, and say how to mend what fails.",
    },
    "Load cases": {
        "fetch": "Download what is new, and ingest it.",
        "ingest": "Store cases from FAERS, VAERS, openFDA, E2B, EudraVigilance or a table of your own.",
        "drugs": "Show which spellings of a drug are counted, how many cases each brings, and the near "
        "misses that are not.",
    },
    "Watch": {
        "run": "Run the four agents once, on whatever is new.",
        "status": "What is stored, how old it is, and what needs attention.",
        "nightly": "Fetch what is set up, ingest the inbox, and run. For cron: it is silent unless something fails.",
        "tick": "Send the retries, escalations, reminders and digests that are due. Run it every few minutes.",
        "schedule": "Do `nightly` and `tick` on time, and listen for Slack's buttons, until stopped.",
    },
    "Review": {
        "waiting": "What waits for a person: pages, signals, actions, periodic reviews and documents.",
        "signals": "The review queue.",
        "notices": "Cases that must be read whatever the statistics say: fatal, designated, targeted, or "
        "serious and not listed.",
        "periodic": "Each product's periodic review of its new cases.",
        "serve": "Serve the review console and the JSON API.",
        "literature": "What PubMed has on a signal.",
        "articles": "The literature log: decide on each product's new articles.",
        "narratives": "Read narratives against the coded fields.",
        "report": "Draft a MedWatch 3500A, CIOMS I, PSUR, signal assessment or summary, store it, and write "
        "it to a file.",
        "reports": "List, write, export and submit the stored drafts.",
        "trail": "For an inspector: every step of one signal or document, who took it, and how long each stage took.",
    },
    "Duplicates": {
        "duplicates": "Every pair of cases that are taken for one patient, within a source or across sources.",
        "reconcile": "The products' serious cases in public sources, and whether each matches one of your own.",
    },
    "Explore": {
        "screen": "Measures for the watched products, named drugs or all pairs.",
        "study": "Carry out a study's protocol: a report in Word and PDF, with its tables and figures.",
        "ask": "Answer a question about drugs, reactions and signals, and show the calls behind the answer.",
        "backtest": "Every page that these files would have sent; or, with --controls, how well measures find "
        "known reactions.",
    },
    "Administer": {
        "users": "Accounts for the console.",
        "tokens": "Tokens for the JSON API and /metrics.",
        "audit": "Verify and export the audit log.",
        "backup": "Copy all cases, signals, reports, accounts and the audit log into one file.",
        "restore": "Fill an empty home from a backup, or mend a home whose cases are damaged.",
        "migrate": "Copy this home's embedded store into the Elasticsearch cluster that the settings name.",
        "kibana": "Dashboards, Agent Builder tools, workflows and roles for Kibana.",
    },
}
# A command is the function or `Typer` of its name, in the module of its name unless it is listed here.
_MODULES = {
    "articles": "literature",
    "report": "reports",
    "reconcile": "duplicates",
    "users": "accounts",
    "tokens": "accounts",
    "restore": "backup",
    "migrate": "backup",
}


class _Commands(TyperGroup):
    """Lists every command for the help screen, and loads only the one that is run."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for panel, summaries in _PANELS.items():
            for name, summary in summaries.items():
                self.add_command(TyperCommand(name, help=summary, rich_help_panel=panel))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in self.commands:
            self.load(args[0])
        return super().resolve_command(ctx, args)

    def load(self, name: str) -> None:
        command = getattr(importlib.import_module(f"pharos.cli.{_MODULES.get(name, name)}"), name)
        parent, summary = typer.Typer(), self.commands[name].help
        if isinstance(command, typer.Typer):
            parent.add_typer(command, name=name, help=summary)
        else:
            parent.command(name, help=summary)(command)
        self.commands[name] = get_group(parent).commands[name]


app = typer.Typer(
    name="pharos",
    cls=_Commands,
    help="Find, weigh, document and escalate drug-safety signals. The home is $PHAROS_HOME, else this folder.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback's local variables could show a secret or a case.
    pretty_exceptions_enable=False,
)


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
    # Cron often has an ASCII locale, and a name may have accents.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Signals are many small objects with no cycles, which the collector would otherwise walk again and again.
    gc.set_threshold(200_000)
    try:
        app()
    except PharosError as error:
        print(f"pharos: {error}", *[f"Use {error.options}."] * bool(error.options), file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"pharos: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        # Otherwise the interpreter's last collections walk every object of every library.
        gc.freeze()
