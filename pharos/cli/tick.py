"""`pharos tick`."""

from typing import Annotated

import typer

from pharos.agents.herald import alerting_on_failure, held
from pharos.agents.herald.tick import tick as run_tick
from pharos.cli.common import Json, actor, open_home, print_json, warn
from pharos.home import home_path


def tick(
    now: Annotated[bool, typer.Option("--now", help="Retry what has failed without waiting.")] = False,
    digest: Annotated[bool, typer.Option("--digest", help="Send a digest now, besides the weekly one.")] = False,
    release: Annotated[bool, typer.Option("--release", help="Send the messages that a restore has held.")] = False,
    json: Json = False,
) -> None:
    # Nobody reads what cron prints, so the operator is alerted if the home does not open.
    with alerting_on_failure(home_path(), "tick"):
        home = open_home()
    if release:
        held.release(home, actor())
    report = run_tick(home, at_once=now, digest=digest)
    if json:
        print_json(report)
    else:
        for sent in (*report.delivered, *report.filed):
            print(sent)
    warn(*report.failed)
    raise typer.Exit(bool(report.failed))
