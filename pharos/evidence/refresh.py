"""Keeping fresh what was fetched before: FDA's name files, and labels."""

from collections.abc import Callable
from functools import partial

from pharos.common.errors import cause
from pharos.common.progress import Progress, silent
from pharos.common.wording import some
from pharos.evidence.labels import aged_labels
from pharos.evidence.labels.openfda import fetch_labels
from pharos.home import Home
from pharos.sources.fetch.names import refresh_names


def refresh(home: Home, progress: Progress = silent) -> list[str]:
    """Refresh the names, and then the labels, which are found by name. Returns a warning for each failure."""
    warnings = []
    steps: list[Callable[[], list[str]]] = [partial(refresh_names, home, progress), partial(_refresh_labels, home)]
    for step in steps:
        try:
            warnings += step()
        except Exception as error:
            warnings.append(f"Drug names or labels could not be refreshed. {cause(error)}")
    return warnings


def _refresh_labels(home: Home) -> list[str]:
    if not (products := aged_labels(home) if home.settings.fetch.labels else []):
        return []
    results = fetch_labels(home, products, "fetch", with_others=False)
    failed = [each for each in results if each.outcome in ("failed", "not found")]
    causes = {each.detail: [other.product for other in failed if other.detail == each.detail] for each in failed}
    return [f"No label was refreshed for {some(names)}: {detail}" for detail, names in causes.items()]
