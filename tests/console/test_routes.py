"""Every route, asked by every role. A route that is in no module of `features/` fails the first test."""

import pytest
from fastapi.routing import iter_route_contexts
from lxml import html

from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from pharos.records.signal import Signal
from tests.support.console import OTHER_DRUG, PASSWORD, PRIVATE, Person
from tests.support.forms import cause
from tests.support.routes import ANYONE, ROLES, VIEWER, expectations


def tour(person, home, scene, methods=("GET", "POST"), **form):
    """Each route with its expectation and its reply."""
    account = home.records.get(Account, "person")
    scene.places["token_id"] = account.tokens[0].id if account else "none"
    for route, call in expectations(scene).items():
        method, path = route.split()[0], call.path(route, scene)
        headers = person.bearer if path.startswith("/api/") else None
        if method not in methods:
            continue
        if method == "GET":
            yield route, call, person.get(call.address(route, scene), headers=headers)
        elif path.startswith("/api/"):
            yield route, call, person.post(path, json=call.values, files=call.files, headers=headers)
        else:
            yield route, call, person.submit(path, files=call.files, **call.values | form)


def test_every_route_has_an_expectation(app, scene):
    routes = {f"{method} {route.path}" for route in iter_route_contexts(app.routes) for method in route.methods or ()}
    assert routes == set(expectations(scene))
    assert [route.path for route in iter_route_contexts(app.routes) if not route.methods] == ["/static"]


@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_what_it_may_and_no_more(role, app, home, scene):
    for route, call, reply in tour(Person(app, "person", role, password=PASSWORD), home, scene):
        if ROLES.index(role) >= ROLES.index(call.least):
            usual = 200 if route.startswith(("GET", "POST /api/")) else 303
            assert reply.status_code == (call.status or usual), (route, cause(reply))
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
    for route, call, reply in tour(person, home, scene, ["GET"]):
        head, new = home.audit.head().id, [entry for entry in home.records.scan(AuditEntry) if entry.id > head]
        assert all(entry.action.endswith((" read", " listed")) and entry.actor == "person" for entry in new), route
        assert new or "case" not in route, route
        assert reply.status_code in (call.status or 200, 403), route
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
