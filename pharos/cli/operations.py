"""`pharos nightly`, `tick`, `schedule` and `doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json, progress_bars, terminal, warn

if TYPE_CHECKING:
    from pharos.home import Home

app = typer.Typer()


@app.command()
def nightly(json: Json = False) -> None:
    """Fetch what is set up, ingest the inbox, and run. For cron: it is silent unless something fails."""
    from pharos.operations.nightly import nightly

    with progress_bars() as progress:
        night = nightly(open_unattended("nightly"), progress)
    if json:
        print_json(night)
    _end(night.failed)


@app.command()
def tick(
    now: Annotated[bool, typer.Option("--now", help="Retry what has failed without waiting.")] = False,
    digest: Annotated[bool, typer.Option("--digest", help="Send a digest now, besides the weekly one.")] = False,
    release: Annotated[bool, typer.Option("--release", help="Send the messages that a restore has held.")] = False,
    json: Json = False,
) -> None:
    """Send the retries, escalations, reminders and digests that are due. Run it every few minutes."""
    from pharos.agents.herald import held
    from pharos.agents.herald.tick import tick

    home = open_unattended("tick")
    if release:
        held.release(home, actor())
    report = tick(home, at_once=now, digest=digest)
    if json:
        print_json(report)
    else:
        for sent in (*report.delivered, *report.filed):
            print(sent)
    _end(report.failed)


@app.command()
def schedule() -> None:
    """Do `nightly` and `tick` on time, and listen for Slack's buttons, until stopped."""
    import logging
    import signal
    import threading

    from pharos.home import home_path
    from pharos.operations.schedule import Schedule, log

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    # It warns whenever a slow tick makes it skip the next one.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with Schedule(home_path(), open_home):
        log.info("PHAROS is on watch. Ctrl-C stops it.")
        stop.wait()


@app.command()
def doctor(
    send: Annotated[bool, typer.Option("--send", help="Also send each recipient a test message.")] = False,
    json: Json = False,
) -> None:
    """Try the engine and each channel, and say how to mend what fails."""
    from rich.table import Table
    from rich.text import Text

    from pharos.operations.doctor import examine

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


def open_unattended(command: str) -> "Home":
    """Nobody reads what such a command prints, so the operator is alerted if the home does not open."""
    from pharos.agents.herald import last_resort
    from pharos.home import home_path

    with last_resort(home_path(), command):
        return open_home()


def _end(failures: list[str]) -> None:
    for failure in failures:
        warn(failure)
    raise typer.Exit(bool(failures))
