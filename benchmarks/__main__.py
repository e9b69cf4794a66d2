"""Measure the speeds, and print their table. At full size, each part also rewrites its rows in docs/performance.md.

The cluster is the one that PHAROS_ELASTICSEARCH_URL names. A row whose needs are absent is named as not measured.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks import analyses, console, nights, peers, replay, table
from benchmarks.bench import Bench, say
from benchmarks.released import CLONE
from benchmarks.table import Part, Row, Target, Unmeasured

_PARTS = {
    "quarters": (nights.quarters, [nights.GROWTH, nights.MEMORY]),
    "night": (nights.embedded, [nights.EMBEDDED]),
    "elasticsearch": (nights.elasticsearch, [nights.CLUSTER, nights.TRAFFIC]),
    "console": (console.console, [console.SLOWEST, console.EACH]),
    "backtest": (replay.replay, [replay.BACKTEST]),
    "duplicates": (analyses.duplicates, [analyses.DUPLICATES]),
    "study": (analyses.study, [analyses.STUDY]),
    "screen": (analyses.screen, [analyses.LARGE_DRUG, analyses.SMALL_DRUG]),
    "vigipy": (peers.vigipy, [peers.VIGIPY]),
    "open-altio": (peers.altio, [peers.ALTIO]),
}
TARGETS = [target for _, targets in _PARTS.values() for target in targets]
_FULL_SIZE = {"reports": 400_000, "years": 10}


def _options() -> argparse.Namespace:
    def path(text: str) -> str:
        return str(Path(text).resolve())

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=list(_PARTS), default=list(_PARTS), help="only these parts")
    parser.add_argument("--keep", type=path, metavar="FOLDER", help="keep what is prepared here, for later calls")
    parser.add_argument("--prepare-only", action="store_true", help="fill --keep, and measure nothing")
    parser.add_argument("--drop-indices", action="store_true", help="only delete what --keep has in the cluster")
    parser.add_argument("--data", type=path, default=str(CLONE.parent / "shared/data"), help="the public samples")
    parser.add_argument("--world", type=path, help="a folder that tools/make_faers.py has filled; it is only read")
    parser.add_argument("--reports", type=int, help="in each quarter of the world")
    parser.add_argument("--years", type=int, help="in the large store of `quarters`")
    parser.add_argument("--profile", action="store_true", help="also say where each row's time goes")
    given = parser.parse_args()
    if (given.prepare_only or given.drop_indices) and not given.keep:
        parser.error("--prepare-only and --drop-indices need --keep")
    try:
        vars(given).update(_sizes(given))
    except ValueError as error:
        parser.error(str(error))
    return given


def _sizes(given: argparse.Namespace) -> dict:
    """A kept folder remembers its world and sizes, so that a small store is never published as a full one."""
    defaults, file = _FULL_SIZE | {"world": None}, given.keep and Path(given.keep, "sizes.json")
    asked = {name: value for name in defaults if (value := getattr(given, name))}
    if file and file.exists():
        if (kept := json.loads(file.read_text())) != kept | asked:
            raise ValueError(f"{given.keep} was prepared with {kept}")
        return kept
    sizes = defaults | asked
    if given.world:
        if not (truth := Path(given.world, "truth.json")).exists():
            raise ValueError(f"{given.world} has no truth.json")
        if not 3 < json.loads(truth.read_text())["cases"] / sizes["reports"] < 5:
            raise ValueError(f"{given.world} is not four quarters of {sizes['reports']:,} reports: give --reports")
    if file:
        # What is prepared replaces any folder of the same name.
        if any(file.parent.glob("*")):
            raise ValueError(f"{given.keep} holds other files: name a new or empty folder")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(sizes))
    return sizes


def _measure(part: Part, prepared: Future[Row | None], targets: Sequence[Target], profile: bool) -> tuple[dict, bool]:
    """A line for each target, and whether the part failed. One failure should not cost the other parts."""
    lines, when, why, failed = {}, table.conditions(), "", False
    try:
        prepared.result()
        for row in filter(None, part):
            lines[row.target] = table.line(row, when)
            say(lines[row.target].strip())
            if profile and row.profile:
                print(row.profile(), flush=True)
    except Unmeasured as lack:
        say(why := str(lack))
    except Exception:
        traceback.print_exc()
        why, failed = "it failed", True
    return {target: lines.get(target) or table.unmeasured(target, why) for target in targets}, failed


def _run(bench: Bench, given: argparse.Namespace) -> list[str]:
    """Returns the parts that failed."""
    parts, lines, failures = {name: _PARTS[name][0](bench) for name in given.only}, {}, []
    full_size, began = vars(given).items() >= _FULL_SIZE.items(), time.monotonic()
    print("Preparing. These times are not measurements.", flush=True)
    with ThreadPoolExecutor(len(parts)) as pool:
        prepared = {name: pool.submit(next, part) for name, part in parts.items()}
    # Else the disk would still be busy with what was prepared.
    os.sync()
    for name, part in parts.items():
        print(f"\n{name}, after {time.monotonic() - began:.0f} s", flush=True)
        new, failed = _measure(iter(()) if given.prepare_only else part, prepared[name], _PARTS[name][1], given.profile)
        lines |= new
        failures += [name] * failed
        if full_size and not given.prepare_only:
            table.publish(TARGETS, new)
    if not given.prepare_only:
        print(f"\n{table.markdown(lines)}" + f"These rows are now in {table.PAGE}." * full_size)
    print(f"That took {(time.monotonic() - began) / 60:.1f} minutes.")
    return failures


def main() -> None:
    given, cluster = _options(), os.environ.get("PHAROS_ELASTICSEARCH_URL", "")
    with ExitStack() as tidying:
        scratch = Path(tidying.enter_context(tempfile.TemporaryDirectory(prefix="pharos-bench-")))
        (kept := Path(given.keep or scratch / "kept")).mkdir(exist_ok=True)
        world = given.world and Path(given.world)
        bench = Bench(kept, scratch, Path(given.data), world, given.reports, given.years, cluster)
        if given.drop_indices:
            if not cluster:
                sys.exit("--drop-indices needs PHAROS_ELASTICSEARCH_URL")
            return nights.drop_indices(bench)
        if cluster and "elasticsearch" in given.only and not given.keep:
            tidying.callback(nights.drop_indices, bench)
        if failures := _run(bench, given):
            sys.exit(f"Failed: {', '.join(failures)}")
    return None


if __name__ == "__main__":
    main()
