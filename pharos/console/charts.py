"""Charts as images of their own, so that a page never waits for one and a browser fetches each once."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from fastapi import Response

from pharos import charts
from pharos.console.headers import CHART_POLICY
from pharos.records.signal import Evidence

SignalChart = Literal["weekly", "course", "countries", "onset"]


@dataclass(frozen=True)
class Picture:
    """`version` is a hash of the data. It goes into the image's URL, so that browsers can cache it."""

    version: str
    chart: charts.Chart = field(compare=False)

    def response(self, narrow: bool) -> Response:
        headers = {"Cache-Control": "private, max-age=86400", "Vary": "Cookie", "Content-Security-Policy": CHART_POLICY}
        return Response(_drawn(self, narrow), media_type="image/svg+xml", headers=headers)


def picture(define: Callable[[Any], charts.Chart], data: object) -> Picture:
    return Picture(hashlib.sha256(f"{define.__name__} {data!r}".encode()).hexdigest()[:20], define(data))


def signal_picture(signal: Evidence, name: SignalChart) -> Picture:
    match name:
        case "weekly":
            return picture(charts.weekly, signal.weekly)
        case "course":
            points = [charts.CoursePoint(s.until, s.prr, s.prr_low, s.prr_high) for s in signal.course]
            return picture(charts.course, points)
        case "countries":
            return picture(charts.countries, signal.countries)
        case "onset":
            return picture(charts.onset, signal.onset_days)


@lru_cache(maxsize=256)
def _drawn(picture: Picture, narrow: bool) -> str:
    return picture.chart.svg(narrow=narrow)
