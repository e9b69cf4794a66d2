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
    """Runs each job in its own process, so that running out of memory cannot stop the console or the escalations."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started: dict[JobName, subprocess.Popen[bytes]] = {}
        self._stopping = False

    def start(self, home: Home, job: JobName) -> bool:
        """Start the job. Returns False if it is still running from an earlier start."""
        with self._lock:
            if job in self._started and self._started[job].poll() is None:
                return False
            command, environment = [sys.executable, "-m", "pharos", job], os.environ | {"PHAROS_HOME": str(home.path)}
            process = self._started[job] = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)
        threading.Thread(target=self._report_if_killed, args=(home, job, process), daemon=True).start()
        return True

    def collect(self, job: JobName) -> int | None:
        """Take a finished job's exit status. None if it is still running, or its status was taken already."""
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
        """Wait for the process, and alert the operator if it was killed. A job reports its other failures itself."""
        if (status := process.wait()) < 0 and not self._stopping:
            text = f"`pharos {job}` was killed by signal {-status}. The machine may be short of memory."
            alert_operator(home, f"killed {job} {home.clock().date()}", text)
