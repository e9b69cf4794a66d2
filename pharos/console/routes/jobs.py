"""For a scheduler such as Elastic Workflows: starting the nightly job and the tick."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from pharos.accounts.rights import Right
from pharos.console.context import Desk, Needs
from pharos.operations.launch import JobName, Launcher

router = APIRouter(tags=["v1"])
_launcher = Launcher()


class Launch(BaseModel):
    job: JobName
    # False if the last one is still at work.
    started: bool


@router.post("/api/v1/jobs/{job}", status_code=202)
def start_job(desk: Annotated[Desk, Depends(Needs(Right.START_JOBS))], job: JobName) -> Launch:
    """Start `pharos nightly` or `pharos tick`, and answer at once. The job tells the operator if it fails."""
    started = _launcher.start(desk.home, job)
    # A tick every few minutes would drown the log.
    if started and job == "nightly":
        desk.log("job started", job)
    return Launch(job=job, started=started)
