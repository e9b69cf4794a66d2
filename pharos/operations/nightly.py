"""`pharos nightly`: fetch new data, then run, even if fetching failed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from pharos.agents import herald, pipeline
from pharos.agents.herald import jobs
from pharos.agents.herald.watchdog import alerting_on_failure, heartbeat
from pharos.common.errors import Busy, cause
from pharos.common.progress import Progress, silent
from pharos.common.wording import some
from pharos.evidence.labels import aged_labels
from pharos.evidence.labels.openfda import fetch_labels
from pharos.home import Home
from pharos.records.run import Run
from pharos.settings.workflows import load_workflows
from pharos.sources.fetch.names import refresh_names
from pharos.sources.fetch.nightly import gather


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


@dataclass
class NightlyResult:
    run: Run | None = None
    failed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def nightly(home: Home, progress: Progress = silent) -> NightlyResult:
    night = NightlyResult()
    with alerting_on_failure(home.path, "nightly", home), jobs.recording(home, "nightly"):
        steps = load_workflows(home.path).nightly.steps
        if "gather" in steps:
            _refresh_or_warn(home, night, progress)
            _gather(home, night, progress)
        if "run" in steps:
            _run(home, night, progress)
        undelivered = herald.deliver(home).failed
    # This heartbeat covers fetching and the run. Failed deliveries stop `tick`'s heartbeat instead.
    timeout = home.settings.alerts.timeout_seconds
    night.failed = (night.failed or heartbeat("NIGHTLY_HEARTBEAT_URL", timeout)) + undelivered
    return night


def _refresh_or_warn(home: Home, night: NightlyResult, progress: Progress) -> None:
    """Refresh drug names and labels. The stored ones stay in use, so a failure only warns, once a week."""
    night.warnings += refresh(home, progress)
    if night.warnings:
        text = " ".join(["Drug names or labels are getting old. Those that are stored stay in use.", *night.warnings])
        herald.alert_operator(home, f"refresh {home.clock():%G-%V}", text)


def _gather(home: Home, night: NightlyResult, progress: Progress) -> None:
    try:
        gather(home, progress)
    except Exception as error:
        night.failed.append(f"New data could not be gathered. {cause(error)}")
        herald.alert_operator(home, f"gather {home.clock().date()}", night.failed[-1])


def _run(home: Home, night: NightlyResult, progress: Progress) -> None:
    try:
        night.run = pipeline.run(home, progress)
    except Exception as error:
        night.failed.append(f"The run failed. {cause(error)}")
        # The pipeline reports every other failure itself.
        if isinstance(error, Busy):
            herald.alert_operator(home, f"busy {home.clock().date()}", f"The nightly run was skipped. {error}")
