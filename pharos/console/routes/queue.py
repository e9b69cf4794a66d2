"""The queue."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from pharos.console import queue
from pharos.console.context import Viewer
from pharos.console.pages import page, url
from pharos.console.pagination import Paging
from pharos.console.place import remember
from pharos.console.review_panels import bulk_panel
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.review.queue import claim

router = APIRouter()


@router.get("/")
def queue_page(desk: Viewer, filters: Annotated[queue.Filters, Query()]) -> Response:
    found = queue.read_queue(desk, filters)
    paging = Paging(len(found.ranked), filters.page)
    signals = queue.rows(desk.home, paging.of(found.ranked))
    today = desk.home.clock().date()
    response = page(
        desk.request,
        "queue",
        queue=found,
        filters=filters,
        paging=paging,
        signals=signals,
        claims={signal.id: claim(signal, today) for signal in signals},
        is_current=desk.is_current,
        sources=desk.home.sources(),
        caveats=desk.queue_caveats() if signals else [],
        problems=desk.problems(),
        tiers=reversed(Tier),
        states=State,
        **bulk_panel(found.ranked),
    )
    address = url("/", **filters.model_dump(mode="json", exclude_defaults=True))
    remember(response, address, [entry.id for entry in found.ranked], paging.start)
    return response
