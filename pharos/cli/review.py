"""The commands under `pharos signals` that record a person's answer."""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json

if TYPE_CHECKING:
    from pharos.home import Home
    from pharos.records.signal import Signal

commands = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
Reason = Annotated[str, typer.Option("--reason", help="Why. It is kept in the signal's history and the audit log.")]


@commands.command()
def ack(ids: Ids, reason: Reason = "", json: Json = False) -> None:
    """Say that you have seen a page, which stops its escalation."""
    _decide(ids, "acknowledged", reason, json)


@commands.command()
def review(ids: Ids, reason: Reason = "", json: Json = False) -> None:
    """Take a signal under review. With a reason, this also reopens one that was decided."""
    _decide(ids, "under review", reason, json)


@commands.command()
def validate(ids: Ids, reason: Reason, json: Json = False) -> None:
    """Record that the evidence warrants further analysis."""
    _decide(ids, "validated", reason, json)


@commands.command()
def dismiss(ids: Ids, reason: Reason, json: Json = False) -> None:
    """Record a signal as non-validated: the evidence does not warrant further analysis."""
    _decide(ids, "non-validated", reason, json)


@commands.command()
def refute(ids: Ids, reason: Reason, json: Json = False) -> None:
    """Record that a validated signal was assessed and found not to be causal."""
    _decide(ids, "refuted", reason, json)


@commands.command()
def close(ids: Ids, reason: Reason, json: Json = False) -> None:
    """Close a signal. It stays quiet until its cases double, its tier rises, or there is a first death."""
    _decide(ids, "closed", reason, json)


@commands.command()
def assign(
    id: Id,
    owner: Annotated[str, typer.Argument(help='A name, or "" for nobody.')],
    due: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day by which to decide.")] = None,
    json: Json = False,
) -> None:
    """Give a signal an owner, and a due date."""
    from pharos.review import decisions

    _each([id], lambda home, id: decisions.assign(home, id, owner, actor(), due=due.date() if due else None), json)


@commands.command()
def comment(id: Id, text: str, json: Json = False) -> None:
    """Add a comment. It is sent to no channel."""
    from pharos.review import decisions

    _each([id], lambda home, id: decisions.comment(home, id, text, actor()), json)


def _decide(ids: list[str], state: str, reason: str, json: bool) -> None:
    from pharos.records.review import State
    from pharos.review import decisions

    _each(ids, lambda home, id: decisions.decide(home, id, State(state), actor(), reason), json)


def _each(ids: list[str], change: Callable[["Home", str], "Signal"], json: bool) -> None:
    from pharos.common.wording import one_line
    from pharos.records.signal import Signal

    home = open_home()
    # A mistyped id stops the command before anything is recorded.
    known = [home.records.require(Signal, id).id for id in dict.fromkeys(id.strip().upper() for id in ids)]
    changed = []
    for id in known:
        changed.append(signal := change(home, id))
        if not json:
            facts = [signal.state, signal.owner and f"with {signal.owner}", f"due {signal.due}" if signal.due else ""]
            print(one_line(f"{signal.id} {signal.name}: {', '.join(filter(None, facts))}"))
    if json:
        print_json([each.model_dump(include={"id", "drug", "reaction", "state", "owner", "due"}) for each in changed])
