"""The queue, signals, cases and Explore."""

from pharos.accounts.rights import Principal, Role
from pharos.evidence import narratives
from tests.support.console import CASE_ID, DRUG
from tests.support.routes import REVIEWER, VIEWER, Call


def calls(scene):
    case, drug = {"id": CASE_ID, "source": "fda"}, {"drug": DRUG}

    def colleague(home):
        narratives.decide(home, Principal("assessor", Role.REVIEWER), "fda", CASE_ID, scene.finding, "rejected")

    return {
        "GET /": Call(VIEWER),
        "GET /signals/{signal_id}": Call(VIEWER, of_drug=True),
        "GET /signals/{signal_id}/charts/{name}.svg": Call(VIEWER, of_drug=True, places={"name": "weekly"}),
        "GET /signals/{signal_id}/cases": Call(REVIEWER, of_drug=True),
        "GET /signals/{signal_id}/cases.{format}": Call(REVIEWER, of_drug=True),
        "GET /signals/{signal_id}/counts/{count}": Call(REVIEWER, of_drug=True, places={"count": "serious"}),
        "GET /case": Call(REVIEWER, case | {"signal": scene.signal}, True),
        "POST /case/findings": Call(
            REVIEWER, case | {"finding": scene.finding, "verdict": "accepted"}, True, meanwhile=colleague
        ),
        "GET /explore": Call(VIEWER, drug, True),
        "GET /explore/forest.svg": Call(VIEWER, drug, True),
        "GET /explore/pairs.{format}": Call(VIEWER, drug, True),
        "GET /explore/cases.{format}": Call(REVIEWER, drug | {"sex": "f"}, True),
        "GET /explore/cases": Call(REVIEWER, drug | {"text": "keeper"}, True),
    }
