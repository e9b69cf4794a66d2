"""For machines: health, metrics, the API's schema, and Slack's buttons."""

from typing import Any

from fastapi import APIRouter, BackgroundTasks, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST

from pharos.agents.herald.buttons import signed_request
from pharos.common.errors import EngineError
from pharos.console.context import Viewer
from pharos.console.identity import TheHome
from pharos.console.metrics import exposition

router = APIRouter(tags=["operations"])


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
