"""An idle `pharos tick` on a large store, against the same on an empty one: `python -m benchmarks.tick [SIGNALS]`."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import pharos
from pharos.agents import herald
from pharos.home import Home
from pharos.records.run import Outcome
from pharos.settings import Settings
from tests.support.findings import WEEKS, make_signal


def main(signals: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as full:
        home = Home(Path(full), Settings())
        stored = [make_signal(home, f"DRUG {n % 300}", f"Reaction {n}", weekly=WEEKS * 4) for n in range(signals)]
        began = time.process_time()
        herald.plan(home, [Outcome(signal=signal, baseline=True) for signal in stored])
        planned = time.process_time()
        home.records.save_all(stored)
        saved = time.process_time()
        herald.deliver(home)
        baseline = planned - began + time.process_time() - saved
        print(
            f"Summarising a baseline of {signals:,}: {baseline:.2f} s, {baseline / (saved - planned):.1f}x storing it"
        )
        small, large = (min(pharos(Path(folder), "tick").cpu_seconds for _ in range(3)) for folder in (empty, full))
        print(f"An idle tick on {signals:,} signals: {large:.2f} s of CPU, {large / small:.2f}x one on an empty store")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
