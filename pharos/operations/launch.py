"""Starting `pharos nightly` or `pharos tick` from a process that must outlive it."""

import os
import subprocess
import sys
import threading
from typing import Literal

from pharos.agents.herald import alert_operator
from pharos.home import Home

JobName = Literal["nightly", "tick"]


class Launcher:
    """Each job has a process of its own, so that running out of memory cannot stop the console or the escalations."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started: dict[JobName, subprocess.Popen[bytes]] = {}
        self._stopping = False

    def start(self, home: Home, job: JobName) -> bool:
        """False if the last one is still at work."""
        with self._lock:
            if job in self._started and self._started[job].poll() is None:
                return False
            command, environment = [sys.executable, "-m", "pharos", job], os.environ | {"PHAROS_HOME": str(home.path)}
            process = self._started[job] = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)
        threading.Thread(target=self._report_if_killed, args=(home, job, process), daemon=True).start()
        return True

    def collect(self, job: JobName) -> int | None:
        """The job's exit status, once. None if it is still at work, or has not been started since."""
        with self._lock:
            if job in self._started and self._started[job].poll() is not None:
                return self._started.pop(job).returncode
            return None

    def stop(self) -> None:
        self._stopping = True
        for process in self._started.values():
            process.terminate()
            process.wait()

    def _report_if_killed(self, home: Home, job: JobName, process: subprocess.Popen[bytes]) -> None:
        """A job reports its own failures, unless it is killed."""
        if (status := process.wait()) < 0 and not self._stopping:
            text = f"`pharos {job}` was killed by signal {-status}. The machine may be short of memory."
            alert_operator(home, f"killed {job} {home.clock().date()}", text)
