"""Disproportionality for any drugs and reactions of one source."""

from pharos.screen.caveats import filter_caveats, notes, product_caveats
from pharos.screen.request import Filters, Request
from pharos.screen.screening import screen

__all__ = ["Filters", "Request", "filter_caveats", "notes", "product_caveats", "screen"]
