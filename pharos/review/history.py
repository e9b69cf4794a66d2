"""Everything that has happened to a signal, in order: for its page, the terminal and an inspector."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from pharos.records.attachment import Attachment
from pharos.records.review import Decision, Reassignment
from pharos.records.signal import Signal

WHY_OPENED = {
    "rising": "a rise in reports",
    "standing": "disproportionate reporting",
    "designated": "a designated medical event",
    "targeted": "a targeted event",
    "cluster": "a cluster of serious cases",
}


class Event(NamedTuple):
    at: datetime
    what: str
    # Empty for what PHAROS did.
    actor: str = ""
    # If there is an actor, this is what they wrote, which counts as patient-level data.
    text: str = ""


def history(signal: Signal, attached: Sequence[Attachment] = ()) -> list[Event]:
    """Oldest first. `signal` must have been read with all its fields."""
    return sorted([*_of_review(signal), *_of_actions(signal), *_of_attachments(attached)], key=lambda event: event.at)


def _of_review(signal: Signal) -> Iterator[Event]:
    if signal.opened_as != "raised":
        opened = min([signal.opened_at, *(page.at for page in signal.pages)])
        yield Event(opened, f"Opened for {WHY_OPENED[signal.opened_as]}")
    for page in signal.pages:
        yield Event(
            page.at,
            f"Paged as {page.tier}",
            text=page.why_now + f" (Source {page.source}.)" * bool(signal.other_sources),
        )
    for part in signal.merged:
        ticket = f" Its ticket was {part.ticket}." if part.ticket else ""
        yield Event(
            part.at, f"{part.id} merged into it", text=f"It was {part.standing}, with {part.owner or 'nobody'}.{ticket}"
        )
    for found in (each for each in signal.unpaged_findings if each.held_back):
        yield Event(found.at, f"A rise in source {found.source} did not page", text=found.held_back or "")
    for raising in signal.raisings:
        cases = f"Cases: {', '.join(raising.case_ids)}" if raising.case_ids else ""
        text = "\n".join(filter(None, (raising.reason, raising.reference, cases)))
        yield Event(raising.at, f"Raised (origin: {raising.origin})", raising.actor, text)
    for step in signal.history:
        yield Event(step.at, _decided(step), step.actor, step.reason)
    for each in signal.assignments:
        due = f", due {each.due}" if each.due else ", with no due date"
        yield Event(each.at, f"Assigned to {each.owner or 'nobody'}{due}", each.actor)
    for comment in signal.comments:
        yield Event(comment.at, "Comment", comment.actor, comment.text)


def _of_actions(signal: Signal) -> Iterator[Event]:
    for issue in signal.declarations:
        yield Event(issue.at, "Declared an emerging safety issue", issue.actor, issue.reason)
    for action in signal.actions:
        name = f"Action {action.number} ({action.kind})"
        changes = action.reassignments
        owner, due = (changes[0].old_owner, changes[0].old_due) if changes else (action.owner, action.due)
        yield Event(action.at, f"{name} added, for {owner}, due {due}", action.actor, action.text)
        for change in changes:
            yield Event(change.at, f"{name} {_reassigned(change)}", change.actor)
        if done := action.done:
            yield Event(done.at, f"{name} {done.word}", done.actor, done.note)


def _of_attachments(attached: Sequence[Attachment]) -> Iterator[Event]:
    for each in attached:
        kind = "Link" if each.url else "File"
        yield Event(each.at, f"{kind} attached", each.actor, each.name)
        if removed := each.removed:
            yield Event(removed.at, f"{kind} removed", removed.actor, f"{each.name}: {removed.note}")


def _reassigned(change: Reassignment) -> str:
    said = []
    if change.owner != change.old_owner:
        said.append(f"passed from {change.old_owner} to {change.owner}")
    if change.due != change.old_due:
        moved = "postponed" if change.due > change.old_due else "brought forward"
        said.append(f"{moved} from {change.old_due} to {change.due}")
    return " and ".join(said)


def _decided(step: Decision) -> str:
    return "Page answered" if step.old == step.state and not step.outcome else step.verdict.capitalize()
