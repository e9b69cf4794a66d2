"""Logins, accounts and the audit log."""

from tests.support.console import PASSWORD, SCRIPT
from tests.support.routes import ADMIN, ANYONE, VIEWER, Call


def calls(scene):
    return {
        "GET /login": Call(ANYONE),
        "GET /audit": Call(ADMIN),
        "GET /users": Call(ADMIN),
        "POST /users": Call(ADMIN, {"name": "colleague", "full_name": SCRIPT}),
        "POST /users/{name}": Call(ADMIN, {"role": "reviewer", "products": SCRIPT}),
        "GET /users/{name}": Call(ADMIN),
        "POST /account/tokens": Call(VIEWER, {"label": SCRIPT}, status=200),
        "GET /account": Call(VIEWER),
        "POST /account/tokens/{token_id}/revoke": Call(VIEWER),
        "POST /account/password": Call(VIEWER, {"current": PASSWORD, "new": "short", "repeated": "short"}, status=400),
        "POST /login": Call(ANYONE, {"name": SCRIPT, "password": "wrong"}, status=403),
        "POST /logout": Call(VIEWER),
    }
