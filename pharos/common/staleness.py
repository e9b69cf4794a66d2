"""Detecting that a form was opened before a colleague's change, so that saving it cannot undo that change."""

import hashlib

from pydantic_core import to_json

from pharos.common.errors import Conflict


def stamp(*values: object) -> str:
    """A hash of the stored values that a person was shown. A form sends it back as `seen`."""
    return hashlib.sha256(to_json(values)).hexdigest()[:16]


def check_unchanged(seen: str | None, *values: object, what: str) -> None:
    """Raise `Conflict` if `seen` is given and is not the stamp of `values`. Call it inside the record's update."""
    if seen and seen != stamp(*values):
        raise Conflict(f"Someone changed {what} after you opened this page. Nothing was saved: check, and save again.")
