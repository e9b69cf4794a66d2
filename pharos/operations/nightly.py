"""`pharos nightly`: fetch new data, then run, even if fetching failed."""

from dataclasses import dataclass, field

from pharos.agents import herald, pipeline
from pharos.agents.herald import jobs
from pharos.agents.herald.watchdog import heartbeat, last_resort
from pharos.common.errors import Busy, cause
from pharos.common.progress import Progress, silent
from pharos.evidence.refresh import refresh
from pharos.home import Home
from pharos.records.run import Run
from pharos.settings.workflows import load_workflows
from pharos.sources.fetch.nightly import gather


@dataclass
class NightlyResult:
    run: Run | None = None
    failed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def nightly(home: Home, progress: Progress = silent) -> NightlyResult:
    night = NightlyResult()
    with last_resort(home.path, "nightly", home), jobs.doing(home, "nightly"):
        steps = load_workflows(home.path).nightly.steps
        if "gather" in steps:
            _refresh(home, night, progress)
            _gather(home, night, progress)
        if "run" in steps:
            _run(home, night, progress)
        undelivered = herald.deliver(home).failed
    # This heartbeat covers fetching and the run. Failed deliveries stop `tick`'s heartbeat instead.
    timeout = home.settings.alerts.timeout_seconds
    night.failed = (night.failed or heartbeat("NIGHTLY_HEARTBEAT_URL", timeout)) + undelivered
    return night


def _refresh(home: Home, night: NightlyResult, progress: Progress) -> None:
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
