"""Filling in a page's form and posting it, as a browser does."""

from urllib.parse import unquote, urlsplit

from lxml import html


def forms_on(reply, action):
    page = html.fromstring(reply.text)
    targets = {form: form.xpath("@action | .//@formaction") for form in page.forms if form.method == "POST"}
    return [form for form, each in targets.items() if action in [unquote(urlsplit(one).path) for one in each]]


def controls(form):
    inside = form.xpath(".//input[@name] | .//select[@name] | .//textarea[@name]")
    return inside + form.xpath("//*[@name][@form=$id]", id=form.get("id", ""))


def fields(form, kinds=None):
    """What the form would post untouched."""
    found = {}
    for control in controls(form):
        kind, value = control.get("type", control.tag), control.value
        if kind == "select" and value is None:
            value = control.value_options[0] if control.value_options else None
        if (kind in ("checkbox", "radio") and not control.checked) or kind == "file" or (kinds and kind not in kinds):
            continue
        values = list(value) if kind == "select" and control.multiple else [value or ""]
        found.setdefault(control.name, []).extend(each.removeprefix("\n") for each in values)
    return found


def filled(form, /, **values):
    """Hidden fields stay as the page gave them."""
    typed = {name: list(map(str, v)) if isinstance(v, list) else [str(v)] for name, v in values.items()}
    return fields(form) | typed | fields(form, ["hidden"])


def send(person, page, action, /, **values):
    """Open the page, and post its form."""
    return person.post(action, data=filled(forms_on(person.get(page), action)[-1], **values))


def cause(reply):
    """What a page gives as the reason for a refusal."""
    return html.fromstring(reply.text or "<p>").xpath("string(//*[@role='alert'])") or reply.text[:200]
