"""A weekly backtest of the last year of VAERS on those before it, beside the released version."""

import shutil
from functools import partial

from benchmarks.bench import Bench, say
from benchmarks.table import Faster, Part
from benchmarks.timing import Pharos

BACKTEST = Faster("Weekly `backtest`, VAERS 2002", 2, "released")


def replay(bench: Bench) -> Part:
    zips = sorted(bench.sample("vaers").glob("*VAERSData.zip"))
    ours, released = Pharos(bench.scratch / "replay"), Pharos(bench.scratch / "replay-released", bench.released_code)
    for pharos in (ours, released):
        pharos.home.mkdir()
        shutil.copy(bench.sample("vaers/pharos.toml"), pharos.home)
    command = ("backtest", *zips, "--from", f"{zips[-1].name[:4]}-01-01", "--out", "pages.csv")
    yield None
    now, then = ours(*command), released(*command)
    say(f"backtest {now}; released {then}")
    yield BACKTEST.row(now.seconds, then.seconds, partial(ours.profile, *command))
