"""Every field of every form is filled in, and each button pressed. No value may vanish."""

import json
import re
from datetime import date, timedelta
from itertools import count

from lxml import html

from tests.support.console import PASSWORD, Person
from tests.support.forms import controls, fields
from tests.support.routes import page_addresses

VISIBLE = ["input", "text", "textarea", "select", "url", "email", "date", "checkbox", "radio"]
# The rows of a list have the same buttons, and one row stands for all.
IDS = re.compile(r"/(\d+|[A-Z]-\w+)(?=/)")


def typed_into(form, marks):
    """Another value for each field: text that is found nowhere else, a far date, the last choice, a tick."""
    values = {}
    for control in controls(form):
        kind, mark = control.get("type", "text") if control.tag == "input" else control.tag, next(marks)
        texts = {"url": f"https://example.org/typed{mark}x", "email": f"typed{mark}x@example.org"}
        # It is the answer for the sections that are left empty, and none is.
        if control.name == "rest_reason":
            continue
        if kind in ("text", "textarea", "url", "email"):
            values[control.name] = [texts.get(kind, f"typed{mark}x")]
        elif kind == "date":
            values[control.name] = [str(date(2031, 1, 1) + timedelta(days=mark))]
        elif kind == "select" and (
            others := [v for v in control.value_options if v not in ("", *fields(form)[control.name])]
        ):
            values[control.name] = others[-1:]
        elif kind in ("checkbox", "radio") and not control.checked:
            values[control.name] = [control.get("value", "on")]
    return values


def on_screen(reply):
    """What a person can read: the text, and the values in the fields, but not the choices that a list only offers."""
    root = html.fromstring(reply.text)
    values = [value for form in root.forms for each in fields(form, VISIBLE).values() for value in each]
    return " ".join([*root.xpath("//main//text()[not(ancestor::select)]"), *values]).lower()


def all_stored(home):
    store = home.records.store
    return " ".join(row.json for kind in store.kinds() for row in store.scan(kind, {})).lower()


def buttons_on(person, address):
    """Each of the page's buttons once, on the page as the earlier ones have left it."""
    pressed = set()
    while True:
        forms = html.fromstring(person.get(address).text or "<p>").xpath("//main//form[@method='post']")
        buttons = {
            (IDS.sub("", button.get("formaction", form.action)), button.text_content().strip()): (form, button)
            for form in forms
            for button in form.xpath(".//button[not(@disabled or @hidden or @type='button')]")
        }
        if not (key := next((key for key in buttons if key not in pressed and key[0] != "/login"), None)):
            return
        pressed.add(key)
        yield forms, *buttons[key]


def press(person, own, button, typed):
    """The other forms' edits go along, as console.js sends them."""
    others = [
        json.dumps([form.action, [(name, v) for name, each in (fields(form) | values).items() for v in each], []])
        for form, values in typed.items()
        if form is not own and values
    ]
    posted = fields(own) | typed[own] | dict.fromkeys(fields(own, ["password"]), PASSWORD) | {"_other": others}
    posted |= {button.get("name"): button.get("value")} if button.get("name") else {}
    return person.post(button.get("formaction", own.action), data=posted, follow_redirects=True)


def test_every_value_on_a_page_is_saved_or_still_shown(app, home, scene):
    person, marks, lost, presses = Person(app, "person", "admin", password=PASSWORD), count(), [], 0
    for address in page_addresses(scene):
        for forms, own, button in buttons_on(person, address):
            typed, before = {form: typed_into(form, marks) for form in forms}, all_stored(home)
            reply = press(person, own, button, typed)
            assert reply.status_code < 500, (address, own.action)
            # A new password ends the session.
            if reply.url.path == "/login":
                continue
            shown, after, presses = on_screen(reply), all_stored(home), presses + 1
            for form, values in typed.items():
                for name, (value,) in values.items():
                    # A choice or a tick may be stored in other words, so there its own form's write is enough.
                    taken = form is own and not re.search(r"typed\d|\d-\d\d-", value) and reply.status_code == 200
                    is_saved = after.count(value.lower()) > before.count(value.lower()) or taken
                    if not (is_saved or value.lower() in shown):
                        lost.append((address, button.text_content().strip()[:30], form.action, name, value))
    assert not lost, "\n".join(map(str, lost))
    assert presses > 30
