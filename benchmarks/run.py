"""The main job, from file to page: a quarter, then a day's 1,000 cases, and then nothing new.

    python -m benchmarks.run WORLD [--floor floor.py] [--queries FILE] [--cases 1000]

WORLD holds four quarters and a pharos.toml. With PHAROS_ELASTICSEARCH_URL set, the same is done there as well, in
indices of its own. Each side is a whole process, except the floor's `count`.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.timing import Cost, floor_seconds, measure, pharos
from pharos.home import Home
from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import AnyOf
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.settings.load import load_settings
from pharos.sources.faers.write import write_quarter
from pharos.store.engines.elastic import ElasticEngine

_PLANTED = 8
# The command, which then prints the seconds during which the client waited for the cluster.
_WAITING = """
import time, elastic_transport
perform, spans = elastic_transport.Transport.perform_request, []
def timed(*given, **named):
    start = time.perf_counter()
    try:
        return perform(*given, **named)
    finally:
        spans.append((start, time.perf_counter()))
elastic_transport.Transport.perform_request = timed
import pharos.cli
try:
    pharos.cli.main()
finally:
    waited = until = 0
    for start, end in sorted(spans):
        waited, until = waited + max(end - max(start, until), 0), max(until, end)
    print(waited)
"""


def new_cases(home: Path, number: int, path: Path) -> Path:
    """More cases on the last day: stored ones drawn at random and made other patients, and a few that must page."""
    settings = load_settings(home).model_copy(update={"elasticsearch": ElasticsearchSettings()})
    dataset = Home(home, settings).dataset()
    ids = dataset.find(dataset.everything, ["case_id"])["case_id"]
    drawn = AnyOf("case_id", ids.take(np.random.default_rng().choice(len(ids), number - _PLANTED, False)).to_pylist())
    ordinary = dataset.find(dataset.everything.where(drawn), REPORT.names).to_pylist()
    exposed = dataset.everything.where(dataset.product(settings.products[0]))
    grave = {"reactions": [{"term": "Toxic epidermal necrolysis"}], "outcomes": ["DE"], "reporter": "MD"}
    planted = [case | grave for case in dataset.find(exposed, REPORT.names, _PLANTED).to_pylist()]
    day = dataset.source.cutoff
    new = {"version": 1, "report_date": day, "latest_date": day, "event_date": None}
    cases = [
        case | new | {"case_id": str(90_000_000 + n), "age_years": case["age_years"] and case["age_years"] + 0.5}
        for n, case in enumerate(ordinary + planted)
    ]
    return write_quarter(pa.Table.from_pylist(cases, REPORT), path, f"{day.year}Q{(day.month + 2) // 3}")


def _quarters(command: Callable[..., Cost], zips: list[Path]) -> None:
    for work, some in (("baseline", zips[:-1]), ("quarterly", zips[-1:])):
        command("ingest", *some)
        print(f"  {work} run: {command('run')}", flush=True)


def _day(home: Path, ingest: Cost, run: Cost) -> tuple[float, float]:
    """Just after the run: the seconds until its last message was out, and until it had drafted its documents too."""
    afterwards = time.time() - max(message.stat().st_mtime for message in (home / "outbox").iterdir())
    paged = json.JSONDecoder().raw_decode(run.output)[0]["paged"]
    if not paged:
        sys.exit("The planted cases were not paged.")
    print(f"  new cases: ingest {ingest}; run {run}, of which {afterwards:.2f} s after its {len(paged)} pages")
    return ingest.seconds + run.seconds - afterwards, ingest.seconds + run.seconds


def _idle(command: Callable[..., Cost]) -> None:
    rounds = [(command("run").seconds, command("--help").seconds) for _ in range(5)]
    idle, helped = map(min, zip(*rounds, strict=True))
    print(f"  idle run ({idle:.2f} s) / --help ({helped:.2f} s): {idle / helped:.2f} (target: at most 2)")


def embedded(home: Path, world: Path, cases: int, floor: Path | None) -> Path:
    print("embedded")
    command = partial(pharos, home)
    _quarters(command, sorted(world.glob("*.zip")))
    file = new_cases(home, cases, home.parent / "day.zip")
    count = floor_seconds(floor, world)["count"] if floor else None
    to_page, whole = _day(home, command("ingest", file), command("run", "--json"))
    if count:
        print(f"  from file to page / floor's count ({count} s): {to_page / count:.2f} (target: at most 2)")
        print(f"  both commands to their end / floor's count: {whole / count:.2f}")
    else:
        print("  floor: skipped, no --floor")
    _idle(command)
    return file


def on_cluster(home: Path, world: Path, file: Path, cluster: str) -> None:
    print("Elasticsearch")
    prefix = f"benchmark-{uuid.uuid4().hex[:8]}"
    command = partial(pharos, home, cluster=cluster, prefix=prefix)
    try:
        _quarters(command, sorted(world.glob("*.zip")))
        place = {"PHAROS_ELASTICSEARCH_URL": cluster, "PHAROS_ELASTICSEARCH_INDEX_PREFIX": prefix}
        ingest, run = (
            measure(sys.executable, "-c", _WAITING, *words, "--json", folder=home, settings=place)
            for words in (["ingest", file], ["run"])
        )
        _, whole = _day(home, ingest, run)
        bare = sum(float(cost.output.split()[-1]) for cost in (ingest, run))
        print(f"  both commands / their requests ({bare:.1f} s): {whole / bare:.2f} (target: at most 1.5)")
        screen = ("-m", "benchmarks.elasticsearch", "screen", "--rounds", 1)
        print(" ", measure(sys.executable, *screen, folder=Path.cwd(), settings=place).output.strip())
        _idle(command)
    finally:
        ElasticEngine(ElasticsearchSettings(url=cluster, index_prefix=prefix)).drop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("world", type=Path)
    parser.add_argument("--floor", type=Path, help="a script that prints the seconds of a bare `count` as JSON")
    parser.add_argument("--queries", type=Path, help="the FDA Medical Queries")
    parser.add_argument("--cases", type=int, default=1000)
    given = parser.parse_args()
    world = given.world.absolute()
    settings = (world / "pharos.toml").read_text()
    settings += f"\n[vocabulary]\nqueries = '{given.queries.absolute()}'\n" if given.queries else ""
    with tempfile.TemporaryDirectory() as scratch:
        homes = [Path(scratch, name) for name in ("embedded", "cluster")]
        for home in homes:
            home.mkdir()
            (home / "pharos.toml").write_text(settings)
        file = embedded(homes[0], world, given.cases, given.floor)
        if cluster := os.environ.get("PHAROS_ELASTICSEARCH_URL"):
            on_cluster(homes[1], world, file, cluster)
        else:
            print("Elasticsearch: skipped, as PHAROS_ELASTICSEARCH_URL is not set")


if __name__ == "__main__":
    main()
