"""Suspected duplicates, and reconciliation."""

from pharos.accounts.rights import local_principal
from pharos.review.links import DecideLink
from tests.support.console import CASE_ID, DRUG, SCRIPT
from tests.support.routes import REVIEWER, Call

PAIR = {"source": "fda", "id": CASE_ID, "other_source": "fda", "other": "77104"}


def calls(scene):
    return {
        "GET /duplicates": Call(REVIEWER, {"product": DRUG}, True),
        "GET /duplicates/pair": Call(REVIEWER, PAIR, True),
        "POST /duplicates/decisions": Call(
            REVIEWER,
            PAIR | {"verdict": "reject", "comment": SCRIPT, "seen": 0},
            True,
            invalid={"comment": "x" * 20_001},
            meanwhile=lambda home: DecideLink(CASE_ID, "77104", False).record(home, local_principal()),
        ),
        "GET /duplicates/reconciliation": Call(REVIEWER, {"product": DRUG}, True),
        # The scene has no cases of the team's own.
        "GET /duplicates/reconciliation.{format}": Call(REVIEWER, {"product": DRUG}, True, 404),
    }
