"""Notices."""

from datetime import date

from pharos.accounts.rights import Principal, Role
from pharos.records.notice import Covered, Handling
from pharos.review import notices
from tests.support.console import CASE_ID, DRUG, SCRIPT
from tests.support.findings import make_notice
from tests.support.routes import REVIEWER, VIEWER, Call


def furnish(home, scene):
    grave = {"case_id": CASE_ID, "drug": DRUG, "terms": ["Blindness", SCRIPT], "grounds": ["fatal", "designated"]}
    lesser = {"case_id": "77101", "drug": DRUG, "grounds": ["listedness unknown"], "due": date(2026, 8, 17)}
    covered = [Covered(drug=DRUG, cases=4, serious=2, fatal=1, designated=0)]
    home.records.save(notice := make_notice(home, grave, lesser, source="fda", baseline=covered))
    home.records.save(make_notice(home, grave | {"due": date(2026, 8, 1)}, source="fda", run="run-2", own=True))
    scene.places["notice_id"] = notice.id


def _read(home):
    notices.MarkCase(CASE_ID, Handling.READ).record(home, Principal("assessor", Role.REVIEWER))


def calls(scene):
    case = {"source": "fda", "id": CASE_ID, "how": "not reportable", "reason": SCRIPT}
    return {
        "GET /notices": Call(VIEWER),
        "GET /notices/waiting": Call(REVIEWER),
        "GET /notices/{notice_id}": Call(VIEWER, of_drug=True),
        "POST /notices/cases": Call(REVIEWER, case, True, invalid={"reason": " "}, meanwhile=_read),
        "POST /notices/{notice_id}/read": Call(REVIEWER, {}, True),
        "GET /api/v1/notices/waiting": Call(REVIEWER),
        "POST /api/v1/notices/cases": Call(REVIEWER, {"case_id": CASE_ID, "how": "read"}, True, 200),
        "POST /api/v1/notices/{notice_id}/read": Call(REVIEWER, {}, True, 200),
    }
