"""The commands under `pharos signals` that record a person's answer."""

from collections.abc import Sequence
from typing import Annotated

import typer

from pharos.cli.common import Json, SignalId, actor, open_home, print_json
from pharos.common.wording import one_line
from pharos.operations.sweep import DecideMany
from pharos.records.signal import Signal
from pharos.review.decisions import Assign, Comment

commands = typer.Typer()

SignalIds = Annotated[
    list[str] | None, typer.Argument(metavar="ID...", help="One signal or several.", show_default=False)
]
DecisionReason = Annotated[str, typer.Option(help="Why. It is kept in the signal's history and the audit log.")]
AllOf = Annotated[
    str | None,
    typer.Option(metavar="PRODUCT", help="Its open signals too, but no unanswered page, death or validated one."),
]
_PRINTED = {"id", "drug", "reaction", "state", "owner", "due", "outcome", "important"}


@commands.command()
def ack(ids: SignalIds = None, reason: DecisionReason = "", all_of: AllOf = None, json: Json = False) -> None:
    """Say that you have seen a page, which stops its escalation."""
    _decide(ids, all_of, json, "acknowledged", reason)


@commands.command()
def review(ids: SignalIds = None, reason: DecisionReason = "", all_of: AllOf = None, json: Json = False) -> None:
    """Take a signal under review. With a reason, this also reopens one that was decided."""
    _decide(ids, all_of, json, "under review", reason)


@commands.command()
def validate(reason: DecisionReason, ids: SignalIds = None, all_of: AllOf = None, json: Json = False) -> None:
    """Record that the evidence warrants further analysis."""
    _decide(ids, all_of, json, "validated", reason)


@commands.command()
def dismiss(reason: DecisionReason, ids: SignalIds = None, all_of: AllOf = None, json: Json = False) -> None:
    """Record a signal as non-validated: the evidence does not warrant further analysis."""
    _decide(ids, all_of, json, "non-validated", reason)


@commands.command()
def refute(reason: DecisionReason, ids: SignalIds = None, json: Json = False) -> None:
    """Record that a validated signal was assessed, and that causality cannot be established at present."""
    _decide(ids, None, json, "refuted", reason)


@commands.command()
def close(
    reason: DecisionReason,
    ids: SignalIds = None,
    outcome: Annotated[
        str | None, typer.Option(help="refuted, potential-risk or identified-risk. It also validates the signal.")
    ] = None,
    important: Annotated[
        bool | None, typer.Option("--important/--not-important", help="Needed for a risk.", show_default=False)
    ] = None,
    json: Json = False,
) -> None:
    """Close a signal, with the outcome of its evaluation."""
    _decide(ids, None, json, "closed", reason, outcome, important)


@commands.command()
def assign(
    id: SignalId,
    owner: Annotated[str, typer.Argument(help='A reviewer\'s account, or "" for nobody.')],
    due: Annotated[str | None, typer.Option(metavar="DATE", help='The day by which to decide, or "" for none.')] = None,
    json: Json = False,
) -> None:
    """Give a signal an owner, and a due date."""
    clear = due is not None and due.strip().lower() in ("", "none")
    change = Assign.of(owner=owner, due=None if clear else due, clear_due=clear)
    print_changed([change.record(open_home(), id, actor())], json)


@commands.command()
def comment(id: SignalId, text: Annotated[str, typer.Argument(help="The comment.")], json: Json = False) -> None:
    """Add a comment. It is sent to no channel."""
    print_changed([Comment(text).record(open_home(), id, actor())], json)


def print_changed(signals: Sequence[Signal], json: bool) -> None:
    if json:
        return print_json([signal.model_dump(include=_PRINTED) for signal in signals])
    for signal in signals:
        standing = signal.ending.verdict if signal.ending else signal.state
        facts = [standing, signal.owner and f"with {signal.owner}", f"due {signal.due}" if signal.due else ""]
        print(one_line(f"{signal.id} {signal.name}: {', '.join(filter(None, facts))}"))
    return None if signals else print("No signal could take this decision, and so none has changed.")


def _decide(
    ids: list[str] | None,
    all_of: str | None,
    json: bool,
    state: str,
    reason: str,
    outcome: str | None = None,
    important: bool | None = None,
) -> None:
    ruling = DecideMany.of(ids=ids, all_of=all_of, state=state, reason=reason, outcome=outcome, important=important)
    print_changed(ruling.record_all(open_home(), actor()), json)
