"""Logins, accounts and the audit log."""

from pharos.accounts.users import change_account
from tests.support.console import DRUG, PASSWORD, SCRIPT
from tests.support.routes import ADMIN, ANYONE, VIEWER, Call


def calls(scene):
    return {
        "GET /login": Call(ANYONE),
        "GET /audit": Call(ADMIN),
        "GET /users": Call(ADMIN),
        "POST /users": Call(
            ADMIN, {"name": "colleague", "full_name": SCRIPT, "password": PASSWORD}, invalid={"products": "Neurosan"}
        ),
        "POST /users/{name}": Call(
            ADMIN,
            {"role": "reviewer", "products": DRUG, "password": PASSWORD * 2},
            invalid={"role": "admin"},
            meanwhile=lambda home: change_account(home, "colleague", actor="other", disabled=True),
        ),
        "GET /users/{name}": Call(ADMIN),
        "POST /account/tokens": Call(VIEWER, {"label": SCRIPT}, status=200, invalid={"days": "9999"}),
        "GET /account": Call(VIEWER),
        "POST /account/tokens/{token_id}/revoke": Call(VIEWER),
        "POST /account/password": Call(VIEWER, {"current": PASSWORD, "new": "short", "repeated": "short"}, status=400),
        "POST /login": Call(ANYONE, {"name": SCRIPT, "password": "wrong"}, status=403),
        "POST /logout": Call(VIEWER),
    }
