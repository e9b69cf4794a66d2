"""Reading a form's fields from its HTML, and putting what was typed back into them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urlsplit

from lxml import html
from lxml.html import HtmlElement
from lxml.html import builder as tags

from pharos.console.forms.typed import SHOWN_FIELDS, Shown, Typed, mark

Fields = dict[str, list[HtmlElement]]
_FIELDS = "descendant-or-self::*[self::input or self::textarea or self::select][@name][not(@disabled)]"


def describe(fragment: str) -> str:
    """The fields that a form shows, for it to send back."""
    fields = _by_name(html.fragment_fromstring(str(fragment), create_parent=True).xpath(_FIELDS))
    shown = {
        name: Shown(label=_label(each[0]), mark=mark(_values(each)), password=_kind(each[0]) == "password")
        for name, each in fields.items()
        if _kind(each[0]) not in ("hidden", "file")
    }
    return SHOWN_FIELDS.dump_json(shown, exclude_defaults=True).decode()


def refill(page: str, unsaved: Sequence[Typed], *, refused: bool) -> str:
    """What has no field any more is shown above the page, to be copied. With `refused`, the first form was refused."""
    root = html.document_fromstring(page)
    texts = [text for n, typed in enumerate(unsaved) for text in _refill_form(root, typed, refused and n == 0)]
    if texts:
        copies = [tags.LABEL(label, tags.TEXTAREA(f"\n{text}", readonly="", rows="3")) for label, text in texts]
        heading = tags.H2("What you typed, which is not saved and has no place on this page")
        next(root.iter("main")).insert(0, tags.E.section(tags.CLASS("card"), heading, *copies))
    return str(html.tostring(root, encoding="unicode", doctype="<!doctype html>"))


def _refill_form(root: HtmlElement, typed: Typed, refused: bool) -> list[tuple[str, str]]:
    """Returns the label and text of each edit that it found no field for."""
    forms = [(form, _fields_of(root, form)) for form in root.forms if _posts_to(form, typed.action)]
    forms = [(form, fields) for form, fields in forms if _is_about_the_same(fields, typed)]
    left = {name: values for name, values in typed.values.items() if name in typed.shown and typed.changed(name)}
    if forms:
        form, fields = max(forms, key=lambda each: len(each[1].keys() & typed.values.keys()))
        for name, controls in fields.items():
            if _restore(name, controls, typed):
                left.pop(name, None)
        _show_unsaved(root, form, typed, refused)
    texts = [(typed.shown[name].label or name, value) for name in left for value in left[name] if value.strip()]
    return texts + [("File", name) for name in typed.files if not forms]


def _restore(name: str, controls: list[HtmlElement], typed: Typed) -> bool:
    """Whether the field now holds what was typed."""
    kind, values = _kind(controls[0]), typed.values.get(name, [])
    conflict = typed.refusal is not None and typed.refusal.status == 409
    # Hidden `seen` fields keep their old values until the person has been shown the conflict, and then take the new.
    if kind in ("password", "file") or not typed.changed(name) or (kind == "hidden" and conflict):
        return True
    stored = _values(controls)
    if conflict and name in typed.shown and mark(stored) not in (typed.shown[name].mark, mark(values)):
        now = ", ".join(filter(None, stored)) or "nothing"
        controls[-1].addnext(tags.SMALL(tags.CLASS("meanwhile prose"), f"Saved meanwhile: {now}"))
    texts = iter(values)
    for control in controls:
        if _kind(control) in ("checkbox", "radio"):
            control.attrib.pop("checked", None)
            if control.get("value", "on") in values:
                control.set("checked", "")
        elif control.tag == "select":
            for option in control.iter("option"):
                option.attrib.pop("selected", None)
                if _option(option) in values:
                    option.set("selected", "")
        elif control.tag == "textarea":
            # A browser drops the line break that follows the tag.
            control.text = "\n" + next(texts, "")
        else:
            control.set("value", next(texts, ""))
    return mark(sorted(_values(controls))) == mark(sorted(values))


def _show_unsaved(root: HtmlElement, form: HtmlElement, typed: Typed, refused: bool) -> None:
    """Say in the form why it is not saved, and unfold what hides it. The cause of a refusal takes the focus."""
    form.set("data-unsaved", "")
    for folded in (*form.iterancestors("details"), *form.iter("details")):
        folded.set("open", "")
    cause = root.get_element_by_id("refusal", None) if refused else tags.P(tags.CLASS("notice warn"), "Not saved yet.")
    if cause is not None and any(_kind(control) != "hidden" for control in form.xpath(_FIELDS)):
        form.insert(0, cause)
        if typed.files:
            cause.append(tags.SPAN(f" Choose {', '.join(typed.files)} again."))


def _posts_to(form: HtmlElement, action: str) -> bool:
    targets = (unquote(urlsplit(each).path) for each in form.xpath("@action | .//@formaction"))
    return form.get("method") == "post" and action in targets


def _is_about_the_same(fields: Fields, typed: Typed) -> bool:
    """Forms that share an action differ in their hidden fields. Those named `seen…` are versions, and are ignored."""
    hidden = {name: each for name, each in fields.items() if _kind(each[0]) == "hidden"}
    named = (name for name in hidden.keys() & typed.values.keys() if not name.startswith("seen"))
    return all(mark(_values(hidden[name])) == mark(typed.values[name]) for name in named)


def _fields_of(root: HtmlElement, form: HtmlElement) -> Fields:
    return _by_name(form.xpath(_FIELDS) + root.xpath(f"{_FIELDS}[@form=$id]", id=form.get("id", "")))


def _by_name(controls: Iterable[HtmlElement]) -> Fields:
    fields: Fields = defaultdict(list)
    for control in dict.fromkeys(controls):
        fields[control.attrib["name"]].append(control)
    return dict(fields)


def _values(controls: list[HtmlElement]) -> list[str]:
    """What a browser would post."""
    values = []
    for control in controls:
        if _kind(control) in ("checkbox", "radio"):
            values += [control.get("value", "on")] * ("checked" in control.attrib)
        elif control.tag == "select":
            first = [] if "multiple" in control.attrib else control.xpath("(.//option)[1]")
            values += map(_option, control.xpath(".//option[@selected]") or first)
        else:
            values.append(control.text_content() if control.tag == "textarea" else control.get("value", ""))
    return values


def _option(option: HtmlElement) -> str:
    return str(option.get("value", option.text_content().strip()))


def _kind(control: HtmlElement) -> str:
    return str(control.get("type", control.tag))


def _label(control: HtmlElement) -> str:
    words = control.xpath("ancestor::label//text()[not(ancestor::textarea or ancestor::select)]")
    return " ".join("".join(words).split())[:80]
