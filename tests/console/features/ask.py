"""Ask."""

from tests.support.routes import VIEWER, Call


def calls(scene):
    return {
        "GET /ask": Call(VIEWER),
        "POST /ask": Call(VIEWER, {"question": f"Show the cases of {scene.signal}"}, status=200),
    }
