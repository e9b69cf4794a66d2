"""The part of `Pharos` that records what people decide, under the name in `PHAROS_USER` or else the login name."""

from collections.abc import Sequence
from datetime import date
from os import PathLike, fspath
from pathlib import Path

import pyarrow as pa

from pharos.accounts.rights import local_principal, local_user
from pharos.api.caveats import warn
from pharos.home import Home
from pharos.operations import waiting
from pharos.operations.current import caveats, current_signal, published
from pharos.operations.sweep import DecideMany
from pharos.records.attachment import Attachment
from pharos.records.signal import CurrentSignal, Signal
from pharos.review import attachments
from pharos.review.actions import AddAction, DeclareEmerging, FinishAction, ReassignAction
from pharos.review.causality import Judge
from pharos.review.changes import Change, find_signal
from pharos.review.decisions import Assign, Comment
from pharos.review.notices import MarkCase, listed, mark_read
from pharos.review.raising import Raise
from pharos.review.series import reviewed_series

Texts = str | Sequence[str]
_MEMBER = pa.schema(
    dict.fromkeys(("source", "case_id", "basis", "status", "category", "excluded", "comment", "by"), pa.string())
    | {"at": pa.timestamp("us", "UTC"), "counted_as": pa.string()}
)


def several(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


class Reviewing:
    home: Home

    def signal(self, id: str) -> CurrentSignal:
        """One signal, whole, with the evidence of the present cases."""
        signal = current_signal(self.home, id)
        warn(caveats(self.home, signal))
        return signal

    def open_signal(
        self,
        product: str,
        reaction: str,
        *,
        origin: str,
        reason: str,
        reference: str = "",
        cases: Texts = (),
        group: bool = False,
        source: str | None = None,
    ) -> Signal:
        """As `pharos signals open`."""
        raised = Raise.of(
            product=product,
            reaction=reaction,
            origin=origin,
            reason=reason,
            reference=reference,
            case_ids=several(cases),
            source=source,
            group=group,
        )
        return self.signal(published(self.home, raised.record(self.home, local_user())).id)

    def decide(
        self,
        ids: Texts,
        state: str,
        reason: str = "",
        *,
        outcome: str | None = None,
        important: bool | None = None,
        all_of: str | None = None,
    ) -> list[Signal]:
        """Move signals to a state. An outcome goes with `closed`."""
        ruling = DecideMany.of(
            ids=several(ids), all_of=all_of, state=state, reason=reason, outcome=outcome or None, important=important
        )
        return ruling.record_all(self.home, local_user())

    def assign(self, id: str, owner: str | None, due: date | str | None = None, *, clear_due: bool = False) -> Signal:
        return self._record(id, Assign.of(owner=owner or "", due=due or None, clear_due=clear_due))

    def comment(self, id: str, text: str) -> Signal:
        return self._record(id, Comment.of(text=text))

    def case_review(self, id: str) -> pa.Table:
        """A signal's cases, with those that reviewers added, and the judgement of each."""
        members = reviewed_series(self.home, self.signal(id)).members
        return pa.Table.from_pylist([member.row for member in members], _MEMBER)

    def judge(
        self, id: str, case_id: str, category: str | None = None, *, exclude: str | None = None, comment: str = ""
    ) -> None:
        """Give a case a WHO-UMC category, or else a reason to exclude it."""
        judged = Judge.of(case_id=case_id, category=category or None, excluded=exclude, comment=comment)
        judged.record(self.home, current_signal(self.home, id), local_user())

    def add_action(self, id: str, text: str, *, owner: str, due: date | str, kind: str = "other") -> Signal:
        return self._record(id, AddAction.of(text=text, owner=owner, due=due, kind=kind))

    def change_action(self, id: str, number: int, *, owner: str | None = None, due: date | str | None = None) -> Signal:
        return self._record(id, ReassignAction.of(number=number, owner=owner, due=due or None))

    def finish_action(self, id: str, number: int, note: str = "", *, cancel: bool = False) -> Signal:
        return self._record(id, FinishAction.of(number=number, note=note, cancel=cancel))

    def declare_emerging(self, id: str, reason: str, *, owner: str | None = None) -> Signal:
        return self._record(id, DeclareEmerging.of(reason=reason, owner=owner))

    def attach(self, id: str, file_or_link: str | PathLike[str]) -> Attachment:
        return attachments.attach(self.home, id, fspath(file_or_link), local_user())

    def attachments(self, id: str) -> list[Attachment]:
        """Removed ones too."""
        return attachments.attachments(self.home.records, find_signal(self.home, id).id)

    def read_attachment(self, id: str, attachment_id: str) -> bytes:
        found = attachments.find_attachment(self.home.records, id, attachment_id)
        return attachments.read_file(self.home, found, local_user())

    def remove_attachment(self, id: str, attachment_id: str, reason: str) -> None:
        attachments.remove(self.home, id, attachment_id, reason, local_user())

    def noticed_cases(self, notices: Texts = ()) -> pa.Table:
        """As `pharos notices`: the cases of these notices or, with none named, those that wait."""
        return pa.Table.from_pylist(listed(self.home, local_principal(), several(notices)))

    def mark_case(
        self, case_id: str, how: str, *, on: date | str | None = None, reason: str = "", source: str | None = None
    ) -> None:
        """Mark a noticed case as `reported` `on` a day, `not reportable` for a `reason`, or `read`."""
        marked = MarkCase.of(case_id=case_id, how=how, source=source, reported_on=on or None, reason=reason)
        marked.record(self.home, local_principal())

    def mark_notice_read(self, id: str) -> None:
        mark_read(self.home, local_principal(), id)

    def waiting(self, person: str | None = None) -> list[waiting.Task]:
        """As `pharos waiting`."""
        return waiting.waiting_for(self.home, waiting.person_named(self.home, person or local_user()))

    def trail(self, id: str, out: str | PathLike[str]) -> None:
        """As `pharos trail`."""
        from pharos.operations.trail import write_trail

        write_trail(self.home, id, Path(out).expanduser(), local_user())

    def _record(self, id: str, change: Change) -> Signal:
        return change.record(self.home, id, local_user())
