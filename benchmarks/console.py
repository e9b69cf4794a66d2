"""The console's pages: for one user, and then for ten while an ingest runs.

    python -m benchmarks.console WORLD MORE... [--released PYTHON]

WORLD holds FAERS quarters and a pharos.toml. MORE are further quarters, ingested into the same source meanwhile.
It uses only the command and HTTP, so that --released, the Python of another version, is measured in the same way.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.timing import measure

USERS, PAUSE, SIGNALS = 10, 1.0, 200


def pages(signal):
    base, drug = f"/signals/{signal['id']}", urlencode({"drug": signal["drug"]})
    return {
        "queue": "/",
        "signal": base,
        "chart": f"{base}/charts/weekly.svg",
        "similar": f"{base}/similar",
        "cases": f"{base}/cases",
        "case": f"/case?{urlencode({'id': signal['case']})}",
        "explore": f"/explore?{drug}",
        "search": f"/explore/cases?{drug}",
        "type-ahead": f"/api/v1/drugs?{urlencode({'q': signal['drug'][:3]})}",
        "reports": "/reports",
        "audit": "/audit",
    }


@contextmanager
def started(python, home, *words):
    command = [python, "-m", "pharos", *map(str, words)]
    own = {name: value for name, value in os.environ.items() if not name.startswith("PHAROS_")}
    with subprocess.Popen(command, cwd=home, env=own, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def prepare(python, world, home):
    def pharos(*words):
        return measure(python, "-m", "pharos", *words, folder=home).output

    shutil.copy(world / "pharos.toml", home)
    pharos("ingest", *sorted(world.glob("*.zip")))
    # The world's data may be overdue by now, which fails a run and makes no difference here.
    with started(python, home, "run") as run:
        run.communicate()
    pharos("users", "add", "benchmark", "--role", "admin", "--no-password")
    return pharos("tokens", "create", "benchmark").strip()


def visit(get, signals, going=lambda: True, pause=0.0):
    """One user opens each page of one signal after another. Gives (page, status, seconds)."""
    seen = []
    for signal in signals:
        for name, path in pages(signal).items():
            if not going():
                return seen
            began = time.perf_counter()
            seen.append((name, get(path)[0], time.perf_counter() - began))
            time.sleep(pause)
    return seen


def report(title, seen):
    """Gives each page's 95th percentile."""
    by_page, slow = defaultdict(list), {}
    for name, *figures in seen:
        by_page[name].append(figures)
    print(f"\n{title}\n{'page':<12}{'asked':>6}{'failed':>7}{'median ms':>11}{'p95 ms':>9}")
    for name, rows in by_page.items():
        statuses, seconds = zip(*rows, strict=True)
        slow[name], failed = sorted(seconds)[int(0.95 * len(seconds))], sum(status != 200 for status in statuses)
        print(f"{name:<12}{len(rows):>6}{failed:>7}{statistics.median(seconds) * 1e3:>11.0f}{slow[name] * 1e3:>9.0f}")
    return slow


def under_load(python, home, token, more, seconds):
    with started(python, home, "serve", "--port", 0) as server:
        port = int(re.search(rb":(\d+)/", server.stdout.readline())[1])

        def get(path):
            connection = HTTPConnection("127.0.0.1", port, timeout=300)
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            with connection.getresponse() as reply:
                return reply.status, reply.read()

        def first_case(signal):
            cases = json.loads(get(f"/api/v1/signals/{signal['id']}/cases")[1])["items"]
            return signal | {"case": cases[0]["case_id"]}

        ranked = json.loads(get("/api/v1/signals")[1])["items"]
        signals = [first_case(signal) for signal in ranked[:SIGNALS:4]]
        report("One user", visit(get, signals[:5]))
        with started(python, home, "ingest", *more) as ingest, ThreadPoolExecutor(USERS) as pool:
            deadline = time.monotonic() + seconds

            def going():
                return ingest.poll() is None and time.monotonic() < deadline

            def user(number):
                time.sleep(PAUSE * number)
                return visit(get, random.Random(number).choices(signals, k=1000), going, PAUSE)

            seen = [each for visited in pool.map(user, range(USERS)) for each in visited]
    return report(f"{USERS} users, {PAUSE:g} s between pages, while an ingest runs", seen)


def slowest_pages(python, world, more, seconds=90):
    """The 95th percentile of each page under load, in seconds."""
    with tempfile.TemporaryDirectory() as home:
        return under_load(python, home, prepare(python, world, Path(home)), more, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("world", type=lambda text: Path(text).absolute())
    parser.add_argument("more", type=lambda text: Path(text).absolute(), nargs="+")
    parser.add_argument("--released", type=lambda text: Path(text).absolute())
    parser.add_argument("--seconds", type=float, default=90, help="at most; it stops when the ingest does")
    given = parser.parse_args()
    now = slowest_pages(sys.executable, given.world, given.more, given.seconds)
    if given.released:
        before = slowest_pages(given.released, given.world, given.more, given.seconds)
        print()
        for name in sorted(before, key=before.get, reverse=True)[:4]:
            print(f"{name}: {now[name]:.2f} s against {before[name]:.2f} s released, {now[name] / before[name]:.2f}x")


if __name__ == "__main__":
    main()
