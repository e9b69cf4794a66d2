"""What the rows of the table share: the world, the floor, and homes that hold the world. Each is made once."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cachetools import cached

from benchmarks.quarters import earlier
from benchmarks.released import CLONE, COMMIT, check_out
from benchmarks.table import Unmeasured
from benchmarks.timing import Cost, Pharos, measure

TOOLS = CLONE / "benchmarks" / "tools"
# The world is set back, so that a year of nights after it still lies in the past.
YEARS_BACK = 2


def uv() -> str:
    if found := os.environ.get("UV") or shutil.which("uv"):
        return found
    raise Unmeasured("needs uv: use `make bench`")


def say(what: object) -> None:
    print(f"  {what}", flush=True)


def _once(make: Callable[["Bench"], Any]) -> property:
    """As `cached_property`, but a second thread waits for the first one's result."""
    return property(cached({}, condition=threading.Condition())(make))


@dataclass(eq=False)
class Bench:
    scratch: Path
    data: Path
    given_world: Path | None
    reports: int
    years: int
    nights: int
    cluster: str

    def sample(self, name: str) -> Path:
        if not (path := self.data / name).exists():
            raise Unmeasured(f"needs {name} in --data")
        return path

    @_once
    def world(self) -> Path:
        return self.given_world or self.new_world("world", 4, self.reports)

    def new_world(self, name: str, quarters: int, reports: int) -> Path:
        """Its maker needs pandas, which PHAROS does not, so uv gives it an environment of its own."""
        folder, seed = self.scratch / name, secrets.randbelow(1_000_000)
        say(f"making {name} with the seed {seed}")
        options = ("--seed", seed, "--quarters", quarters, "--reports", reports, "--data", self.data)
        measure(uv(), "run", "--quiet", "--script", TOOLS / "make_faers.py", folder, *options, folder=self.scratch)
        return folder

    def year(self, back: int, folder: Path) -> list[Path]:
        """The quarters that the homes hold, so many years earlier."""
        return [earlier(quarter, back, folder) for quarter in self.quarters]

    @_once
    def quarters(self) -> list[Path]:
        return [earlier(quarter, YEARS_BACK, self.scratch) for quarter in sorted(self.world.glob("*.zip"))]

    @_once
    def floor(self) -> dict[str, float]:
        """The seconds of its `load` and its `count`."""
        return json.loads(measure(sys.executable, TOOLS / "floor.py", self.world, folder=self.scratch).output)

    @_once
    def released_code(self) -> Path:
        try:
            return check_out(self.scratch / "released-code")
        except (FileNotFoundError, subprocess.CalledProcessError):
            raise Unmeasured(f"needs git and commit {COMMIT}") from None

    def empty(self, name: str, code: Path = CLONE, cluster: str = "") -> Pharos:
        """A home that watches the world's products, and never finds their data overdue."""
        (home := self.scratch / name).mkdir()
        queries = json.dumps(str(self.sample("vocab/fda_medical_queries.csv")))
        settings = f"[vocabulary]\nqueries = {queries}\n[alerts]\noverdue_days_by_source = {{ fda = 100000 }}\n"
        (home / "pharos.toml").write_text((self.world / "pharos.toml").read_text() + settings)
        return Pharos(home, code, cluster, cluster and f"benchmark-{uuid.uuid4().hex[:8]}")

    def copy(self, of: Pharos, name: str) -> Pharos:
        """Its files are then looked at once, since PHAROS reads through a database that it finds moved."""
        copy = replace(of, home=shutil.copytree(of.home, self.scratch / name))
        copy("status")
        return copy

    def baseline(self, pharos: Pharos) -> Pharos:
        say(f"{pharos.home.name}: ingest {pharos('ingest', *self.quarters)}; baseline run {pharos('run')}")
        return pharos

    @_once
    def loaded(self) -> tuple[Pharos, Cost]:
        """A home that no run has looked at, and what its ingest cost."""
        pharos = self.empty("loaded")
        return pharos, pharos("ingest", *self.quarters)

    @_once
    def ours(self) -> Pharos:
        """Just after its baseline run. Whoever would change it takes a copy."""
        pharos = self.copy(self.loaded[0], "ours")
        say(f"ours: ingest {self.loaded[1]}; baseline run {pharos('run')}")
        return pharos

    @_once
    def released(self) -> Pharos:
        return self.baseline(self.empty("released", self.released_code))
