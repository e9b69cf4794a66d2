"""Beside the other open tools. Each is installed in an environment of its own."""

import subprocess
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, say, uv
from benchmarks.table import Faster, Part, Unmeasured
from benchmarks.timing import Pharos, measure

ALTIO = Faster("Ingest, 100,000 reports", 5, "open-altio 1.0")
VIGIPY = Faster("FAERS 2022Q3, file to scores", 5, "vigipy 3.5")
_VIGIPY_SCRIPT = """
import sys, pandas, vigipy
rows = pandas.read_csv(sys.argv[1], names=["case", "name", "AE"], header=0).drop_duplicates()
pairs = vigipy.convert(rows.groupby(["name", "AE"]).size().reset_index(name="count"))
for method in (vigipy.prr, vigipy.ror, vigipy.gps):
    method(pairs, min_events=1).all_signals.to_csv(method.__name__ + ".csv")
"""
_SCORES = ("screen", "--all", "--min-cases", 1, "--out", "all.csv")


def altio(bench: Bench) -> Part:
    # DuckDB 2 refuses its queries.
    python = _installed(bench, ">=3.12", "open-altio==1.0.0", "duckdb<2")
    # It takes minutes over a whole quarter.
    (quarter,) = bench.new_world("altio-world", 1, bench.reports // 4).glob("*.zip")
    yield None
    pharos = Pharos(bench.scratch / "altio")
    ours = pharos("ingest", quarter)
    (pharos.home / "in").mkdir()
    (pharos.home / "in" / quarter.name).symlink_to(quarter)
    theirs = measure(python, "-m", "open_altio.faers", "build", "--input", "in", "--out", "out", folder=pharos.home)
    say(f"ingest {ours}; open-altio {theirs}")
    why = partial(Pharos(bench.scratch / "altio-profile").profile, "ingest", quarter)
    yield ALTIO.row(ours.seconds, theirs.seconds, why)


def vigipy(bench: Bench) -> Part:
    table, python = bench.sample("tables/faers_2022q3_cases.csv.gz"), _installed(bench, ">=3.11", "vigipy==3.5.1")
    pharos, again = Pharos(bench.scratch / "vigipy"), Pharos(bench.scratch / "vigipy-profile")
    yield None
    first, second = pharos("ingest", table), pharos(*_SCORES)
    theirs = measure(python, "-W", "ignore", "-c", _VIGIPY_SCRIPT, table, folder=pharos.home)
    say(f"ingest {first}; screen {second}; vigipy {theirs}")

    def why() -> str:
        return f"{again.profile('ingest', table)}\n{again.profile(*_SCORES)}"

    yield VIGIPY.row(first.seconds + second.seconds, theirs.seconds, why)


def _installed(bench: Bench, python: str, package: str, *more: str) -> Path:
    """With its bytecode, as PHAROS has."""

    def install(folder: Path) -> None:
        measure(uv(), "venv", "--no-project", "--no-python-downloads", "--python", python, folder, folder=bench.scratch)
        measure(uv(), "pip", "install", "--compile-bytecode", "--python", folder, package, *more, folder=bench.scratch)

    try:
        return bench.prepared(package.replace("==", "-"), install) / "bin" / "python"
    except subprocess.CalledProcessError:
        raise Unmeasured(f"needs Python {python} and {package}") from None
