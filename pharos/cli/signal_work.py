"""The commands under `pharos signals` for case review, actions and attachments."""

from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import (
    Json,
    SignalId,
    SourceName,
    actor,
    open_home,
    print_json,
    print_list,
    print_plain,
    warn,
)
from pharos.common.files import replacing
from pharos.common.wording import one_line, some
from pharos.review import attachments
from pharos.review.actions import AddAction, DeclareEmerging, FinishAction, ReassignAction, open_actions
from pharos.review.attachments import find_attachment, read_file
from pharos.review.changes import Change

commands = typer.Typer()
action = typer.Typer(
    name="action", help="Actions on a signal, each with an owner and a due date.", no_args_is_help=True
)
attachment = typer.Typer(name="attachment", help="Files and links that are kept with a signal.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(help="The action's number.")]
AttachmentId = Annotated[str, typer.Argument(metavar="ATTACHMENT", help="Its id, which `signals show` gives.")]
Why = Annotated[str, typer.Option("--reason", help="Why.")]


@commands.command()
def cases(id: SignalId, json: Json = False) -> None:
    """A signal's cases, with those that reviewers added, and the judgement of each."""
    from pharos.operations.current import current_signal
    from pharos.review.series import reviewed_series

    home = open_home()
    series = reviewed_series(home, current_signal(home, id))
    rows = [member.row for member in series.members]
    if ids := [member.case_id for member in series.suggested]:
        warn(f"These have the reaction in the narrative alone, and join once they are judged: {some(ids, 100)}.")
    if json:
        return print_json(rows)
    for row in rows:
        words = (
            row["case_id"],
            f"{row['status']:12}",
            row["counted_as"] and f"of {row['counted_as']}",
            row["excluded"],
            row["comment"],
        )
        print_plain(
            "  ".join(one_line(str(word)) for word in words if word) + f"  ({row['basis']})" * (row["basis"] != "coded")
        )
    if series.members:
        print(f"{series.flow}.")
    return print(
        ", ".join(f"{count:,} {status}" for status, count in series.tally.items() if count) or "It has no case."
    )


@commands.command()
def judge(
    id: SignalId,
    case: Annotated[str, typer.Argument(help="The case's id.")],
    category: Annotated[
        str | None, typer.Argument(help="certain, probable, possible, unlikely, conditional or unassessable.")
    ] = None,
    exclude: Annotated[str | None, typer.Option(metavar="REASON", help="Exclude the case instead.")] = None,
    comment: Annotated[str, typer.Option(help="Your comment on the case.")] = "",
    source: SourceName = None,
    json: Json = False,
) -> None:
    """Give one of a signal's cases a WHO-UMC category, or exclude it."""
    from pharos.operations.current import current_signal
    from pharos.review.causality import Judge

    judged = Judge.of(case_id=case, source=source, category=category or None, excluded=exclude, comment=comment)
    signal = current_signal(home := open_home(), id)
    member = judged.record(home, signal, actor())
    print_json(member.row) if json else print_plain(f"{signal.id}, case {member.case_id}: {member.status}")


@commands.command()
def emerging(
    id: SignalId,
    reason: Why,
    owner: Annotated[str | None, typer.Option(help="Who notifies the authorities.", show_default="you")] = None,
    json: Json = False,
) -> None:
    """Declare an emerging safety issue. The authorities must be notified within three working days."""
    _record(DeclareEmerging(reason, owner), id, json)


@action.command("list")
def list_actions(json: Json = False) -> None:
    """Every open action, the soonest due first."""
    rows = [
        {"signal": signal.id, "name": signal.name} | each.model_dump(include={"number", "kind", "text", "owner", "due"})
        for signal, each in open_actions(open_home().records)
    ]
    print_list(rows, json, "No action is open.")


@action.command("add")
def add_action(
    id: SignalId,
    text: Annotated[str, typer.Argument(help="What is to be done.")],
    owner: Annotated[str, typer.Option(help="Who does it.")],
    due: Annotated[str, typer.Option(metavar="DATE", help="By when.")],
    kind: Annotated[
        str,
        typer.Option(
            help="more-data, psur-review, label-variation, risk-plan-update, educational-material, "
            "prescriber-letter, study, notify-authorities or other."
        ),
    ] = "other",
    json: Json = False,
) -> None:
    """Add an action. Its owner is chased until it is finished, also after the signal is closed."""
    _record(AddAction.of(text=text, owner=owner, due=due, kind=kind), id, json)


@action.command()
def change(
    id: SignalId,
    number: Number,
    owner: Annotated[str | None, typer.Option(help="Its new owner.")] = None,
    due: Annotated[str | None, typer.Option(metavar="DATE", help="Its new due date.")] = None,
    json: Json = False,
) -> None:
    """Give an action another owner or due date."""
    _record(ReassignAction.of(number=number, owner=owner, due=due or None), id, json, number)


@action.command()
def finish(
    id: SignalId, number: Number, note: Annotated[str, typer.Option(help="What was done.")] = "", json: Json = False
) -> None:
    """Record that an action is done."""
    _record(FinishAction(number, note), id, json, number)


@action.command()
def cancel(id: SignalId, number: Number, reason: Why, json: Json = False) -> None:
    """Record that an action will not be done."""
    _record(FinishAction(number, reason, cancel=True), id, json, number)


@attachment.command("add")
def attach(
    id: SignalId,
    what: Annotated[str, typer.Argument(metavar="FILE_OR_LINK", help="A file of up to 20 MB, or a web address.")],
    json: Json = False,
) -> None:
    """Keep a file or a link with a signal. It counts as patient-level data."""
    added = attachments.attach(open_home(), id, what, actor())
    if json:
        print_json(added.model_dump(exclude={"pending_audit", "unlogged"}))
    else:
        print_plain(f"{added.id} {added.name}")


@attachment.command()
def save(
    id: SignalId, attachment_id: AttachmentId, out: Annotated[Path, typer.Option(help="The file to write.")]
) -> None:
    """Write an attached file."""
    home = open_home()
    content = read_file(home, find_attachment(home.records, id, attachment_id), actor())
    with replacing(out) as scratch:
        scratch.write_bytes(content)


@attachment.command()
def remove(id: SignalId, attachment_id: AttachmentId, reason: Why) -> None:
    """Remove a file for good, or a link. Its name and the reason stay in the signal's history."""
    attachments.remove(open_home(), id, attachment_id, reason, actor())


def _record(change: Change, id: str, json: bool, number: int | None = None) -> None:
    """Prints the newest action, unless a number is given."""
    signal = change.record(open_home(), id, actor())
    each = signal.actions[(number or len(signal.actions)) - 1]
    if json:
        print_json({"signal": signal.id} | each.model_dump())
    else:
        print_plain(f"{signal.id}, action {each.number} ({each.kind}): {each.standing}")


commands.add_typer(action)
commands.add_typer(attachment)
