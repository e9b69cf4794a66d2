"""Reading the audit log, newest first."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from pharos.accounts.users import find_account, printed_name
from pharos.console.context import Admin
from pharos.console.pages import page
from pharos.console.pagination import Paging
from pharos.console.schemas import Paged, paged
from pharos.home import Home
from pharos.operations.audit import in_any_case, subjects
from pharos.records.audit import AuditEntry
from pharos.store.audit.log import entry_id

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])
_SIZE = 50


class AuditFilters(BaseModel):
    subject: str = Field("", description="The id of a signal, report, case or account.")
    actor: str = ""
    page: int = Field(1, ge=1)


@router.get("/audit")
def audit(desk: Admin, query: Annotated[AuditFilters, Query()]) -> Response:
    entries, paging = _entries(desk.home, query)
    return page(desk.request, "audit", entries=entries, paging=paging, query=query)


@api.get("/audit", response_model=Paged[AuditEntry])
def list_audit(desk: Admin, filters: Annotated[AuditFilters, Query()]) -> object:
    """Newest first."""
    entries, paging = _entries(desk.home, filters)
    return paged(paging, entries)


def _entries(home: Home, filters: AuditFilters) -> tuple[list[AuditEntry], Paging]:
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
