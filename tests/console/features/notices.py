"""Notices."""

from datetime import date

from pharos.records.notice import Covered
from tests.support.console import CASE_ID, DRUG, SCRIPT
from tests.support.findings import make_notice
from tests.support.routes import VIEWER, Call


def furnish(home, scene):
    grave = {"case_id": CASE_ID, "drug": DRUG, "terms": ["Blindness", SCRIPT], "grounds": ["fatal", "designated"]}
    lesser = {"case_id": "77101", "drug": DRUG, "grounds": ["listedness unknown"], "due": date(2026, 8, 17)}
    covered = [Covered(drug=DRUG, cases=4, serious=2, fatal=1, designated=0)]
    home.records.save(notice := make_notice(home, grave, lesser, source="fda", baseline=covered))
    scene.places["notice_id"] = notice.id


def calls(scene):
    return {"GET /notices": Call(VIEWER), "GET /notices/{notice_id}": Call(VIEWER, of_drug=True)}
