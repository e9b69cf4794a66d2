"""`pharos signals list` and `show`."""

from typing import Annotated

import typer

from pharos.cli import review
from pharos.cli.common import Json, SourceName, open_home, print_json, warn
from pharos.common.wording import product_key

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(commands, name="signals", help="The review queue.")

_SCREENFUL = 40


@commands.command("list")
def list_signals(
    drug: Annotated[str | None, typer.Option(help="Only this product's.")] = None,
    state: Annotated[str | None, typer.Option(help="Only those in this state, or `open` for all not ended.")] = None,
    paged: Annotated[bool, typer.Option("--paged", help="Only those that were paged.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="How many.", show_default=f"{_SCREENFUL}; all in JSON")
    ] = None,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """The signals, highest priority first."""
    from pharos.agents.herald import attention
    from pharos.common.errors import UsageError
    from pharos.records.review import State
    from pharos.review.queue import listed, signals

    states = {each.value: [each] for each in State} | {"open": [each for each in State if not each.ended]}
    if state and state.lower() not in states:
        raise UsageError(f"There is no state `{state}`. Use one of: {', '.join(states)}.")
    home = open_home()
    found = [
        signal
        for signal in signals(home)
        if (not drug or signal.drug == product_key(drug))
        and (not source or signal.source == source.lower())
        and (not state or signal.state in states[state.lower()])
        and (signal.paged or not paged)
    ]
    if json:
        print_json([listed(signal) for signal in found[:limit]])
    else:
        from pharos.cli.signal_views import print_queue

        shown = found[: limit or _SCREENFUL]
        print_queue(shown)
        print(f"{len(shown):,} of {len(found):,} signals. For one of them: pharos signals show ID")
    for problem in attention(home):
        warn(problem)


@commands.command()
def show(signal_id: Annotated[str, typer.Argument(metavar="ID")], json: Json = False) -> None:
    """One signal: its figures, its reasons and what has been done about it."""
    from pharos.evidence import literature
    from pharos.records.signal import Signal
    from pharos.review.queue import listed

    home = open_home()
    signal = home.records.require(Signal, signal_id.strip().upper())
    search = literature.for_signal(home, signal)
    if json:
        print_json(signal.model_dump(mode="json") | listed(signal) | {"literature": search})
    else:
        from pharos.cli.signal_views import print_signal

        print_signal(signal, search.summary)


commands.add_typer(review.commands)
