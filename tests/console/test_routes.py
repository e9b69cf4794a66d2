"""Every route, asked by every role. A route that is not in `expectations` fails the first test."""

from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from fastapi.routing import iter_route_contexts
from lxml import html

from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from pharos.records.signal import Signal
from tests.support.console import CASE_ID, DRUG, OTHER_DRUG, PASSWORD, PRIVATE, SCRIPT, Person, Scene

ROLES = [None, "viewer", "reviewer", "approver", "admin"]
ANYONE, VIEWER, REVIEWER, APPROVER, ADMIN = ROLES


class Call(NamedTuple):
    least: str | None
    values: dict = {}
    # It is about DRUG, so that a role limited to another product is refused.
    of_drug: bool = False
    status: int | None = None


def expectations(scene, content_hash=""):
    case, drug = {"id": CASE_ID, "source": "fda"}, {"drug": DRUG}
    return {
        "GET /login": Call(ANYONE),
        "GET /healthz": Call(ANYONE),
        "POST /slack/actions": Call(ANYONE, status=403),
        "GET /metrics": Call(VIEWER),
        "GET /": Call(VIEWER),
        "GET /signals/{signal_id}": Call(VIEWER, of_drug=True),
        "GET /signals/{signal_id}/charts/{name}.svg": Call(VIEWER, of_drug=True),
        "GET /signals/{signal_id}/similar": Call(VIEWER, of_drug=True),
        "GET /signals/{signal_id}/cases": Call(REVIEWER, of_drug=True),
        "GET /signals/{signal_id}/cases.{format}": Call(REVIEWER, of_drug=True),
        "POST /signals/{signal_id}/decision": Call(REVIEWER, {"state": "acknowledged", "seen": 1}, True),
        "POST /signals/{signal_id}/owner": Call(REVIEWER, {"owner": SCRIPT, "due": ""}, True),
        "POST /signals/{signal_id}/comments": Call(REVIEWER, {"text": SCRIPT}, True),
        "POST /signals/{signal_id}/drafts": Call(REVIEWER, {"form": "medwatch"}, True),
        "GET /case": Call(REVIEWER, case | {"signal": scene.signal}, True),
        "POST /case/findings": Call(REVIEWER, case | {"finding": scene.finding, "verdict": "accepted"}, True),
        "POST /case/drafts": Call(REVIEWER, case | {"form": "cioms"}, True),
        "GET /explore": Call(VIEWER, drug, True),
        "GET /explore/forest.svg": Call(VIEWER, drug, True),
        "GET /explore/pairs.{format}": Call(VIEWER, drug, True),
        "GET /explore/cases": Call(REVIEWER, drug | {"text": "keeper"}, True),
        "GET /ask": Call(VIEWER),
        "POST /ask": Call(VIEWER, {"question": f"Show the cases of {scene.signal}"}, status=200),
        "GET /reports": Call(VIEWER),
        "POST /reports/psur": Call(REVIEWER, {"product": DRUG}, True),
        "GET /reports/{report_id}": Call(VIEWER, of_drug=True),
        "GET /reports/{report_id}/figures/{number}.svg": Call(VIEWER, of_drug=True),
        "GET /reports/{report_id}/file": Call(VIEWER, {"format": "docx"}, True),
        "POST /reports/{report_id}/submit": Call(REVIEWER, of_drug=True),
        "POST /reports/{report_id}/return": Call(APPROVER, {"reason": SCRIPT}, True),
        "POST /reports/{report_id}/sign": Call(
            APPROVER, {"meaning": "approval", "password": PASSWORD, "content_hash": content_hash}, True
        ),
        "GET /audit": Call(ADMIN),
        "GET /users": Call(ADMIN),
        "POST /users": Call(ADMIN, {"name": "colleague", "full_name": SCRIPT}),
        "POST /users/{name}": Call(ADMIN, {"role": "reviewer", "products": SCRIPT}),
        "GET /users/{name}": Call(ADMIN),
        "GET /api/openapi.json": Call(VIEWER),
        "GET /api/v1/me": Call(VIEWER),
        "GET /api/v1/status": Call(VIEWER),
        "GET /api/v1/signals": Call(VIEWER),
        "GET /api/v1/signals/{signal_id}": Call(VIEWER, of_drug=True),
        "GET /api/v1/signals/{signal_id}/cases": Call(REVIEWER, of_drug=True),
        "POST /api/v1/signals/{signal_id}/decision": Call(REVIEWER, {"state": "under review"}, True, 200),
        "POST /api/v1/signals/{signal_id}/owner": Call(REVIEWER, {"owner": "someone"}, True, 200),
        "POST /api/v1/signals/{signal_id}/comments": Call(REVIEWER, {"text": "Noted."}, True, 200),
        "GET /api/v1/screen": Call(VIEWER, drug, True),
        "GET /api/v1/cases": Call(REVIEWER, drug, True),
        "GET /api/v1/case": Call(REVIEWER, case, True),
        "GET /api/v1/drugs": Call(VIEWER, {"q": "car"}),
        "GET /api/v1/reactions": Call(VIEWER, {"q": "bli"}),
        "GET /api/v1/reports": Call(VIEWER),
        "GET /api/v1/reports/{report_id}/file": Call(VIEWER, {"format": "docx"}, True),
        "GET /api/v1/audit": Call(ADMIN),
        "POST /account/tokens": Call(VIEWER, {"label": SCRIPT}, status=200),
        "GET /account": Call(VIEWER),
        "POST /account/tokens/{token_id}/revoke": Call(VIEWER),
        "POST /account/password": Call(VIEWER, {"current": PASSWORD, "new": "short", "repeated": "short"}, status=400),
        "POST /login": Call(ANYONE, {"name": SCRIPT, "password": "wrong"}, status=403),
        "POST /logout": Call(VIEWER),
    }


