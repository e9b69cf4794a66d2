"""What a person typed into a form, less passwords, and why it was not saved."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.datastructures import FormData
from starlette.requests import HTTPConnection

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")
# The hidden fields of `ui.form`: the page's URL, a nonce, the person, and the fields as they were shown.
PAGE, ONCE, PERSON, SHOWN = "_page", "_once", "_person", "_shown"
# Added by console.js: each other form of the page that has unsaved edits, as its action and fields in JSON.
OTHER = "_other"
_OTHER_FORM = TypeAdapter(tuple[str, list[tuple[str, str]], list[str]])
_NOT_IN_HTML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Shown(BaseModel):
    """A field before the person touched it."""

    label: str = ""
    mark: str = ""
    password: bool = False


SHOWN_FIELDS = TypeAdapter(dict[str, Shown])


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str


@dataclass
class Typed:
    action: str
    page: str
    person: str
    values: dict[str, list[str]]
    shown: dict[str, Shown]
    files: list[str] = field(default_factory=list)
    refusal: Refusal | None = None
    others: list["Typed"] = field(default_factory=list)

    def changed(self, name: str) -> bool:
        """A field that was left alone shows what is stored now, so that saving again undoes nobody's change."""
        if name not in self.shown:
            return name in self.values
        return mark(self.values.get(name, [])) != self.shown[name].mark

    @property
    def has_edits(self) -> bool:
        return bool(self.files) or any(map(self.changed, self.shown or self.values))


def read_typed(action: str, form: FormData, otherwise: str) -> Typed:
    """`otherwise` is the page for a post that names none."""
    try:
        shown = SHOWN_FIELDS.validate_json(str(form.get(SHOWN, "{}")))
    except ValidationError:
        shown = {}
    page = str(form.get(PAGE, ""))
    page = page if OWN_ADDRESS.fullmatch(page) else quote(otherwise)
    typed = Typed(action, page, str(form.get(PERSON, "")), {}, shown)
    for name, value in form.multi_items():
        if (
            name in ("csrf", PAGE, ONCE, PERSON, SHOWN, OTHER)
            or "password" in name
            or shown.get(name, Shown()).password
        ):
            continue
        if isinstance(value, str):
            typed.values.setdefault(name, []).append(_NOT_IN_HTML.sub("", value))
        elif value.filename:
            typed.files.append(_NOT_IN_HTML.sub("", value.filename))
    for text in form.getlist(OTHER):
        with suppress(ValidationError):
            other_action, fields, files = _OTHER_FORM.validate_json(str(text))
            # The next page shows what is stored now, so the form is no longer stale.
            fresh = FormData([(name, value) for name, value in fields if not name.startswith(("seen", OTHER))])
            other = read_typed(unquote(other_action), fresh, otherwise)
            other.files = [_NOT_IN_HTML.sub("", name) for name in files]
            typed.others += [other] * other.has_edits
    return typed


def typed_in(request: HTTPConnection) -> Typed | None:
    return getattr(request.state, "typed", None)


def mark(values: Iterable[str]) -> str:
    """A hash of a field's values that is the same in the page's HTML and in the browser's post."""
    return hashlib.sha256(repr([_NOT_IN_HTML.sub("", value).strip() for value in values]).encode()).hexdigest()[:8]
