"""Reading through the API."""

from tests.support.console import CASE_ID, DRUG
from tests.support.routes import ADMIN, REVIEWER, VIEWER, Call


def calls(scene):
    case, drug = {"id": CASE_ID, "source": "fda"}, {"drug": DRUG}
    return {
        "GET /api/v1/me": Call(VIEWER),
        "GET /api/v1/status": Call(VIEWER),
        "GET /api/v1/signals": Call(VIEWER),
        "GET /api/v1/signals/{signal_id}": Call(VIEWER, of_drug=True),
        "GET /api/v1/signals/{signal_id}/cases": Call(REVIEWER, of_drug=True),
        "GET /api/v1/screen": Call(VIEWER, drug, True),
        "GET /api/v1/cases": Call(REVIEWER, drug, True),
        "GET /api/v1/case": Call(REVIEWER, case, True),
        "GET /api/v1/drugs": Call(VIEWER, {"q": "car"}),
        "GET /api/v1/indications": Call(VIEWER),
        "GET /api/v1/reactions": Call(VIEWER, {"q": "bli"}),
        "GET /api/v1/audit": Call(ADMIN),
    }
