"""Drills that start clusters of their own, and so are run by hand: `python -m tests.drills.<name>`."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import SHARED


def tool(name, *words):
    return _script(SHARED / "tools" / name, *words)


def node(*words):
    return _script(Path(__file__).parents[1] / "tools/es_node.py", *words)


def _script(*words):
    return subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def cluster(name, *options):
    """Yields the nodes' URLs and a scratch folder."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield node("start", "--name", name, "--heap", "512m", *options).split(), Path(folder)
    finally:
        node("stop", "--name", name)


class Shell:
    """`pharos` as a process, in a new home that watches a world's products."""

    def __init__(self, home, world, **elasticsearch):
        self.home, self.world = home, world
        home.mkdir()
        shutil.copy(world / "pharos.toml", home)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PHAROS_")}
        self.environment["PHAROS_HOME"] = str(home)
        self.environment |= {f"PHAROS_ELASTICSEARCH_{key.upper()}": value for key, value in elasticsearch.items()}

    def start(self, *words):
        command = [sys.executable, "-m", "pharos", *map(str, words)]
        return subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def __call__(self, *words, expect=0):
        process = self.start(*words)
        out, err = process.communicate()
        assert process.returncode == expect and "Traceback" not in err, (words, process.returncode, err)
        return err if expect else out

    def check_counts(self):
        """Returns how many rows of `screen` were found equal to the world's own."""
        shutil.rmtree(self.home / "pharos-data" / "cache", ignore_errors=True)
        self("screen", "--min-cases", 1, "--out", self.home / "screen.csv")
        expected = _counts(self.world / "counts.csv")
        assert _counts(self.home / "screen.csv") == expected
        return len(expected)


def _counts(path):
    with path.open(encoding="utf-8-sig") as file:
        columns = ("drug", "reaction", "cases", "drug_cases", "reaction_cases", "total_cases")
        return sorted([row[column] for column in columns] for row in csv.DictReader(file))
