"""`pharos run` and `pharos status`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, open_home, print_json, progress_bars, warn
from pharos.cli.operations import open_unattended
from pharos.common.wording import counted, moment

if TYPE_CHECKING:
    from pharos.agents.pipeline import Look
    from pharos.home import Home
    from pharos.records.run import Run

app = typer.Typer()


@app.command()
def run(
    as_of: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="Only look, at the cases first received by this date."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be sent.")] = False,
    json: Json = False,
) -> None:
    """Run the four agents once, on whatever is new."""
    from pharos.agents import pipeline
    from pharos.agents.herald.health import overdue

    if as_of or dry_run:
        home = open_home()
        with progress_bars() as progress:
            look = pipeline.look(home, as_of.date() if as_of else None, progress)
        (_show_messages if dry_run else _show_findings)(home, look, json)
        for warning in look.warnings:
            warn(warning)
        return
    home = open_unattended("run")
    with progress_bars() as progress:
        done = pipeline.run(home, progress)
    if json:
        print_json(done)
    else:
        show_run(home, done)
    for problem in (*(late.text for late in overdue(home)), *done.warnings, *done.undelivered):
        warn(problem)
    if done.undelivered:
        raise typer.Exit(1)


def show_run(home: "Home", done: "Run") -> None:
    from pharos.records.signal import Signal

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
        from pharos.cli.signal_views import print_queue

        print_queue([home.records.require(Signal, signal_id) for signal_id in done.paged])
    if done.delivered:
        print(f"Delivered {counted(done.delivered, 'message')}.")
    if done.filed:
        print(f"Not sent, for want of a channel: {counted(done.filed, 'message')}, written to {home.path / 'outbox'}.")


def _show_findings(home: "Home", look: "Look", json: bool) -> None:
    from pharos.cli.signal_views import print_queue
    from pharos.review.queue import listed, ranked

    signals = ranked(outcome.signal for outcome in look.outcomes)
    if json:
        print_json([listed(signal) for signal in signals])
        return
    rising = [signal for signal in signals if signal.rise]
    print_queue(rising)
    print(f"{len(rising):,} rising, and {len(signals) - len(rising):,} more would be open. Nothing was stored or sent.")


def _show_messages(home: "Home", look: "Look", json: bool) -> None:
    from pharos.agents import herald

    previews = herald.preview(home, look.outcomes, look.notices)
    if json:
        print_json([each._asdict() for each in previews])
        return
    for each in previews:
        print(f"--- {each.channel} {each.recipient}{'' if each.set_up else ' (not set up)'}: {each.message.subject}")
        print(each.text)
    print(f"{counted(len(previews), 'message')} would go out. Nothing was stored or sent.")


@app.command()
def status(json: Json = False) -> None:
    """What is stored, how old it is, and what needs attention."""
    from pharos.operations.status import status as status_of

    found = status_of(open_home())
    if json:
        print_json(found)
        return
    print(f"Engine    {found.engine}")
    for source in found.sources:
        age = counted(source.age_days or 0, "day")
        span = f"{source.coverage[0].start} to {source.cutoff}, {age} old" if source.cutoff else "undated"
        print(f"Source    {source.name}: {counted(source.cases, 'case')}, {span}")
    print(f"Products  {found.products}")
    states = ", ".join(f"{number:,} {state}" for state, number in found.signals.items())
    print(f"Signals   {states or 'none'}; {counted(found.unanswered, 'page')} unanswered")
    if last := found.last_run:
        print(f"Last run  {moment(last.started_at)}, {last.outcome}")
    for problem in found.problems:
        print(f"Attention {problem}")
