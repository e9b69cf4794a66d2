"""A signal's review."""

from tests.support.console import SCRIPT
from tests.support.routes import REVIEWER, Call


def calls(scene):
    return {
        "POST /signals/{signal_id}/decision": Call(REVIEWER, {"state": "acknowledged", "seen": 1}, True),
        "POST /signals/{signal_id}/owner": Call(REVIEWER, {"owner": SCRIPT, "due": ""}, True),
        "POST /signals/{signal_id}/comments": Call(REVIEWER, {"text": SCRIPT}, True),
        "POST /api/v1/signals/{signal_id}/decision": Call(REVIEWER, {"state": "under review"}, True, 200),
        "POST /api/v1/signals/{signal_id}/owner": Call(REVIEWER, {"owner": "someone"}, True, 200),
        "POST /api/v1/signals/{signal_id}/comments": Call(REVIEWER, {"text": "Noted."}, True, 200),
    }
