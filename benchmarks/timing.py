"""What a whole process costs, start-up included."""

import os
import pstats
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.released import CLONE

_PROFILE_LINES = 30


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, {self.peak_mb:,} MB"


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Without the developer's home, cluster and channels. Without bytecode, each process would compile everything."""
    left_out = ("PHAROS_", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(left_out)} | dict(variables)


def measure(*command: object, folder: Path, variables: Mapping[str, str] | None = None) -> Cost:
    """Raises `CalledProcessError` if it fails."""
    words, start = list(map(str, command)), time.perf_counter()
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            words, cwd=folder, env=_environment(variables or {}), stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        assert process.stdout
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.stderr.write(errors.read().decode())
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    # It is never below that of this process, so only a large one means anything.
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, output)


@dataclass(frozen=True)
class Pharos:
    """The command, of the version in `code`, on one home."""

    home: Path
    code: Path = CLONE
    cluster: str = ""
    prefix: str = ""

    def __call__(self, *words: object) -> Cost:
        return self._python("-m", "pharos", *words)

    @contextmanager
    def started(self, *words: object) -> Iterator[subprocess.Popen[bytes]]:
        command, environment = [sys.executable, "-m", "pharos", *map(str, words)], _environment(self._variables)
        with subprocess.Popen(command, cwd=self.home, env=environment, stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.kill()

    def profile(self, *words: object) -> str:
        """PHAROS's own functions, by the time that the main thread spent in them or below them."""
        with tempfile.NamedTemporaryFile() as file:
            self._python("-m", "cProfile", "-o", file.name, "-m", "pharos", *words)
            calls = pstats.Stats(file.name).stats
        own = f"{self.code / 'pharos'}{os.sep}"
        found = [
            (below, f"{count:>7,} x {path.removeprefix(own)}:{name}")
            for (path, _, name), (_, count, _, below, _) in calls.items()
            if path.startswith(own) and name != "<module>"
        ]
        imports = max(entry[3] for (*_, name), entry in calls.items() if name == "_find_and_load")
        longest = sorted([*found, (imports, "          all imports")], reverse=True)[:_PROFILE_LINES]
        return "\n".join([f"pharos {words[0]}", *(f"{seconds:8.2f} s {what}" for seconds, what in longest)])

    @property
    def _variables(self) -> dict[str, str]:
        place = {"PHAROS_ELASTICSEARCH_URL": self.cluster, "PHAROS_ELASTICSEARCH_INDEX_PREFIX": self.prefix}
        return {"PYTHONPATH": str(self.code)} | {name: value for name, value in place.items() if value}

    def _python(self, *words: object) -> Cost:
        self.home.mkdir(exist_ok=True)
        return measure(sys.executable, *words, folder=self.home, variables=self._variables)


def pharos(home: Path, *words: object, cluster: str = "", prefix: str = "") -> Cost:
    return Pharos(home, cluster=cluster, prefix=prefix)(*words)
