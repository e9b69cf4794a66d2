"""Disproportionality for any drugs and reactions of one source."""

from pharos.screen.caveats import notes, product_caveats
from pharos.screen.filtering import NotRecorded, select
from pharos.screen.names import Names
from pharos.screen.request import Filters, Request
from pharos.screen.screening import screen, screen_in_parts

__all__ = [
    "Filters",
    "Names",
    "NotRecorded",
    "Request",
    "notes",
    "product_caveats",
    "screen",
    "screen_in_parts",
    "select",
]
