"""The volume rule: a product's reports of all kinds in a few days, against its baseline."""

from datetime import date, timedelta

import numpy as np

from pharos.agents.sentinel.calendar import OUTSIDE
from pharos.agents.sentinel.portfolio import ProductCases
from pharos.records.run import VolumeSpike
from pharos.settings.detection import DetectionSettings


def volume_spike(source: str, product: ProductCases, since: date, settings: DetectionSettings) -> VolumeSpike | None:
    """The sharpest spike that ends on or after `since`. Days that the source does not cover are in no baseline."""
    calendar = product.background.calendar
    daily = np.bincount(product.day[product.day != OUTSIDE], minlength=len(calendar.covered_days))
    cases, covered = (np.concatenate([[0], np.cumsum(values)]) for values in (daily, calendar.covered_days))
    end = np.arange(max((since - calendar.start).days, 0), (calendar.cutoff - calendar.start).days + 1) + 1
    start = np.maximum(end - settings.spike_days, 0)
    first = np.maximum(start - settings.baseline_days, 0)
    recent, baseline_days = cases[end] - cases[start], covered[start] - covered[first]
    expected = (cases[start] - cases[first]) * settings.spike_days / np.maximum(baseline_days, 1)
    spiking = (recent >= settings.spike_min_cases) & (recent >= settings.spike_ratio * expected)
    spiking &= baseline_days * 3 >= settings.baseline_days
    if not spiking.any():
        return None
    best = np.argmax(np.where(spiking, recent - expected, -np.inf))
    return VolumeSpike(
        source=source,
        drug=product.name,
        end=calendar.start + timedelta(days=int(end[best]) - 1),
        cases=int(recent[best]),
        expected=float(expected[best]),
    )
