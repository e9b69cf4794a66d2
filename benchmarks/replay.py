"""A weekly backtest of the last year of VAERS on those before it, beside the released version."""

import csv
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, say
from benchmarks.night import opened
from benchmarks.table import Part, lead
from benchmarks.timing import Pharos


def replay(bench: Bench) -> Part:
    zips = sorted(bench.sample("vaers").glob("*VAERSData.zip"))
    settings = bench.sample("vaers/pharos.toml").read_text()
    ours, released = Pharos(bench.scratch / "replay"), Pharos(bench.scratch / "replay-released", bench.released_code)
    for pharos, more in ((ours, ""), (released, "\n[sources.background]\ncsv = true\n")):
        pharos.home.mkdir()
        (pharos.home / "pharos.toml").write_text(settings + more)
    options = ("--from", f"{zips[-1].name[:4]}-01-01", "--out", "pages.csv")
    tables = _tables(zips, bench.scratch)
    yield None
    now, then = ours("backtest", *zips, *options), released("backtest", *tables, *options)
    say(f"backtest {now}; released {then}")
    why = partial(ours.profile, "backtest", *zips, *options)
    yield lead(f"Weekly `backtest`, VAERS {zips[-1].name[:4]}", 8, "released", now.seconds, then.seconds, why)


def _tables(zips: list[Path], folder: Path) -> list[Path]:
    """The released version cannot read VAERS, so it gets the same cases as a table for each year."""
    (pharos := Pharos(folder / "vaers"))("ingest", *zips)
    dataset, years = opened(pharos).dataset(), dict[int, list[list[object]]]()
    columns = ["case_id", "report_date", "age_years", "sex", "serious", "outcomes", "terms", "suspect_drugs"]
    for case in dataset.find(dataset.everything, columns).to_pylist():
        cells = [";".join(value) if isinstance(value, list) else value for value in case.values()]
        years.setdefault(case["report_date"].year, []).append(cells)
    for year, rows in years.items():
        with (folder / f"vaers-{year}.csv").open("w", encoding="utf-8", newline="") as file:
            header = ["case_id", "date", "age", "sex", "serious", "outcome", "reaction", "drug"]
            csv.writer(file).writerows([header, *rows])
    return sorted(folder.glob("vaers-*.csv"))
