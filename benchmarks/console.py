"""The console's pages for ten users while an ingest runs, beside the released version's."""

import json
import random
import re
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode

from benchmarks.table import AtMost

SLOWEST = AtMost("Console, slowest page", 0.2, "released")
EACH = AtMost("Console, each page", 1, "released")
USERS, PAUSE, SIGNALS = 10, 1.0, 200
# It stops sooner if the ingest does, but not before every user has begun and seen some pages.
_SECONDS = 30


def console(bench):
    homes = [bench.copy(each, bench.scratch / f"console-{each.home.name}") for each in (bench.ours, bench.released)]
    more = sorted(bench.prepared("earlier-year", lambda folder: bench.year(1, folder)).glob("*.zip"))
    yield None
    ours, released = (_under_load(pharos, more) for pharos in homes)
    slowest = max(ours, key=ours.get)
    yield SLOWEST.row(ours[slowest], max(released.values()), note=f", {slowest}")
    worst = max(ours, key=lambda page: ours[page] / released[page])
    slower = sum(ours[page] > released[page] for page in ours)
    yield EACH.row(ours[worst], released[worst], note=f" at worst, {worst}; {slower} of {len(ours)} slower")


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


def _under_load(pharos, more):
    """The 95th percentile of each page, in seconds."""
    pharos("users", "add", "benchmark", "--role", "admin", "--no-password")
    token = pharos("tokens", "create", "benchmark").output.strip()
    with pharos.started("serve", "--port", 0) as server:
        port = int(re.search(rb":(\d+)/", server.stdout.readline())[1])

        def get(path):
            connection = HTTPConnection("127.0.0.1", port, timeout=300)
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            with connection.getresponse() as reply:
                if reply.status != 200:
                    raise RuntimeError(f"{path} answered {reply.status} in {pharos.home.name}.")
                return reply.read()

        def first_case(signal):
            cases = json.loads(get(f"/api/v1/signals/{signal['id']}/cases"))["items"]
            return signal | {"case": cases[0]["case_id"]}

        signals = [first_case(signal) for signal in json.loads(get("/api/v1/signals"))["items"][:SIGNALS:4]]
        # A console that people use has loaded its libraries.
        _visit(get, signals[:1])
        with pharos.started("ingest", *more) as ingest, ThreadPoolExecutor(USERS) as pool:
            began = time.monotonic()

            def going():
                passed = time.monotonic() - began
                return passed < _SECONDS and (ingest.poll() is None or passed < 2 * PAUSE * USERS)

            def user(number):
                time.sleep(PAUSE * number)
                first, *rest = random.Random(number).choices(signals, k=100)
                # The first user sees every page, however slow they are.
                seen = _visit(get, [first], going if number else lambda: True, PAUSE)
                return seen + _visit(get, rest, going, PAUSE)

            seen = [each for pages_seen in pool.map(user, range(USERS)) for each in pages_seen]
            if ingest.poll():
                raise RuntimeError(f"The ingest failed in {pharos.home.name}.")
            return _report(pharos.home.name, seen)


def _visit(get, signals, going=lambda: True, pause=0.0):
    """One user opens each page of one signal after another. Gives each page's name and seconds."""
    seen = []
    for name, path in (page for signal in signals for page in pages(signal).items()):
        if not going():
            break
        began = time.perf_counter()
        get(path)
        seen.append((name, time.perf_counter() - began))
        time.sleep(pause)
    return seen


def _report(title, seen):
    by_page, slow = defaultdict(list), {}
    for name, seconds in seen:
        by_page[name].append(seconds)
    print(f"  {title:<18}{'asked':>6}{'median ms':>11}{'p95 ms':>9}")
    for name, seconds in by_page.items():
        slow[name] = sorted(seconds)[int(0.95 * len(seconds))]
        print(f"  {name:<18}{len(seconds):>6}{statistics.median(seconds) * 1e3:>11.0f}{slow[name] * 1e3:>9.0f}")
    return slow
