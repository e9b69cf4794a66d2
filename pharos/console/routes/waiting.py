"""What waits for the person who asks."""

from fastapi import APIRouter, Response

from pharos.console.context import Reviewer
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.operations.waiting import Task, waiting_for

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])


@router.get("/waiting")
def waiting_page(desk: Reviewer, number: PageNumber = 1) -> Response:
    tasks = waiting_for(desk.home, desk.who)
    return page(desk.request, "waiting", tasks=tasks, paging=Paging(len(tasks), number, 50), problems=desk.problems())


@api.get("/waiting")
def list_waiting(desk: Reviewer) -> list[Task]:
    """Emerging issues and unanswered pages first, and then by due date."""
    return waiting_for(desk.home, desk.who)
