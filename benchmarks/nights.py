"""A small night: on each engine, and on ten years of quarters."""

import hashlib
import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.analyses import SCREEN_ALL, study_command
from benchmarks.bench import Bench, say
from benchmarks.night import Nights
from benchmarks.relay import relaying
from benchmarks.released import CLONE
from benchmarks.table import AtMost, Faster, Part, Under, Unmeasured
from benchmarks.timing import Pharos
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.store.engines.elastic import ElasticEngine

GROWTH = AtMost("Night, 40 quarters", 1.5, "4 quarters")
MEMORY = Under("Memory, 40 quarters", 2000, "MB")
EMBEDDED = AtMost("Night, embedded", 0.8, "`count`")
CLUSTER = Faster("Night, Elasticsearch", 2.5, "released")
TRAFFIC = Under("Read from the cluster in a night", 5, "MB")
_CLUSTER_HOMES = ("cluster", "cluster-released")


def embedded(bench: Bench) -> Part:
    nights, pharos = Nights(bench), bench.kept_copy(bench.ours, "night")
    yield None
    (ours,) = nights.in_turn([pharos])
    yield EMBEDDED.row(ours.seconds, bench.floor["count"], partial(nights.profile, pharos))


def elasticsearch(bench: Bench) -> Part:
    if not bench.cluster:
        raise Unmeasured("needs PHAROS_ELASTICSEARCH_URL")
    codes = zip(_CLUSTER_HOMES, (CLONE, bench.released_code), strict=True)
    nights, homes = Nights(bench), [_on_cluster(bench, name, code) for name, code in codes]
    yield None
    ours, released = nights.in_turn(homes)
    yield CLUSTER.row(ours.seconds, released.seconds, partial(nights.profile, homes[0]))
    # The relay slows a night, so this one is not timed.
    with relaying(bench.cluster) as relay:
        nights.one(replace(homes[0], cluster=relay.url))
    yield TRAFFIC.row(round(relay.received / 1e6, 2))


def _on_cluster(bench: Bench, name: str, code: Path) -> Pharos:
    pharos = Pharos(bench.kept / name, code, bench.cluster, _prefix(bench, name))

    def make(_: Path) -> None:
        # An earlier attempt may have left indices.
        _drop(bench, name)
        bench.baseline(pharos)

    bench.prepared(name, make)
    return pharos


def drop_indices(bench: Bench) -> None:
    """And the homes that use them."""
    for name in _CLUSTER_HOMES:
        _drop(bench, name)
        shutil.rmtree(bench.kept / name, ignore_errors=True)


def _prefix(bench: Bench, name: str) -> str:
    return f"test-bench-{hashlib.sha256(bytes(bench.kept / name)).hexdigest()[:8]}"


def _drop(bench: Bench, name: str) -> None:
    ElasticEngine(ElasticsearchSettings(url=bench.cluster, index_prefix=_prefix(bench, name))).drop()


def quarters(bench: Bench) -> Part:
    many = Pharos(bench.prepared("many-quarters", partial(_fill, bench)))
    nights, few = Nights(bench), bench.kept_copy(bench.ours, "four-quarters")
    yield None
    ours, four = nights.in_turn([many, few])
    yield GROWTH.row(ours.seconds, four.seconds, partial(nights.profile, many))
    peaks = json.loads((many.home / "peaks.json").read_text())
    peak, command = max([(ours.peak_mb, "run"), *map(tuple, peaks)])
    yield MEMORY.row(peak, f" (`{command}`)")


def _fill(bench: Bench, home: Path) -> None:
    """Memory does not depend on how busy the machine is, so the heavy commands' peaks are taken here and kept."""
    many, peaks = bench.copy(bench.loaded, home), []

    def measured(*words: object) -> None:
        say(f"{home.name}: {words[0]} {(cost := many(*words))}")
        peaks.append((cost.peak_mb, words[0]))

    for back in range(1, bench.years):
        measured("ingest", *bench.year(back, home / "year"))
        shutil.rmtree(home / "year")
    for command in (["run"], SCREEN_ALL, ["duplicates", "--out", "pairs.csv"], study_command(bench), ["doctor"]):
        measured(*command)
    (home / "peaks.json").write_text(json.dumps(peaks))
