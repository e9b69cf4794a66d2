"""Similar signals, and the routes for machines."""

from tests.support.routes import ANYONE, VIEWER, Call


def calls(scene):
    return {
        "GET /healthz": Call(ANYONE),
        "POST /slack/actions": Call(ANYONE, status=403),
        "GET /metrics": Call(VIEWER),
        "GET /signals/{signal_id}/similar": Call(VIEWER, of_drug=True),
        "GET /api/openapi.json": Call(VIEWER),
    }
