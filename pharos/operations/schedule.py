"""`nightly` and `tick` in one long-lived process.

APScheduler only wakes us every minute. What is due is read from the store each time, so work that was missed during
downtime is caught up, and a change to the settings or the workflows needs no restart.
"""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler

from pharos.agents.herald import alerting_on_failure, buttons, jobs
from pharos.agents.herald.tick import tick
from pharos.common.errors import cause
from pharos.home import Home
from pharos.operations.launch import Launcher
from pharos.settings.workflows import load_workflows

log = logging.getLogger(__name__)


class Schedule:
    def __init__(self, path: Path, open_home: Callable[[], Home], seconds: float = 60) -> None:
        self._path, self._open = path, open_home
        self._seconds = seconds
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._launcher = Launcher()
        self._slack: Any = None
        self._faults: dict[str, list[str]] = {}

    def __enter__(self) -> "Schedule":
        with alerting_on_failure(self._path, "schedule"):
            load_workflows(self._open().path)
        for job in (self._tick, self._nightly, self._listen):
            self._scheduler.add_job(self._do, "interval", [job], seconds=self._seconds, next_run_time=datetime.now(UTC))
        self._scheduler.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop all jobs. An interrupted night is not marked done, so the next start runs it again."""
        self._scheduler.shutdown()
        self._launcher.stop()
        if self._slack:
            self._slack.close()

    def _open_home(self) -> Home:
        with alerting_on_failure(self._path, "schedule"):
            return self._open()

    def _do(self, job: Callable[[Home], list[str]]) -> None:
        """Run one job. Log only the faults that its last run did not have, or they would repeat every minute."""
        try:
            faults = job(self._open_home())
        except Exception as error:
            faults = [cause(error)]
        for fault in faults:
            if fault not in self._faults.get(job.__name__, ()):
                log.error("%s", fault)
        self._faults[job.__name__] = faults

    def _tick(self, home: Home) -> list[str]:
        report = tick(home)
        for sent in (*report.delivered, *report.filed):
            log.info("%s", sent)
        return report.failed

    def _nightly(self, home: Home) -> list[str]:
        if (status := self._launcher.collect("nightly")) is not None:
            # A night that failed counts as done too, or it would be started again every minute.
            with jobs.recording(home, "nightly"):
                log.info("The nightly run has ended, with status %d.", status)
        elif jobs.due(home, "nightly", load_workflows(home.path).nightly) and self._launcher.start(home, "nightly"):
            log.info("The nightly run has begun.")
        return []

    def _listen(self, home: Home) -> list[str]:
        self._slack = self._slack or buttons.listen(self._open_home)
        return []
