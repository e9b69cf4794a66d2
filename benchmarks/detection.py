"""What is found and what is paged needlessly, on generated FAERS worlds with planted signals and decoys.

    python -m benchmarks.detection --seeds N ... [--data FOLDER]

Each world has four quarters: three are the baseline, and the run after the fourth is scored. The FDA Medical Queries
are loaded. The folder holds the public samples that tools/make_faers.py names.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.bench import make_world
from benchmarks.released import CLONE
from benchmarks.timing import pharos
from benchmarks.tools.score_pages import score


def scored(seed: int, data: Path, home: Path) -> dict:
    queries = data / "vocab/fda_medical_queries.csv"
    make_world(home, data, seed)
    with (home / "pharos.toml").open("a") as settings:
        settings.write(f"\n[vocabulary]\nqueries = '{queries}'\n")
    *history, news = sorted(home.glob("*.zip"))
    for zips in (history, [news]):
        pharos(home, "ingest", *zips)
        pharos(home, "run")
    paged = json.loads(pharos(home, "signals", "list", "--paged", "--json").output)
    truth = json.loads((home / "truth.json").read_text())
    return score(truth, {(signal["drug"], signal["reaction"]) for signal in paged}, queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", required=True)
    parser.add_argument("--data", type=Path, default=CLONE.parent / "shared/data")
    given = parser.parse_args()
    for seed in given.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            found = scored(seed, given.data.absolute(), Path(scratch))
        print("Seed {}: found {found} of 30, decoys {decoys}, needless {needless}".format(seed, **found), flush=True)


if __name__ == "__main__":
    main()
