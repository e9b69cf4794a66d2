"""The queue."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from pharos.console import queue
from pharos.console.context import Viewer
from pharos.console.pages import page
from pharos.console.pagination import Paging
from pharos.records.figures import Tier
from pharos.records.review import State

router = APIRouter()


@router.get("/")
def queue_page(desk: Viewer, filters: Annotated[queue.Filters, Query()]) -> Response:
    found = queue.read_queue(desk, filters)
    paging = Paging(len(found.ranked), filters.page)
    return page(
        desk.request,
        "queue",
        queue=found,
        filters=filters,
        paging=paging,
        signals=queue.rows(desk.home, paging.of(found.ranked)),
        sources=desk.home.sources(),
        problems=desk.problems(),
        tiers=reversed(Tier),
        states=State,
    )
