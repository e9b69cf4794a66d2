"""The queue, and what waits for the person who asks."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from pharos.console import queue
from pharos.console.context import Reviewer, Viewer
from pharos.console.pages import page, url
from pharos.console.pagination import PageNumber, Paging
from pharos.console.place import remember
from pharos.operations.sweep import sweepable
from pharos.operations.waiting import Task, waiting_for
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.review.queue import urgency

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])
# The server reads forms of up to 1,000 fields.
_MOST_SWEPT = 900


@router.get("/")
def queue_page(desk: Viewer, filters: Annotated[queue.QueueFilters, Query()]) -> Response:
    found = queue.read_queue(desk, filters)
    paging = Paging(len(found.ranked), filters.page)
    signals = queue.rows(desk.home, paging.of(found.ranked))
    today = desk.home.clock().date()
    able = [entry.id for entry in found.ranked if sweepable(entry)]
    response = page(
        desk.request,
        "queue",
        queue=found,
        filters=filters,
        paging=paging,
        signals=signals,
        claims={signal.id: urgency(signal, today) for signal in signals},
        is_current=desk.is_current,
        sources=desk.home.sources(),
        caveats=desk.queue_caveats() if signals else [],
        problems=desk.problems(),
        tiers=reversed(Tier),
        states=State,
        sweep=able[:_MOST_SWEPT],
        sweepable=len(able),
        unswept=len(found.ranked) - len(able),
    )
    address = url("/", **filters.model_dump(mode="json", exclude_defaults=True))
    remember(response, address, [entry.id for entry in found.ranked], paging.start)
    return response


@router.get("/waiting")
def waiting_page(desk: Reviewer, number: PageNumber = 1) -> Response:
    tasks = waiting_for(desk.home, desk.who)
    return page(desk.request, "waiting", tasks=tasks, paging=Paging(len(tasks), number, 50), problems=desk.problems())


@api.get("/waiting")
def list_waiting(desk: Reviewer) -> list[Task]:
    """Emerging issues and unanswered pages first, and then by due date."""
    return waiting_for(desk.home, desk.who)
