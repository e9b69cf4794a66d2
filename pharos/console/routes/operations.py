"""For machines: health, metrics, the API's schema, Slack's buttons, and starting jobs from a scheduler."""

from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Depends, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from pharos.accounts.rights import Right
from pharos.agents.herald.buttons import signed_request
from pharos.common.errors import EngineError
from pharos.console.context import Desk, Needs, Viewer
from pharos.console.identity import TheHome
from pharos.console.metrics import exposition
from pharos.operations.launch import JobName, Launcher

router = APIRouter(tags=["operations"])
api = APIRouter(prefix="/api/v1", tags=["v1"])
_launcher = Launcher()


@router.get("/healthz")
def health(home: TheHome) -> Response:
    """200 if the engine answers, else 503. It needs no token, and says nothing more."""
    try:
        home.sources()
    except EngineError:
        return JSONResponse({"status": "engine unavailable"}, 503)
    return JSONResponse({"status": "ok"})


@router.get("/metrics", response_class=Response)
def metrics(desk: Viewer) -> Response:
    """Prometheus metrics."""
    return Response(exposition(desk, desk.request.app.state.traffic), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/openapi.json", include_in_schema=False)
def schema(desk: Viewer) -> dict[str, Any]:
    return dict(desk.request.app.openapi())


@router.post("/slack/actions", include_in_schema=False)
async def slack_action(request: Request, home: TheHome, later: BackgroundTasks) -> Response:
    """Slack's signature stands in for a login. The work follows the answer, which is due within 3 seconds."""
    later.add_task(signed_request(home, await request.body(), request.headers))
    return Response()


class Launch(BaseModel):
    job: JobName
    # False if the last one is still at work.
    started: bool


@api.post("/jobs/{job}", status_code=202)
def start_job(desk: Annotated[Desk, Depends(Needs(Right.START_JOBS))], job: JobName) -> Launch:
    """Start `pharos nightly` or `pharos tick`, and answer at once. The job tells the operator if it fails."""
    started = _launcher.start(desk.home, job)
    # A tick every few minutes would drown the log.
    if started and job == "nightly":
        desk.log("job started", job)
    return Launch(job=job, started=started)
