"""Reading the audit log, newest first."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from pharos.accounts.users import find_account, printed_name
from pharos.console.pagination import Paging
from pharos.home import Home
from pharos.operations.audit import in_any_case, subjects
from pharos.records.audit import AuditEntry
from pharos.store.audit.log import entry_id

_SIZE = 50


class Filters(BaseModel):
    subject: str = Field("", description="The id of a signal, report, case or account.")
    actor: str = ""
    page: int = Field(1, ge=1)


def entries(home: Home, filters: Filters) -> tuple[list[AuditEntry], Paging]:
    where: dict[str, Sequence[str]] = {}
    if subject := filters.subject.strip():
        where["subject"] = subjects(home, subject)
    if actor := filters.actor.strip():
        account = find_account(home, actor)
        where["actor"] = [*in_any_case(actor), *([account.id, printed_name(account)] if account else ())]
    if where:
        ids = [row.id for row in home.records.store.scan(AuditEntry.kind, where, ("old", "new"))]
        paging = Paging(len(ids), filters.page, _SIZE)
        shown = paging.of(ids[::-1])
    else:
        head = home.audit.head()
        paging = Paging(int(head.id) if head else 0, filters.page, _SIZE)
        shown = [entry_id(sequence) for sequence in paging.of(range(paging.total, 0, -1))]
    return list(home.records.scan(AuditEntry, id=shown))[::-1], paging
