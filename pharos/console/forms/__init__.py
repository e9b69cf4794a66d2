"""The one way of saving that every form shares.

A template wraps its fields in `ui.form`. Its route checks everything, makes one write, and returns `saved(...)`.
To refuse, it raises a `PharosError`: the person gets the page back, with the cause and all that they typed.
What they had typed in the page's other forms comes along unsaved, and is on the next page.
"""

from dataclasses import fields
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import quote

from fastapi import Depends, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from pharos.console.forms.typed import typed_in
from pharos.review.changes import Arguments

SAVED_COOKIE = "pharos_saved"
A = TypeVar("A", bound=Arguments)


async def _posted(request: Request) -> FormData:
    return await request.form()


Posted = Annotated[FormData, Depends(_posted)]
FormText = Annotated[str, Form()]


def from_form(kind: type[A], form: FormData, **more: object) -> A:
    """The fields of the form that are arguments of `kind`. An optional one that was left empty counts as not given."""
    optional = {each.name: each.default is None for each in fields(cast(Any, kind))}
    given = {name: value for name, value in form.items() if name in optional and (value or not optional[name])}
    return kind.of(**given | more)


def saved(request: Request, message: str = "Saved.", to: str | None = None) -> Response:
    """Go on to `to`, or back to the form's page, which shows `message` once."""
    typed = typed_in(request)
    response = RedirectResponse(to or (typed.page if typed else "/"), 303)
    response.set_cookie(SAVED_COOKIE, quote(message), max_age=60, httponly=True, samesite="lax")
    return response
