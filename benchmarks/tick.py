"""What a year of nights does to `pharos tick`, and what a large notice costs: `python -m benchmarks.tick [SIGNALS]`."""

import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from benchmarks.timing import pharos
from pharos.agents import herald
from pharos.agents.herald.tick import tick
from pharos.common.clock import utc_now
from pharos.home import Home
from pharos.records.run import Run
from pharos.settings import Settings
from tests.support.clock import FakeClock
from tests.support.findings import WEEKS, make_notice, make_signal

NIGHTS, SMALL_NOTICE, QUARTER = 365, 200, 25_000


def night(home: Home, number: int, cases: int) -> float:
    """The CPU seconds that it takes to announce and send a notice."""
    noticed = ({"drug": f"DRUG {n % 60}", "terms": [f"Reaction {n % 997}"]} for n in range(cases))
    home.records.save(Run(id=f"{number:04}", started_at=home.clock(), outcome="done"))
    home.records.save(make_notice(home, *noticed, run=f"{number:04}"))
    began = time.process_time()
    herald.deliver(home)
    return time.process_time() - began


def main(signals: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as full:
        clock, seconds = FakeClock(), []
        clock.now = utc_now() - timedelta(days=NIGHTS)
        home = Home(Path(full), Settings(), clock)
        for number in range(NIGHTS):
            seconds.append(night(home, number, SMALL_NOTICE))
            tick(home)
            clock.advance(days=1)
        first, last = min(seconds[:10]), min(seconds[-10:])
        print(f"Sending night {NIGHTS}'s notice: {last:.3f} s of CPU, {last / first:.2f}x the first's")
        print(f"Sending a notice of {QUARTER:,} cases: {night(home, NIGHTS, QUARTER):.2f} s of CPU")
        home.records.save_all([make_signal(home, f"DRUG {n % 300}", str(n), weekly=WEEKS * 4) for n in range(signals)])
        small, large = (min(pharos(Path(folder), "tick").cpu_seconds for _ in range(3)) for folder in (empty, full))
        print(
            f"An idle tick on that and {signals:,} signals: {large:.2f} s of CPU, {large / small:.2f}x an empty store"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
