"""A small night: on each engine, on ten years of quarters, and after a year of others."""

import shutil
from collections.abc import Sequence
from functools import partial

import pyarrow.compute as pc

from benchmarks.bench import Bench, say
from benchmarks.night import CASES, TIMED, Day, Days, in_turn, opened, profile, quarter_of
from benchmarks.table import Part, Row, Unmeasured, at_most, lead
from benchmarks.timing import Pharos
from pharos.agents import pipeline
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.sources.faers.write import write_quarter
from pharos.sources.ingest import ingest
from pharos.store.engines.elastic import ElasticEngine

_MEMORY_MB = 2500
_SMALL_STORE, _SMALL_NIGHT = 5000, 20
# Of the nights that are not timed, every one has its ingest, and one in so many has its run. All would take an hour.
_RUN_EVERY = {"small": 14, "large": 60}


def _days(bench: Bench, name: str, number: int = TIMED) -> tuple[list[Day], Day]:
    """Those to time, and one more for a profile."""
    *timed, spare = Days(bench.ours, bench.scratch / f"{name}-days").make(number + 1, range(number + 1))
    return timed, spare


def embedded(bench: Bench) -> Part:
    days, spare = _days(bench, "night")
    homes = [bench.copy(bench.ours, "night"), bench.copy(bench.released, "night-released")]
    yield None
    (ours, released), why = in_turn(homes, days), partial(profile, homes[0], spare)
    near_floor = at_most("Night, embedded", 1.3, "`count`", ours.seconds, bench.floor["count"], why)
    yield near_floor
    yield lead(
        "Night, embedded", 2, "released", ours.seconds, released.seconds, None if near_floor.falls_short else why
    )


def elasticsearch(bench: Bench) -> Part:
    if not bench.cluster:
        raise Unmeasured("needs PHAROS_ELASTICSEARCH_URL")
    days, spare = _days(bench, "cluster", 1)
    homes = [
        bench.empty("cluster", cluster=bench.cluster),
        bench.empty("cluster-released", bench.released_code, bench.cluster),
    ]
    try:
        for pharos in homes:
            bench.baseline(pharos)
        yield None
        ours, released = in_turn(homes, days)
        why = partial(profile, homes[0], spare)
        yield lead("Night, Elasticsearch", 2, "released", ours.seconds, released.seconds, why)
    finally:
        for pharos in homes:
            ElasticEngine(ElasticsearchSettings(url=bench.cluster, index_prefix=pharos.prefix)).drop()


def quarters(bench: Bench) -> Part:
    days, spare = _days(bench, "quarters", 1)
    many, few, peaks = bench.copy(bench.loaded[0], "many-quarters"), bench.copy(bench.ours, "four-quarters"), {}

    def measured(*words: object) -> None:
        say(f"{many.home.name}: {words[0]} {(cost := many(*words))}")
        peaks[words[0]] = max(peaks.get(words[0], 0), cost.peak_mb)

    for back in range(1, bench.years):
        measured("ingest", *(year := bench.year(back, many.home)))
        for quarter in year:
            quarter.unlink()
    measured("run")
    measured("screen", "--all", "--min-cases", 1, "--out", "all.parquet")
    measured("doctor")
    yield None
    (ours, four), size = in_turn([many, few], days), f"{4 * bench.years} quarters"
    yield at_most(f"Night, {size}", 2, "4 quarters", ours.seconds, four.seconds, partial(profile, many, spare))
    peak, command = max([(ours.peak_mb, "run"), *((peak, command) for command, peak in peaks.items())])
    yield Row(f"Memory, {size}", f"<{_MEMORY_MB:,} MB", f"{peak:,} MB (`{command}`)", peak >= _MEMORY_MB)
    shutil.rmtree(many.home)


def year(bench: Bench) -> Part:
    stores = []
    for name, size in (("small", _SMALL_NIGHT), ("large", CASES)):
        late = _small_store(bench) if name == "small" else bench.copy(bench.ours, "large-store")
        early = bench.copy(late, f"{name}-store-new")
        paging = [*range(TIMED), *range(bench.nights - TIMED, bench.nights + 1)]
        *days, spare = Days(bench.ours, bench.scratch / f"{name}-days").make(bench.nights + 1, paging, size)
        _pass(late, days[:-TIMED], _RUN_EVERY[name])
        stores.append((name, early, late, days, spare))
    yield None
    for name, early, late, days, spare in stores:
        (first,), (last,) = in_turn([early], days[:TIMED]), in_turn([late], days[-TIMED:])
        work, why = f"Night {bench.nights}, {name} store", partial(profile, late, spare)
        yield at_most(work, 1.5, "night 1", last.seconds, first.seconds, why)


def _small_store(bench: Bench) -> Pharos:
    pharos, folder = bench.empty("small-store"), bench.scratch / "small-quarters"
    cases = Days(bench.ours, folder).drawn(_SMALL_STORE)
    starts = pc.floor_temporal(cases["report_date"], unit="quarter")
    for start in starts.unique().to_pylist():
        write_quarter(cases.filter(pc.equal(starts, start)), folder / f"{start}.zip", quarter_of(start))
    pharos("ingest", folder)
    pharos("run")
    return pharos


def _pass(pharos: Pharos, days: Sequence[Day], run_every: int) -> None:
    """In this process, to save the start-ups. The last of them has a run."""
    home = opened(pharos)
    for left, day in zip(reversed(range(len(days))), days, strict=True):
        ingest(home, [day.file], until=day.date)
        if not left % run_every:
            pipeline.run(home)
    say(f"{pharos.home.name}: {len(list(home.data_folder.glob('cases/*/*')))} files of cases after {len(days)} nights")
