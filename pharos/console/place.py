"""A person's place in the queue: its filters, and the order in which they saw it.

A cookie holds it, so that every page of a signal leads back and onwards, and a decision that moves the signal in the
ranking does not change which one comes next.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, unquote

from fastapi import Request, Response

from pharos.console.forms.typed import OWN_ADDRESS

PLACE_COOKIE = "pharos_place"
# A proxy allows about 4 KB for all of an answer's headers.
_BEFORE, _AFTER, _LONGEST_ADDRESS = 25, 100, 800


@dataclass(frozen=True)
class Neighbours:
    number: int
    previous: str | None
    next: str | None


@dataclass(frozen=True)
class ListOrder:
    address: str = "/"
    total: int = 0
    start: int = 0
    ids: Sequence[str] = ()

    def of(self, signal_id: str) -> Neighbours | None:
        if signal_id not in self.ids:
            return None
        at, padded = self.ids.index(signal_id), [None, *self.ids, None]
        return Neighbours(self.start + at + 1, padded[at], padded[at + 2])


def remember(response: Response, address: str, ids: Sequence[str], first_shown: int) -> None:
    start, address = max(0, first_shown - _BEFORE), quote(address, safe="")
    parts = [address if len(address) <= _LONGEST_ADDRESS else "", len(ids), start, *ids[start : first_shown + _AFTER]]
    response.set_cookie(PLACE_COOKIE, "|".join(map(str, parts)), httponly=True, samesite="lax")


def recall(request: Request) -> ListOrder:
    with suppress(ValueError):
        address, total, start, *ids = map(unquote, request.cookies.get(PLACE_COOKIE, "").split("|"))
        return ListOrder(address if OWN_ADDRESS.fullmatch(address) else "/", int(total), int(start), ids)
    return ListOrder()
