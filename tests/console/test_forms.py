"""Every form, filled in on its own page: invalid, expired, stale and posted twice."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

import pytest
from fastapi import Form, UploadFile
from lxml import html

from pharos.accounts import tokens
from pharos.common.errors import UsageError
from pharos.console.context import Viewer
from pharos.console.forms import saved
from pharos.console.identity import COOKIE
from pharos.console.pages import page
from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from pharos.records.signal import Signal
from tests.support.console import PASSWORD, Person
from tests.support.forms import cause, controls, fields, filled, forms_on, send
from tests.support.routes import expectations, page_addresses

NO_CHANGE = (" read", " listed", " refused", "session opened")


@pytest.fixture
def person(app):
    return Person(app, "person", "admin", password=PASSWORD)


def log_in(person, name="person"):
    person.cookies.set(COOKIE, tokens.open_session(person.app.state.home, name), domain="testserver.local")


def stored(home):
    """Every change is audited. The records that most forms change are compared as well."""
    changes = [entry.id for entry in home.records.scan(AuditEntry) if not entry.action.endswith(NO_CHANGE)]
    accounts = [(each.model_dump(exclude={"keys"}), len(each.tokens)) for each in home.records.scan(Account)]
    return changes, accounts, [each.token for kind in (Signal, Draft) for each in home.records.scan(kind)]


def every_form(person, home, scene):
    """Each route that a page posts to, with its expectation, its path, and a way to get its form afresh."""
    scene.places["token_id"] = home.records.require(Account, "person").tokens[0].id
    pages = page_addresses(scene)
    for route, call in expectations(scene).items():
        path = call.path(route, scene)
        if route.startswith("GET") or path.startswith(("/api/", "/slack/", "/log")):
            continue
        if call.prepare:
            call.prepare(home)

        def find(path=path, call=call):
            for address in sorted(
                {*pages, path.rpartition("/")[0] or "/"}, key=lambda each: (-shared_steps(each, path), len(each))
            ):
                reply = person.get(address)
                if reply.status_code == 200 and (forms := forms_on(reply, path)):
                    return max(forms, key=lambda form: fit(form, call.values))
            return None

        yield route, call, path, find


def shared_steps(address, path):
    return sum(a == b for a, b in zip(urlsplit(address).path.split("/"), path.split("/"), strict=False))


def fit(form, values):
    hidden, names = fields(form, ["hidden"]), {control.name for control in controls(form)}
    return sum(hidden.get(name, [str(value)]) == [str(value)] for name, value in values.items() if name in names)


def assert_kept(route, form, posted, reply, path):
    """Each value that was typed is in its field again, or else on the page to be copied. No password is."""
    again = [fields(each) for each in forms_on(reply, path)]
    copies = [box.text.removeprefix("\n") for box in html.fromstring(reply.text).xpath("//textarea[@readonly]")]
    secret, untouched = fields(form, ["password"]), fields(form)
    for name in {control.name for control in controls(form)} - secret.keys():
        if (typed := posted.get(name, [])) != untouched.get(name, []):
            assert any(each.get(name, []) == typed for each in again) or set(filter(str.strip, typed)) <= {*copies}, (
                route,
                name,
            )
    assert PASSWORD not in reply.text, route


def test_nothing_typed_is_lost_and_nothing_is_saved_by_half_or_twice(home, scene, person):
    for route, call, path, find in every_form(person, home, scene):
        form, before = find(), stored(home)
        assert form is not None, f"{route}: no page has its form"

        if call.invalid:
            posted = filled(form, **call.values | call.invalid)
            reply = person.post(path, data=posted, files=call.files)
            assert reply.status_code in (400, 403, 404, 409, 422), (route, reply.status_code)
            assert 'role="alert"' in reply.text, route
            assert_kept(route, form, posted, reply, path)

        posted = filled(form, **call.values)
        session = tokens.holder(home, person.cookies[COOKIE], "session")[1]
        home.records.update(Account, "person", lambda account, session=session: account.keys.remove(session))
        login = urlsplit(person.post(path, data=posted, files=call.files).headers["Location"])
        log_in(person)
        reply = person.get(parse_qs(login.query)["next"][0])
        assert (login.path, reply.status_code) == ("/login", 200), route
        assert_kept(route, form, posted, reply, path)
        assert stored(home) == before, route

        posted = filled(find(), **call.values)
        first, after = person.post(path, data=posted, files=call.files), stored(home)
        second = person.post(path, data=posted, files=call.files)
        assert first.status_code == second.status_code == (call.status or 303), (route, cause(first))
        assert stored(home) == after, route


def test_a_stale_form_undoes_nothing(home, scene, person):
    for route, call, path, find in every_form(person, home, scene):
        if call.meanwhile:
            form = find()
            call.meanwhile(home)
            before, posted = stored(home), filled(form, **call.values)
            reply = person.post(path, data=posted, files=call.files)
            assert reply.status_code == 409, route
            assert_kept(route, form, posted, reply, path)
            assert stored(home) == before, route
        # Later forms may rest on this one.
        person.submit(path, files=call.files, **call.values)


@pytest.fixture
def taken(app, home):
    """A page of its own with two forms, whose route refuses what it is told to."""
    folder, taken = home.path / "templates" / "console", []
    folder.mkdir(parents=True)
    (folder / "trial.html").write_text(
        """{% extends "layout.html" %}{% import "parts.html" as ui with context %}{% block main %}
        {% for row in rows %}{% call ui.form("/trial", html_id=row, row=row) %}
        <label>Note <textarea name="note"></textarea></label> <input type="file" name="file">
        <input type="checkbox" name="on" value="1" checked> <input type="password" name="pin">
        {% endcall %}<input type="checkbox" form="{{ row }}" name="picked" value="x">{% endfor %}{% endblock %}"""
    )

    @app.get("/trial")
    def show(desk: Viewer):
        return page(desk.request, "trial", rows=[row for row in "ab" if row not in taken])

    @app.post("/trial")
    def take(desk: Viewer, row: Annotated[str, Form()], note: Annotated[str, Form()], file: UploadFile | None = None):
        if "crash" in note:
            raise ValueError(note)
        if "no" in note or row in taken:
            raise UsageError("Refused.")
        time.sleep(0.05)
        taken.append(row)
        return saved(desk.request, f"Took {file.file.read().decode() if file else row}.")

    return taken


@pytest.mark.parametrize(("note", "status"), [("no\n\n</textarea> é", 400), ("\ncrash", 500)])
def test_only_the_posted_form_is_filled_again(taken, person, note, status):
    form = forms_on(person.get("/trial?page=2"), "/trial")[1]
    posted = filled(form, note=note, picked="x", on=[], pin=PASSWORD)
    reply = person.post("/trial", data=posted, files={"file": ("notes.txt", b"...")})
    first, second = forms_on(reply, "/trial")
    assert (reply.status_code, form.get("enctype")) == (status, "multipart/form-data")
    assert fields(first, ["textarea", "checkbox"]) == {"note": [""], "on": ["1"]}
    assert fields(second, ["textarea", "checkbox", "password"]) == {"note": [note], "picked": ["x"], "pin": [""]}
    assert "Choose notes.txt again" in second.text_content()
    assert fields(second)["_page"] == ["/trial?page=2"]


def test_text_whose_form_is_gone_can_be_copied(taken, person):
    posted = filled(forms_on(person.get("/trial"), "/trial")[0], note="A long thought", pin=PASSWORD)
    taken.append("a")
    reply = person.post("/trial", data=posted)
    assert (
        html.fromstring(reply.text).xpath("//label[text()='Note']/textarea[@readonly]/text()")[0].strip()
        == "A long thought"
    )
    assert PASSWORD not in reply.text


def test_a_double_click_acts_once_and_says_so_once(taken, person):
    posted = filled(forms_on(person.get("/trial"), "/trial")[0], note="yes")
    with person, ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: person.post("/trial", data=posted, files={"file": ("f", b"it")}), range(3)))
    assert [reply.status_code for reply in replies] == [303] * 3 and taken == ["a"]
    assert ["Took it." in person.get("/trial").text for _ in range(2)] == [True, False]


def test_text_waits_for_its_author_alone_and_until_it_is_saved(app, taken, person, clock):
    posted = filled(forms_on(person.get("/trial"), "/trial")[0], note="Mine")
    clock.advance(hours=2)
    back = parse_qs(urlsplit(person.post("/trial", data=posted).headers["Location"]).query)["next"][0]
    assert "Mine" not in Person(app, "other", "admin").get(back).text
    assert "is kept" in person.get("/login", params={"next": back}).text
    assert person.submit("/login", name="person", password=PASSWORD, next=back).headers["Location"] == back
    assert "Mine" in person.get(back).text
    assert person.post("/trial", data=fields(forms_on(person.get(back), "/trial")[0])).headers["Location"] == "/trial"
    assert taken == ["a"] and "Mine" not in person.get(back).text


def test_a_form_outlives_a_login_in_another_tab_but_another_site_fills_in_nothing(scene, person):
    address, action = f"/signals/{scene.signal}", f"/signals/{scene.signal}/comments"
    posted = filled(forms_on(person.get(address), action)[0], text="Second thoughts")
    log_in(person)
    for elsewhere in ({"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://example.org"}):
        reply = person.post(action, data=posted, headers=elsewhere)
        assert reply.status_code == 403 and "Second thoughts" not in reply.text
    again = forms_on(person.post(action, data=posted), action)[0]
    assert person.post(action, data=fields(again)).status_code == 303
    assert person.get(address).text.count("Second thoughts") == 1


def test_saving_again_after_a_conflict_keeps_both_changes(app, home, person):
    send(person, "/users", "/users", name="colleague")
    mine = filled(forms_on(person.get("/users/colleague"), "/users/colleague")[0], full_name="Mine", password=PASSWORD)
    send(Person(app, "other", "admin"), "/users/colleague", "/users/colleague", disabled="true", full_name="Theirs")
    reply = person.post("/users/colleague", data=mine)
    assert "Saved meanwhile: Theirs" in reply.text
    assert person.post("/users/colleague", data=fields(forms_on(reply, "/users/colleague")[0])).status_code == 303
    account = home.records.require(Account, "colleague")
    assert (account.full_name, account.disabled, account.password_hash) == ("Mine", True, None)
