"""Measure every speed in one run, and print the table. A whole run at full size also writes docs/performance.md.

The cluster is the one that PHAROS_ELASTICSEARCH_URL names. A row whose needs are absent is named as not measured.
"""

import argparse
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks import nights, table
from benchmarks.bench import Bench, say
from benchmarks.console import console
from benchmarks.peers import altio, vigipy
from benchmarks.released import CLONE
from benchmarks.replay import replay
from benchmarks.screen import screen
from benchmarks.table import Part, Row, Unmeasured

_PARTS = {
    "backtest": replay,
    "night": nights.embedded,
    "elasticsearch": nights.elasticsearch,
    "quarters": nights.quarters,
    "year": nights.year,
    "screen": screen,
    "console": console,
    "open-altio": altio,
    "vigipy": vigipy,
}
_FULL_SIZE = {"only": list(_PARTS), "reports": 400_000, "years": 10, "nights": 365}


def _options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=list(_PARTS), help="measure only these")
    parser.add_argument("--data", type=path, default=CLONE.parent / "shared/data", help="the public samples")
    parser.add_argument(
        "--world", type=path, help="a folder that tools/make_faers.py has filled, at the size of --reports"
    )
    parser.add_argument("--reports", type=int, help="in each quarter of a new world")
    parser.add_argument("--years", type=int, help="in the large store of `quarters`")
    parser.add_argument("--nights", type=int, help="in `year`")
    parser.add_argument("--profile", action="store_true", help="for every row, and not only those that fall short")
    parser.set_defaults(**_FULL_SIZE)
    return parser.parse_args()


def _rows(name: str, part: Part, prepared: Future[Row | None], profile: bool) -> Iterator[Row]:
    try:
        prepared.result()
        for row in filter(None, part):
            say(table.line(row))
            yield row
            if row.profile and (row.falls_short or profile):
                print(row.profile(), flush=True)
    except Unmeasured as lack:
        yield Row(name, "", f"Not measured: {lack}")


def main() -> None:
    given, load, began = _options(), os.getloadavg()[0], time.monotonic()
    rows, failed = list[Row](), []
    with tempfile.TemporaryDirectory(prefix="pharos-bench-") as scratch, ExitStack() as tidying:
        cluster = os.environ.get("PHAROS_ELASTICSEARCH_URL", "")
        bench = Bench(Path(scratch), given.data, given.world, given.reports, given.years, given.nights, cluster)
        parts = {name: tidying.enter_context(closing(_PARTS[name](bench))) for name in given.only}
        print("Preparing. These times are not measurements.", flush=True)
        with ThreadPoolExecutor(len(parts)) as pool:
            prepared = {name: pool.submit(next, part) for name, part in parts.items()}
        # Else the disk would still be busy with what was prepared.
        os.sync()
        for name, part in parts.items():
            print(f"\n{name}, after {time.monotonic() - began:.0f} s", flush=True)
            try:
                for row in _rows(name, part, prepared[name], given.profile):
                    rows.append(row)
            except Exception:
                # One failure should not cost the other rows.
                traceback.print_exc()
                failed.append(name)
    print(f"\n{(text := table.markdown(rows, load))}\nThat took {(time.monotonic() - began) / 60:.1f} minutes.")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
    if all(getattr(given, name) == value for name, value in _FULL_SIZE.items()):
        table.publish(text)
        print(f"The table is in {table.PAGE}.")


if __name__ == "__main__":
    main()
