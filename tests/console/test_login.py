import io
import json
import time
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from slack_sdk.signature import SignatureVerifier

from pharos.accounts import tokens
from pharos.accounts.rights import Principal, Right, Role
from pharos.accounts.users import change_account, create_account
from pharos.agents.herald.channels.slack.blocks import ACKNOWLEDGE
from pharos.common.errors import UsageError
from pharos.console.app import create_app
from pharos.console.identity import COOKIE, PROXY_SECRET_HEADER
from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.signal import Signal
from tests.support.command import pharos
from tests.support.console import PASSWORD, Person
from tests.support.findings import page
from tests.support.forms import send


@pytest.fixture
def stranger(app, home):
    create_account(home, "Reviewer", Role.REVIEWER, PASSWORD, actor="test")
    return Person(app, "")


def test_a_link_leads_through_the_login_and_back(stranger):
    assert stranger.get("/explore?sex=F").headers["Location"] == "/login?next=%2Fexplore%3Fsex%3DF"
    reply = stranger.submit("/login", name=" REVIEWER ", password=PASSWORD, next="/explore?sex=F")
    assert reply.headers["Location"] == "/explore?sex=F"
    assert "HttpOnly" in reply.headers["Set-Cookie"] and "SameSite=lax" in reply.headers["Set-Cookie"]
    assert stranger.cookies[COOKIE] != "nobody"
    assert stranger.get("/api/v1/me").json() == {"name": "reviewer", "role": "reviewer", "products": []}


def test_a_login_leads_to_no_other_site(stranger):
    for elsewhere in ("https://example.org/", "//example.org", "/\\example.org", "/\t/example.org"):
        assert stranger.submit("/login", name="reviewer", password=PASSWORD, next=elsewhere).headers["Location"] == "/"


def test_wrong_passwords_are_throttled_and_audited(app, stranger, home, clock):
    assert [stranger.submit("/login", name="reviewer", password="x").status_code for _ in range(6)] == [403] * 5 + [429]
    assert stranger.submit("/login", name="reviewer", password=PASSWORD).headers["Retry-After"] == "900"
    elsewhere = Person(app, "", client=("192.0.2.7", 1))
    assert elsewhere.submit("/login", name="reviewer", password=PASSWORD).status_code == 303
    clock.advance(minutes=15)
    assert stranger.submit("/login", name="reviewer", password=PASSWORD).status_code == 303
    assert len(list(home.records.scan(AuditEntry, action="password refused"))) == 5


def test_a_reset_lifts_the_lock_out_and_says_what_became_of_the_tokens(app, stranger, home, monkeypatch):
    admin, token = Person(app, "admin", "admin"), tokens.create_token(home, "reviewer", "", actor="test")
    assert [stranger.submit("/login", name="reviewer", password="x").status_code for _ in range(6)][-1] == 429
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD * 2))
    assert "Still working: 1 API token" in pharos("users", "password", "reviewer", "--keep-tokens").out
    assert stranger.submit("/login", name="reviewer", password=PASSWORD * 2).status_code == 303
    assert tokens.holder(home, token, "token")
    send(admin, "/users/reviewer", "/users/reviewer", password=PASSWORD * 3)
    assert "Revoked: 1 API token" in admin.get("/users").text
    assert not tokens.holder(home, token, "token") and stranger.get("/api/v1/me").status_code == 401


def test_a_role_is_limited_only_to_products_that_exist(home, scene):
    with pytest.raises(UsageError, match="nearest names are NEUROZAN"):
        create_account(home, "a", Role.VIEWER, None, actor="test", products=["neurosan"])
    assert create_account(home, "a", Role.VIEWER, None, actor="test", products=["Filler 1"]).products == ["FILLER 1"]


def test_no_secret_is_stored_or_logged(stranger, home):
    stranger.submit("/login", name=PASSWORD, password="reviewer")
    stranger.submit("/login", name="reviewer", password=PASSWORD)
    token = tokens.create_token(home, "reviewer", "", actor="test")
    stored = " ".join(each.model_dump_json() for kind in (Account, AuditEntry) for each in home.records.scan(kind))
    assert "$argon2id$" in stored
    assert not any(secret in stored for secret in (PASSWORD, token, stranger.cookies[COOKIE]))


def test_a_session_ends_when_idle_or_old_and_a_token_when_due(app, clock):
    idle, busy = Person(app, "idle", "viewer"), Person(app, "busy", "viewer")
    for _ in range(14):
        clock.advance(minutes=50)
        assert busy.get("/api/v1/me").status_code == 200
    assert idle.get("/api/v1/me").status_code == 401
    clock.advance(minutes=50)
    assert busy.get("/api/v1/me").status_code == 401
    assert idle.get("/api/v1/me", headers=idle.bearer).status_code == 200
    clock.advance(days=90)
    assert idle.get("/api/v1/me", headers=idle.bearer).status_code == 401


