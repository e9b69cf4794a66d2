"""Drafts, their sections and their approval."""

from pharos.agents import scribe
from pharos.documents import approval, store
from pharos.operations.current import current_signal
from pharos.operations.reports import Reports
from tests.support.console import CASE_ID, DRUG, PASSWORD, SCRIPT
from tests.support.routes import APPROVER, REVIEWER, VIEWER, Call


def furnish(home, scene):
    scene.places["form_id"] = scribe.case_form(home, "cioms", CASE_ID, "reviewer", "fda", DRUG).id
    forms = scribe.signal_forms(home, "cioms", current_signal(home, scene.signal), "reviewer")
    scene.places["forms_id"] = approval.submit(home, forms.id, "reviewer").id
    for name, until in (("page", "2025-06-30"), ("api", "2025-09-30")):
        scene.places[f"spare_{name}"] = Reports(home, "reviewer").draft("psur", product=DRUG, until=until).id


def calls(scene):
    case = {"id": CASE_ID, "source": "fda"}
    form, forms = ({"report_id": scene.places[name]} for name in ("form_id", "forms_id"))

    def spare(name):
        return {"report_id": scene.places[f"spare_{name}"]}

    def colleague_writes(home):
        Reports(home, "colleague").write(form["report_id"], {"23": "Theirs."})

    def submitted(home):
        if not store.find(home, scene.summary).state.waiting:
            approval.submit(home, scene.summary, "reviewer")

    return {
        "POST /signals/{signal_id}/drafts": Call(REVIEWER, {"form": "medwatch"}, True),
        "POST /case/drafts": Call(REVIEWER, case | {"form": "medwatch"}, True),
        "GET /reports": Call(VIEWER),
        "POST /reports/psur": Call(REVIEWER, {"product": DRUG}, True, invalid={"since": "2040-01-01"}),
        "GET /reports/{report_id}": Call(VIEWER, of_drug=True),
        "GET /reports/{report_id}/figures/{number}.svg": Call(VIEWER, of_drug=True),
        "GET /reports/{report_id}/file": Call(VIEWER, {"format": "docx"}, True),
        "GET /reports/{report_id}/write": Call(REVIEWER, of_drug=True, places=form),
        "POST /reports/{report_id}/write": Call(
            REVIEWER,
            {"text.23": f"Asthma.\n\n{SCRIPT}"},
            True,
            places=form,
            invalid={"answer.2": "unknown"},
            meanwhile=colleague_writes,
        ),
        "POST /reports/{report_id}/submit": Call(REVIEWER, of_drug=True),
        "POST /reports/{report_id}/return": Call(
            APPROVER, {"reason": SCRIPT}, True, invalid={"reason": " "}, prepare=submitted
        ),
        "POST /reports/{report_id}/sign": Call(
            APPROVER,
            {"meaning": "approval", "password": PASSWORD, "content_hash": scene.summary_hash},
            True,
            invalid={"meaning": "review", "password": "mistyped"},
        ),
        "POST /reports/{report_id}/redraft": Call(REVIEWER, of_drug=True),
        "POST /reports/{report_id}/discard": Call(REVIEWER, {"reason": SCRIPT}, True, places=spare("page")),
        "POST /api/v1/reports/{report_id}/discard": Call(REVIEWER, {"reason": SCRIPT}, True, places=spare("api")),
        "GET /api/v1/reports": Call(VIEWER),
        "POST /api/v1/reports": Call(REVIEWER, {"form": "psur", "product": DRUG}, True),
        "GET /api/v1/reports/waiting": Call(REVIEWER),
        "GET /api/v1/reports/{report_id}": Call(VIEWER, of_drug=True),
        "GET /api/v1/reports/{report_id}/file": Call(VIEWER, {"format": "docx"}, True),
        "POST /api/v1/reports/{report_id}/sections": Call(
            REVIEWER, {"sections": {"1": {"text": "AB"}}}, True, places=form
        ),
        "POST /api/v1/reports/{report_id}/return": Call(APPROVER, {"reason": SCRIPT}, True, places=forms),
        "POST /api/v1/reports/{report_id}/submit": Call(REVIEWER, of_drug=True, places=form),
        "POST /api/v1/reports/{report_id}/redraft": Call(REVIEWER, of_drug=True, places=form),
    }
