"""The periodic review."""

from pharos.operations import periodic_answers
from pharos.operations.periodic_answers import PairReply
from pharos.operations.periodic_review import start_review
from pharos.records.evidence import Label
from pharos.records.periodic_review import Disposition
from pharos.review.periodic import reading
from tests.support.console import DRUG, OTHER_DRUG, SCRIPT
from tests.support.routes import APPROVER, REVIEWER, Call


def _answer(home, product, *reactions, disposition=Disposition.LISTED):
    replies = [PairReply(reaction, disposition) for reaction in reactions]
    return periodic_answers.answer(home, reading.find_review(home, product), replies, "assessor")


def furnish(home, scene):
    # So that one pair is routine.
    home.records.save(Label(id=DRUG, title="Label", terms={SCRIPT: False}))
    scene.places["review_id"] = start_review(home, DRUG, "assessor").id
    start_review(home, OTHER_DRUG, "assessor")
    scene.places["other_review_id"] = _answer(home, OTHER_DRUG, "BLINDNESS", SCRIPT).id


def calls(scene):
    other = {"review_id": scene.places["other_review_id"]}
    answers = {"answers": [{"reaction": "Blindness", "disposition": "no signal"}]}
    return {
        "GET /periodic": Call(REVIEWER),
        "POST /periodic": Call(REVIEWER, {"drug": DRUG}, True),
        "GET /periodic/{review_id}": Call(REVIEWER, {}, True),
        "GET /periodic/{review_id}/cases": Call(REVIEWER, {"source": "fda", "reaction": "BLINDNESS"}, True),
        "GET /periodic/{review_id}/pairs.{format}": Call(REVIEWER, {}, True),
        "POST /periodic/{review_id}/routine": Call(
            REVIEWER, {}, True, meanwhile=lambda home: start_review(home, DRUG, "assessor")
        ),
        "POST /periodic/{review_id}/answers": Call(
            REVIEWER,
            {"disposition.fda/BLINDNESS": "monitor", "comment.fda/BLINDNESS": SCRIPT},
            True,
            invalid={"disposition.fda/BLINDNESS": ""},
            meanwhile=lambda home: _answer(home, DRUG, "BLINDNESS"),
        ),
        "GET /api/v1/periodic": Call(REVIEWER),
        "POST /api/v1/periodic": Call(REVIEWER, {"drug": DRUG}, True, 200),
        "GET /api/v1/periodic/{review_id}/pairs": Call(REVIEWER, {}, True),
        "GET /api/v1/periodic/{review_id}/pairs.{format}": Call(REVIEWER, {}, True),
        "POST /api/v1/periodic/{review_id}/answers": Call(REVIEWER, answers, True, 200),
        "POST /api/v1/periodic/{review_id}/routine": Call(REVIEWER, {}, True, 200),
        "POST /api/v1/periodic/{review_id}/sign-off": Call(APPROVER, {"note": "Done."}, False, 200, other),
        "POST /periodic/{review_id}/sign-off": Call(
            APPROVER,
            {"note": SCRIPT},
            True,
            meanwhile=lambda home: _answer(home, DRUG, "BLINDNESS", disposition=Disposition.INDICATION),
        ),
    }