def test_logging_out_or_a_new_password_ends_the_session_on_the_server(app, home):
    person = Person(app, "person", "viewer", password=PASSWORD)
    first, second = person.cookies[COOKIE], tokens.open_session(home, "person")
    person.submit("/logout")
    assert not tokens.holder(home, first, "session") and tokens.holder(home, second, "session")
    person.cookies.set(COOKIE, second)
    person.submit("/account/password", current=PASSWORD, new=PASSWORD * 2, repeated=PASSWORD * 2)
    assert not tokens.holder(home, second, "session")
    assert person.submit("/login", name="person", password=PASSWORD * 2).status_code == 303


def test_a_change_of_rights_holds_at_once(engine, app, home):
    person = Person(app, "person", "admin")
    assert "cannot take away your own" in person.submit("/users/person", role="viewer").text
    change_account(home, "person", actor="test", role=Role.VIEWER)
    assert person.get("/users").status_code == 403
    change_account(home, "person", actor="test", disabled=True)
    assert person.get("/api/v1/me").status_code == person.get("/api/v1/me", headers=person.bearer).status_code == 401


def test_cookies_and_tokens_do_not_stand_in_for_each_other(app, home):
    person, signal = Person(app, "person", "admin"), page(home)
    assert person.post(f"/api/v1/signals/{signal}/comments", json={"text": "x"}).status_code == 403
    assert person.submit("/account/tokens", headers=person.bearer).status_code == 403
    assert person.submit("/account/tokens", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert person.get("/api/v1/me", headers={"Authorization": f"Bearer {person.cookies[COOKIE]}"}).status_code == 401


def test_the_proxy_is_believed_only_with_its_secret(make_home, monkeypatch):
    monkeypatch.setenv("PHAROS_PROXY_SECRET", "shared")
    home = make_home(console={"proxy_header": "X-User"})
    create_account(home, "lead@example.org", Role.REVIEWER, None, actor="test")
    client = Person(create_app(home), "")

    def ask(*names, secret="shared"):
        return client.get("/api/v1/me", headers=[(PROXY_SECRET_HEADER, secret), *(("X-User", name) for name in names)])

    assert ask("Lead@example.org").json()["role"] == "reviewer"
    assert ask("lead@example.org", secret="").status_code == ask("lead@example.org", "other").status_code == 401
    assert "has no account" in ask("other").json()["detail"]
    assert client.submit("/login", name="lead@example.org", password="").status_code == 403


def test_a_signed_slack_request_acknowledges(app, home, monkeypatch):
    monkeypatch.setenv("PHAROS_SLACK_SIGNING_SECRET", "shared")
    signal, now, client = page(home), str(int(time.time())), Person(app, "")
    payload = {"user": {"id": "U1", "name": "lead"}, "actions": [{"action_id": ACKNOWLEDGE, "value": f"{signal} 1"}]}
    body = urlencode({"payload": json.dumps(payload)})
    garbled = {"X-Slack-Request-Timestamp": "soon", "X-Slack-Signature": "v0="}
    assert client.post("/slack/actions", content=b"\xff", headers=garbled).status_code == 403
    for key, status, state in (("other", 403, "new"), ("shared", 200, "acknowledged")):
        signature = SignatureVerifier(key).generate_signature(timestamp=now, body=body)
        headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": signature}
        assert client.post("/slack/actions", content=body, headers=headers).status_code == status
        assert home.records.require(Signal, signal).state == state


def test_users_and_tokens_from_the_command_line(engine, app, monkeypatch):
    def add(password, *words, expect=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(password + "\n"))
        return pharos("users", "add", *words, expect=expect)

    assert "12 characters" in add("short", "lead", expect=2).err
    assert "cannot be limited" in add(PASSWORD, "lead", "--role", "admin", "--product", "x", expect=2).err
    add(PASSWORD, "Lead", "--role", "approver", "--product", "cardivex")
    assert "already" in add(PASSWORD, "lead", expect=2).err
    assert pharos("users", "list", "--json").json[0]["products"] == ["CARDIVEX"]
    pharos("users", "change", "lead", "--all-products")
    client, headers = Person(app, ""), {"Authorization": f"Bearer {pharos('tokens', 'create', 'lead').out.strip()}"}
    assert client.get("/api/v1/me", headers=headers).json() == {"name": "lead", "role": "approver", "products": []}
    (token,) = pharos("tokens", "list", "--json").json
    assert token["id"] in pharos("tokens", "list").out
    pharos("tokens", "revoke", "lead", token["id"])
    assert client.get("/api/v1/me", headers=headers).status_code == 401
    assert client.submit("/login", name="lead", password=PASSWORD).status_code == 303


@given(secret=st.text() | st.from_regex(r"pharos_[0-9a-f]*_\w*", fullmatch=True))
def test_no_made_up_secret_has_a_holder(home, secret):
    assert tokens.holder(home, secret, "token") is None


@given(st.sampled_from(Role), st.sampled_from(Right), st.lists(st.text(min_size=1), max_size=3))
def test_a_limit_to_products_never_adds_a_right(role, right, products):
    assert Principal("a", role, tuple(products)).may(right) <= Principal("a", role).may(right)
