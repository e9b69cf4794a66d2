"""The one way of saving that every form shares.

A template wraps its fields in `ui.form`. Its route checks everything, makes one write, and returns `saved(...)`.
To refuse, it raises a `PharosError`: the person gets the page back, with the cause and all that they typed.
What they had typed in the page's other forms comes along unsaved, and is on the next page.
"""

from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from pharos.console.forms.typed import typed_in

SAVED_COOKIE = "pharos_saved"


def saved(request: Request, message: str = "Saved.", to: str | None = None) -> Response:
    """Go on to `to`, or back to the form's page, which shows `message` once."""
    typed = typed_in(request)
    response = RedirectResponse(to or (typed.page if typed else "/"), 303)
    response.set_cookie(SAVED_COOKIE, quote(message), max_age=60, httponly=True, samesite="lax")
    return response
