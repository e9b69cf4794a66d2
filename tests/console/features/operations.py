"""Similar signals, and the routes for machines."""

from tests.support.routes import ADMIN, ANYONE, VIEWER, Call


def calls(scene):
    return {
        "GET /healthz": Call(ANYONE),
        "POST /slack/actions": Call(ANYONE, status=403),
        # No such job, so that the guard is tried and nothing is started.
        "POST /api/v1/jobs/{job}": Call(ADMIN, status=422, places={"job": "other"}),
        "GET /metrics": Call(VIEWER),
        "GET /signals/{signal_id}/similar": Call(VIEWER, of_drug=True),
        "GET /api/openapi.json": Call(VIEWER),
    }
