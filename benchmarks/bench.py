"""What the rows of the table share: the world, the floor, and homes that hold the world."""

import fcntl
import json
import os
import secrets
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from benchmarks.quarters import earlier
from benchmarks.released import CLONE, COMMIT, check_out
from benchmarks.table import Unmeasured
from benchmarks.timing import Pharos, measure

TOOLS = CLONE / "benchmarks" / "tools"


def uv() -> str:
    if found := os.environ.get("UV") or shutil.which("uv"):
        return found
    raise Unmeasured("needs uv: use `make bench`")


def say(what: object) -> None:
    print(f"  {what}", flush=True)


def make_world(folder: Path, data: Path, seed: int, *options: object) -> None:
    """Its maker needs pandas, which PHAROS does not, so uv gives it an environment of its own."""
    words = (TOOLS / "make_faers.py", folder, "--seed", seed, "--data", data, *options)
    measure(uv(), "run", "--quiet", "--script", *words, folder=folder.parent)


@dataclass(eq=False)
class Bench:
    # What is here may be used again by a later call. What is in `scratch` goes when this call ends.
    kept: Path
    scratch: Path
    data: Path
    given_world: Path | None
    reports: int
    years: int
    cluster: str

    def sample(self, name: str) -> Path:
        if not (path := self.data / name).exists():
            raise Unmeasured(f"needs {name} in --data")
        return path

    def prepared(self, name: str, make: Callable[[Path], object]) -> Path:
        """The kept folder of this name, which `make` creates once. A second thread or process waits for the first."""
        folder, done = self.kept / name, self.kept / name / ".prepared"
        with (self.kept / f".{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                make(folder)
                done.touch()
        return folder

    @property
    def world(self) -> Path:
        return self.given_world or self.new_world("world", 4, self.reports)

    def new_world(self, name: str, quarters: int, reports: int) -> Path:
        def make(folder: Path) -> None:
            say(f"making {name} with the seed {(seed := secrets.randbelow(1_000_000))}")
            make_world(folder, self.data, seed, "--quarters", quarters, "--reports", reports)

        return self.prepared(name, make)

    @property
    def quarters(self) -> list[Path]:
        return sorted(self.world.glob("*.zip"))

    @property
    def products(self) -> list[str]:
        return [product["name"] for product in tomllib.loads((self.world / "pharos.toml").read_text())["products"]]

    def year(self, back: int, folder: Path) -> list[Path]:
        """Writes the world's quarters, so many years earlier."""
        folder.mkdir(exist_ok=True)
        return [earlier(quarter, back, folder) for quarter in self.quarters]

    @cached_property
    def floor(self) -> dict[str, float]:
        """The seconds of its `load` and its `count`. They are measured in each call, and never kept."""
        return json.loads(measure(sys.executable, TOOLS / "floor.py", self.world, folder=self.scratch).output)

    @property
    def released_code(self) -> Path:
        try:
            return self.prepared(f"code-{COMMIT}", _compiled_release)
        except (FileNotFoundError, subprocess.CalledProcessError):
            raise Unmeasured(f"needs git and commit {COMMIT}") from None

    def empty(self, pharos: Pharos) -> Pharos:
        """Makes its home, which watches the world's products and never finds their data overdue."""
        pharos.home.mkdir()
        queries = json.dumps(str(self.sample("vocab/fda_medical_queries.csv")))
        products = "".join(f"[[products]]\nname = {json.dumps(name)}\n" for name in self.products)
        settings = f"[vocabulary]\nqueries = {queries}\n[alerts]\noverdue_days_by_source = {{ fda = 100000 }}\n"
        (pharos.home / "pharos.toml").write_text(products + settings)
        return pharos

    def copy(self, of: Pharos, home: Path) -> Pharos:
        """Its files are then looked at once, since PHAROS reads through a database that it finds moved."""
        copy = replace(of, home=shutil.copytree(of.home, home, ignore=shutil.ignore_patterns(".prepared")))
        copy("status")
        return copy

    def kept_copy(self, of: Pharos, name: str) -> Pharos:
        return replace(of, home=self.prepared(name, lambda home: self.copy(of, home)))

    def baseline(self, pharos: Pharos) -> None:
        self.empty(pharos)
        say(f"{pharos.home.name}: ingest {pharos('ingest', *self.quarters)}; baseline run {pharos('run')}")

    @property
    def loaded(self) -> Pharos:
        """A home that no run has looked at. Whoever would change it, `ours` or `released` takes a copy."""
        return Pharos(self.prepared("loaded", lambda home: self.empty(Pharos(home))("ingest", *self.quarters)))

    @property
    def lookups(self) -> Pharos:
        """For the benchmark's own questions, which would leave caches in a home that is to be timed."""
        return self.kept_copy(self.loaded, "lookups")

    @property
    def ours(self) -> Pharos:
        """Just after its baseline run."""
        return Pharos(self.prepared("ours", lambda home: say(f"baseline run {self.copy(self.loaded, home)('run')}")))

    @property
    def released(self) -> Pharos:
        code = self.released_code
        return Pharos(self.prepared("released", lambda home: self.baseline(Pharos(home, code))), code)


def _compiled_release(folder: Path) -> None:
    """With its bytecode, as today's code has."""
    measure(sys.executable, "-m", "compileall", "-q", "pharos", folder=check_out(folder))
