"""Drafts and their approval."""

from tests.support.console import CASE_ID, DRUG, PASSWORD, SCRIPT
from tests.support.routes import APPROVER, REVIEWER, VIEWER, Call


def calls(scene):
    case = {"id": CASE_ID, "source": "fda"}
    return {
        "POST /signals/{signal_id}/drafts": Call(REVIEWER, {"form": "medwatch"}, True),
        "POST /case/drafts": Call(REVIEWER, case | {"form": "cioms"}, True),
        "GET /reports": Call(VIEWER),
        "POST /reports/psur": Call(REVIEWER, {"product": DRUG}, True),
        "GET /reports/{report_id}": Call(VIEWER, of_drug=True),
        "GET /reports/{report_id}/figures/{number}.svg": Call(VIEWER, of_drug=True),
        "GET /reports/{report_id}/file": Call(VIEWER, {"format": "docx"}, True),
        "POST /reports/{report_id}/submit": Call(REVIEWER, of_drug=True),
        "POST /reports/{report_id}/return": Call(APPROVER, {"reason": SCRIPT}, True),
        "POST /reports/{report_id}/sign": Call(
            APPROVER, {"meaning": "approval", "password": PASSWORD, "content_hash": scene.summary_hash}, True
        ),
        "GET /api/v1/reports": Call(VIEWER),
        "GET /api/v1/reports/{report_id}/file": Call(VIEWER, {"format": "docx"}, True),
    }
