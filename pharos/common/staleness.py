"""A change made from a stale page must not undo what a colleague did since."""

import hashlib

from pydantic_core import to_json

from pharos.common.errors import Conflict


def stamp(*values: object) -> str:
    """A hash of the stored values that a person was shown. A form sends it back as `seen`."""
    return hashlib.sha256(to_json(values)).hexdigest()[:16]


def check_unchanged(seen: str | None, *values: object, what: str) -> None:
    """Call it inside the record's update, so that no write can intervene. Without `seen`, nothing is checked."""
    if seen and seen != stamp(*values):
        raise Conflict(f"Someone changed {what} after you opened this page. Nothing was saved: check, and save again.")
