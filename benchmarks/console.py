"""The console's pages: each against the engine's share of it, and then under ten users while an ingest runs.

python -m benchmarks.console FOLDER MORE...

FOLDER holds FAERS quarters and a pharos.toml. MORE are further quarters, ingested into the same source meanwhile.
With PHAROS_ELASTICSEARCH_URL set, it uses indices of its own and removes them.
"""

import argparse
import http.client
import multiprocessing
import os
import random
import shutil
import socket
import statistics
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import urlencode

from pharos.accounts import tokens
from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.agents import pipeline
from pharos.console.server import create_server
from pharos.home import Home
from pharos.records.signal import Signal
from pharos.sources.ingest import ingest

_engine_calls = ContextVar("engine_calls")


def pages(signal):
    base = f"/signals/{signal.id}"
    return {
        "queue": "/",
        "signal": base,
        "chart": f"{base}/charts/weekly.svg",
        "similar": f"{base}/similar",
        "cases": f"{base}/cases",
        "case": f"/case?{urlencode({'id': signal.case_ids[0]})}",
        "explore": f"/explore?{urlencode({'drug': signal.drug})}",
        "search": f"/explore/cases?{urlencode({'drug': signal.drug})}",
        "type-ahead": f"/api/v1/drugs?{urlencode({'q': signal.drug[:3]})}",
        "reports": "/reports",
        "audit": "/audit",
    }


def prepare(home, folder, signals):
    """Ingest and run, and copy the signals found until there are as many as asked for."""
    ingest(home, sorted(folder.glob("*.zip")))
    pipeline.run(home)
    found = list(home.records.scan(Signal))
    copies = [Signal(**dict(found[n % len(found)]) | {"id": f"S-{n:010d}"}) for n in range(signals - len(found))]
    home.records.save_all(copies)
    create_account(home, "benchmark", Role.ADMIN, None, actor="benchmark")


def time_calls(store, *names):
    def timed(method):
        def call(*values, **named):
            began = time.perf_counter()
            result = method(*values, **named)
            result = iter(list(result)) if isinstance(result, Iterator) else result
            _engine_calls.get([]).append((began, time.perf_counter()))
            return result

        return call

    for name in names:
        setattr(store, name, timed(getattr(store, name)))


def engine_seconds(calls):
    """A call made within another counts once."""
    total = reached = 0
    for began, ended in sorted(calls):
        total, reached = total + max(0, ended - max(began, reached)), max(reached, ended)
    return total


def run_server(path, listener):
    home = Home(path)
    time_calls(home.engine.cases, "count", "find")
    time_calls(home.engine.records, "read", "scan", "last", "write", "append")
    server = create_server(home)
    app = server.config.app

    async def telling(scope, receive, send):
        async def tell(message):
            if message["type"] == "http.response.start":
                message["headers"].append((b"engine", str(engine_seconds(_engine_calls.get())).encode()))
            await send(message)

        _engine_calls.set([])
        await app(scope, receive, tell)

    server.config.app = telling
    server.run([listener])


def run_ingest(path, files):
    ingest(Home(path), files)


def visit(port, token, signals, going, pause=0.0):
    """One user opens each page of one signal after another. Gives (page, status, seconds, the engine's seconds)."""
    seen = []
    for signal in signals:
        for name, path in pages(signal).items():
            if not going():
                return seen
            connection, began = http.client.HTTPConnection("127.0.0.1", port, timeout=300), time.perf_counter()
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            reply = connection.getresponse()
            reply.read()
            seen.append((name, reply.status, time.perf_counter() - began, float(reply.headers["engine"])))
            connection.close()
            time.sleep(pause)
    return seen


def report(title, seen):
    by_page = defaultdict(list)
    for name, *figures in seen:
        by_page[name].append(figures)
    print(
        f"\n{title}\n{'page':<12}{'asked':>6}{'failed':>7}{'median ms':>11}{'p95 ms':>9}{'engine ms':>11}{'ratio':>7}"
    )
    for name, rows in by_page.items():
        statuses, seconds, engine = zip(*rows, strict=True)
        median, p95 = statistics.median(seconds), sorted(seconds)[int(0.95 * len(seconds))]
        print(
            f"{name:<12}{len(rows):>6}{sum(status != 200 for status in statuses):>7}{median * 1e3:>11.0f}"
            f"{p95 * 1e3:>9.0f}{statistics.median(engine) * 1e3:>11.1f}{median / statistics.median(engine):>7.1f}",
            flush=True,
        )


def measure(home, more, users, seconds, pause):
    token, processes = (
        tokens.create_token(home, "benchmark", "", actor="benchmark"),
        multiprocessing.get_context("spawn"),
    )
    signals = [signal for signal in home.records.scan(Signal) if signal.case_ids]
    print(f"{sum(source.cases for source in home.sources()):,} cases, {len(signals):,} signals")

    def some(number, seed):
        return random.Random(seed).choices(signals, k=number)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        server = processes.Process(target=run_server, args=(home.path, listener))
        loader = processes.Process(target=run_ingest, args=(home.path, more))
        server.start()
        try:
            report("The first visit after a start", visit(port, token, some(1, "first"), lambda: True))
            report("One user", visit(port, token, some(9, "alone"), lambda: True))
            loader.start()
            deadline = time.monotonic() + seconds

            def user(number):
                time.sleep(pause * number / users)
                return visit(
                    port, token, some(1000, number), lambda: loader.is_alive() and time.monotonic() < deadline, pause
                )

            with ThreadPoolExecutor(users) as pool:
                seen = [each for visited in pool.map(user, range(users)) for each in visited]
            report(f"{users} users, {pause:g} s between pages, while an ingest runs", seen)
        finally:
            for process in (server, loader):
                if process.is_alive():
                    process.kill()
                    process.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("more", type=Path, nargs="+")
    parser.add_argument("--signals", type=int, default=5000)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=60, help="at most; it stops when the ingest does")
    parser.add_argument("--pause", type=float, default=1, help="seconds between one user's pages")
    given = parser.parse_args()
    os.environ["PHAROS_ELASTICSEARCH_INDEX_PREFIX"] = f"benchmark-{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(given.folder / "pharos.toml", scratch)
        home = Home(Path(scratch))
        try:
            prepare(home, given.folder, given.signals)
            measure(home, given.more, given.users, given.seconds, given.pause)
        finally:
            home.engine.drop()


if __name__ == "__main__":
    main()
