"""`pharos run`."""

from datetime import datetime
from typing import Annotated

import typer

from pharos.agents import herald, pipeline
from pharos.agents.herald.health import overdue
from pharos.agents.pipeline import Look
from pharos.cli.common import Json, open_home, print_json, progress_bars, warn
from pharos.common.wording import counted
from pharos.home import Home, home_path
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.review.queue import listed, ranked


def run(
    as_of: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="Only look, at the cases first received by this date."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be sent.")] = False,
    json: Json = False,
) -> None:
    if as_of or dry_run:
        home = open_home()
        with progress_bars() as progress:
            look = pipeline.look(home, as_of.date() if as_of else None, progress)
        (_show_messages if dry_run else _show_findings)(home, look, json)
        warn(*look.warnings)
        return
    # Nobody reads what cron prints, so the operator is alerted if the home does not open.
    with herald.alerting_on_failure(home_path(), "run"):
        home = open_home()
    with progress_bars() as progress:
        done = pipeline.run(home, progress)
    if json:
        print_json(done)
    else:
        _show_run(home, done)
    warn(*(late.text for late in overdue(home)), *done.warnings, *done.undelivered)
    if done.undelivered:
        raise typer.Exit(1)


def _show_run(home: Home, done: Run) -> None:
    if done.outcome == "idle":
        print("Nothing is new since the last run.")
    elif done.cutoffs:
        cutoffs = ", ".join(f"{source} up to {day}" if day else source for source, day in done.cutoffs.items())
        print(f"Weighed {counted(done.pairs_weighed, 'pair')} in {cutoffs}.")
        print(f"Opened {counted(len(done.opened), 'signal')}, paged {len(done.paged):,}.")
    if done.baseline_products:
        print(f"A baseline took in {counted(len(done.baseline_products), 'product')}: one summary, no pages.")
    if done.noticed:
        print(f"Gave notice of {counted(done.noticed, 'case')}. `pharos notices` lists them.")
    if done.paged:
        _print_queue([home.records.require(Signal, signal_id) for signal_id in done.paged])
    if done.delivered:
        print(f"Delivered {counted(done.delivered, 'message')}.")
    if done.filed:
        print(f"Not sent, for want of a channel: {counted(done.filed, 'message')}, written to {home.path / 'outbox'}.")


def _show_findings(home: Home, look: Look, json: bool) -> None:
    signals = ranked(outcome.signal for outcome in look.outcomes)
    if json:
        print_json([listed(signal) for signal in signals])
        return
    rising = [signal for signal in signals if signal.rise]
    _print_queue(rising)
    print(f"{len(rising):,} rising, and {len(signals) - len(rising):,} more would be open. Nothing was stored or sent.")


def _show_messages(home: Home, look: Look, json: bool) -> None:
    previews = herald.preview(home, look.outcomes, look.notices)
    if json:
        print_json([each._asdict() for each in previews])
        return
    for each in previews:
        print(f"--- {each.channel} {each.recipient}{'' if each.set_up else ' (not set up)'}: {each.message.subject}")
        print(each.text)
    print(f"{counted(len(previews), 'message')} would go out. Nothing was stored or sent.")


def _print_queue(signals: list[Signal]) -> None:
    # Most runs page nothing, and need not load the libraries for tables.
    from pharos.cli.signal_views import print_queue

    print_queue(signals)
