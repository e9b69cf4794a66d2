"""`pharos nightly`."""

import typer

from pharos.agents.herald import alerting_on_failure
from pharos.cli.common import Json, open_home, print_json, progress_bars, warn
from pharos.home import home_path
from pharos.operations.nightly import nightly as run_nightly


def nightly(json: Json = False) -> None:
    # Nobody reads what cron prints, so the operator is alerted if the home does not open.
    with alerting_on_failure(home_path(), "nightly"):
        home = open_home()
    with progress_bars() as progress:
        night = run_nightly(home, progress)
    if json:
        print_json(night)
    warn(*night.failed)
    raise typer.Exit(bool(night.failed))