def tour(person, home, scene, methods=("GET", "POST"), **form):
    """Each route with its expectation and its reply."""
    account = home.records.get(Account, "person")
    places = {
        "signal_id": scene.signal,
        "report_id": scene.summary,
        "format": "csv",
        "number": 0,
        "token_id": account.tokens[0].id if account else "none",
    }
    for route, call in expectations(scene, home.records.require(Draft, scene.summary).content_hash).items():
        method, template = route.split()
        path = template.format(name="weekly" if "charts" in template else "colleague", **places)
        headers = person.bearer if path.startswith("/api/") else None
        if method not in methods:
            continue
        if method == "GET":
            yield route, call, person.get(f"{path}?{urlencode(call.values)}", headers=headers)
        elif path.startswith("/api/"):
            yield route, call, person.post(path, json=call.values, headers=headers)
        else:
            yield route, call, person.submit(path, **call.values | form)


def test_every_route_has_an_expectation(app):
    routes = {f"{method} {route.path}" for route in iter_route_contexts(app.routes) for method in route.methods or ()}
    assert routes == set(expectations(Scene(*"abcde")))
    assert [route.path for route in iter_route_contexts(app.routes) if not route.methods] == ["/static"]


@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_what_it_may_and_no_more(role, app, home, scene):
    for route, call, reply in tour(Person(app, "person", role, password=PASSWORD), home, scene):
        if ROLES.index(role) >= ROLES.index(call.least):
            assert reply.status_code == (call.status or (200 if route.startswith("GET") else 303)), (route, reply.text)
            assert "/login?next" not in reply.headers.get("Location", ""), route
        elif role:
            assert reply.status_code == 403, route
        else:
            assert reply.status_code == 401 or reply.headers["Location"].startswith("/login"), route
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"], route
        assert reply.headers["Cache-Control"] == "no-store" or ".svg" in route, route
        if role in (ANYONE, VIEWER):
            assert not PRIVATE.search(reply.text), route
        if reply.headers.get("Content-Type", "").startswith(("text/html", "image/svg")):
            page = html.fromstring(reply.content)
            assert not page.xpath("//*[@onerror] | //script[not(@src='/static/console.js')]"), route


def test_a_limited_role_gets_nothing_of_another_product(engine, app, home, scene):
    person = Person(app, "person", "approver", [OTHER_DRUG.lower()], PASSWORD)
    for route, call, reply in tour(person, home, scene):
        if call.of_drug:
            assert reply.status_code in (403, 404), route
        # A refusal may repeat what was asked for.
        asked = str(call.values)
        assert all(word in asked or word not in reply.text for word in ("77001", "lighthouse", "CARDIVEX")), route


def test_no_form_is_taken_without_its_token(app, home, scene):
    person = Person(app, "person", "admin", password=PASSWORD)
    for route, _, reply in tour(person, home, scene, ["POST"], csrf="stale"):
        assert reply.status_code == 403 or "/api/" in route, route
        assert "out of date" in reply.text or "/api/" in route or "/slack/" in route, route


def test_opening_a_link_changes_nothing_and_each_reading_of_cases_is_audited(app, home, scene):
    def stored():
        return [(record.id, record.token) for kind in (Signal, Draft) for record in home.records.scan(kind)]

    person = Person(app, "person", "approver")
    before, head = stored(), home.audit.head().id
    for route, _, reply in tour(person, home, scene, ["GET"]):
        head, new = home.audit.head().id, [entry for entry in home.records.scan(AuditEntry) if entry.id > head]
        assert all(entry.action.endswith((" read", " listed")) and entry.actor == "person" for entry in new), route
        assert new or "case" not in route, route
        assert reply.status_code in (200, 403), route
    assert stored() == before


def test_a_viewer_gets_no_draft_that_holds_cases(app, scene):
    viewer = Person(app, "person", "viewer")
    for path in ("", "/file", "/figures/0.svg"):
        assert viewer.get(f"/reports/{scene.assessment}{path}").status_code == 403
    assert viewer.get(f"/api/v1/reports/{scene.assessment}/file").status_code == 403
    for path in ("/reports", "/api/v1/reports", f"/signals/{scene.signal}"):
        text = viewer.get(path).text
        assert scene.summary in text and scene.assessment not in text
    for path in (f"/signals/{scene.other_signal}", f"/api/v1/signals/{scene.other_signal}"):
        assert not PRIVATE.search(viewer.get(path).text)
