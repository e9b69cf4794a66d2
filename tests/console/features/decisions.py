"""The work on a signal: decisions, case review, actions, attachments and trails."""

from datetime import date

from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.operations.current import current_signal
from pharos.records.case_review import Causality
from pharos.records.review import State
from pharos.review import actions, attachments, decisions
from pharos.review.causality import Judge
from tests.support.console import CASE_ID, DRUG, SCRIPT
from tests.support.findings import make_signal
from tests.support.routes import REVIEWER, Call

DUE, PAST = date(2030, 1, 31), "2001-01-01"
PRIVATE_TEXT = f"Case {CASE_ID}. {SCRIPT}"
FILE = {"file": ("letter.pdf", b"%PDF-1.7")}


def furnish(home, scene):
    create_account(home, "assessor", Role.REVIEWER, None, actor="test")
    for _ in range(2):
        actions.AddAction(PRIVATE_TEXT, owner="assessor", due=DUE).record(home, scene.signal, "assessor")
    attached = [attachments.attach_file(home, scene.signal, PRIVATE_TEXT, b"...", "assessor") for _ in range(3)]
    quiet = [make_signal(home, DRUG, reaction, case_ids=[]) for reaction in ("COUGH", "RASH")]
    home.records.save_all(quiet)
    scene.places |= {"attached": [each.id for each in attached], "quiet": [signal.id for signal in quiet]}
    scene.places["attachment_id"] = attached[0].id


def calls(scene):
    return _decisions(scene) | _cases(scene) | _actions(scene) | _attachments(scene) | _reading()


def _decisions(scene):
    id, (one, other) = scene.signal, scene.places["quiet"]
    raised = {"product": DRUG, "reaction": SCRIPT, "origin": "regulator", "reason": PRIVATE_TEXT}
    return {
        "POST /signals/{signal_id}/decision": Call(
            REVIEWER,
            {"state": "under review", "seen": 1, "owner": "assessor", "due": str(DUE)},
            True,
            invalid={"state": "non-validated", "reason": ""},
            meanwhile=lambda home: decisions.decide(home, id, State.ACKNOWLEDGED, "assessor", ""),
        ),
        "POST /signals/{signal_id}/comments": Call(REVIEWER, {"text": SCRIPT}, True, invalid={"text": "x" * 20_001}),
        "POST /decisions": Call(
            REVIEWER,
            {"signal": one, "seen": f"{one}:0", "state": "validated", "reason": SCRIPT},
            True,
            invalid={"reason": ""},
            meanwhile=lambda home: decisions.decide(home, one, State.UNDER_REVIEW, "assessor", ""),
        ),
        "GET /raise": Call(REVIEWER),
        "POST /raise": Call(REVIEWER, raised, True, invalid={"product": "CARDIVEXX"}),
        "POST /api/v1/signals": Call(REVIEWER, raised, True, 200),
        "POST /api/v1/decisions": Call(REVIEWER, {"ids": [other], "state": "under review"}, True, 200),
        "POST /api/v1/signals/{signal_id}/decision": Call(REVIEWER, {"state": "validated", "reason": "So."}, True, 200),
        "POST /api/v1/signals/{signal_id}/owner": Call(REVIEWER, {"owner": "person"}, True, 200),
        "POST /api/v1/signals/{signal_id}/comments": Call(REVIEWER, {"text": "Noted."}, True, 200),
    }


def _cases(scene):
    def colleague(home):
        Judge(CASE_ID, category=Causality.UNLIKELY).record(home, current_signal(home, scene.signal), "assessor")

    judged = {"source": "fda", "id": CASE_ID, "category": "probable", "comment": SCRIPT}
    return {
        "GET /signals/{signal_id}/cases": Call(REVIEWER, {}, True),
        "POST /signals/{signal_id}/judgements": Call(
            REVIEWER, judged, True, invalid={"comment": "x" * 20_001}, meanwhile=colleague
        ),
        "GET /api/v1/signals/{signal_id}/judgements": Call(REVIEWER, {}, True),
        "POST /api/v1/signals/{signal_id}/judgements": Call(
            REVIEWER, {"case_id": CASE_ID, "excluded": "Copy"}, True, 200
        ),
    }


def _actions(scene):
    id, added = scene.signal, {"text": SCRIPT, "owner": "assessor", "due": str(DUE), "kind": "study"}
    first, second, quiet = {"number": 1}, {"number": 2}, {"signal_id": scene.places["quiet"][1]}
    return {
        "POST /signals/{signal_id}/actions": Call(REVIEWER, added, True, invalid={"due": PAST}),
        "POST /signals/{signal_id}/actions/{number}/owner": Call(
            REVIEWER,
            {"owner": "person", "due": str(DUE)},
            True,
            places=first,
            invalid={"due": PAST},
            meanwhile=lambda home: actions.ReassignAction(1, due=date(2029, 1, 1)).record(home, id, "assessor"),
        ),
        "POST /signals/{signal_id}/actions/{number}/finish": Call(
            REVIEWER,
            {"note": SCRIPT},
            True,
            places=first,
            meanwhile=lambda home: actions.FinishAction(1).record(home, id, "assessor"),
        ),
        "POST /signals/{signal_id}/emerging": Call(
            REVIEWER,
            {"reason": SCRIPT},
            True,
            meanwhile=lambda home: actions.DeclareEmerging("So.").record(home, id, "assessor"),
        ),
        "POST /api/v1/signals/{signal_id}/actions": Call(REVIEWER, added, True, 200),
        "POST /api/v1/signals/{signal_id}/actions/{number}/owner": Call(
            REVIEWER, {"owner": "person"}, True, 200, second
        ),
        "POST /api/v1/signals/{signal_id}/actions/{number}/finish": Call(
            REVIEWER, {"note": "Sent."}, True, 200, second
        ),
        "POST /api/v1/signals/{signal_id}/emerging": Call(REVIEWER, {"reason": "Three deaths."}, True, 200, quiet),
    }


def _attachments(scene):
    _, second, third = ({"attachment_id": id} for id in scene.places["attached"])
    why, base = {"reason": "Another patient's."}, "/signals/{signal_id}/attachments"
    return {
        f"POST {base}": Call(
            REVIEWER, {"link": "https://example.org/a"}, True, invalid={"link": "javascript:alert(1)"}
        ),
        f"GET {base}/{{attachment_id}}/file": Call(REVIEWER, {}, True),
        f"POST {base}/{{attachment_id}}/remove": Call(
            REVIEWER, why, True, places=second, invalid={"reason": "x" * 20_001}
        ),
        f"GET /api/v1{base}": Call(REVIEWER, {}, True),
        f"GET /api/v1{base}/{{attachment_id}}/file": Call(REVIEWER, {}, True),
        f"POST /api/v1{base}/{{attachment_id}}/remove": Call(REVIEWER, why, True, 200, third),
        "POST /api/v1/signals/{signal_id}/files": Call(REVIEWER, {}, True, 200, files=FILE),
        "POST /api/v1/signals/{signal_id}/links": Call(REVIEWER, {"url": "https://example.org/b"}, True, 200),
    }


def _reading():
    trails = ("/signals/{signal_id}/trail.{format}", "/reports/{report_id}/trail.{format}")
    return {
        **{
            f"GET {api}{path}": Call(REVIEWER, {}, True, places={"format": "docx"})
            for path in trails
            for api in ("", "/api/v1")
        },
        "GET /waiting": Call(REVIEWER),
        "GET /api/v1/waiting": Call(REVIEWER),
    }
