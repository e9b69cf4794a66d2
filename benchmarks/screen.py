"""`screen --drug`, for a large drug and a small one, beside the floor."""

import statistics
from functools import partial

from benchmarks.bench import Bench, say
from benchmarks.night import opened
from benchmarks.table import Part, at_most


def screen(bench: Bench) -> Part:
    """Each drug is asked for once, so nothing that was kept of it can help."""
    pharos = bench.copy(bench.ours, "screen")
    dataset = opened(pharos).dataset()
    counts = dataset.count(dataset.everything, "suspect_drugs").sort_by([("cases", "descending")])
    drugs = counts["suspect_drugs"].to_pylist()
    yield None
    for size, start in (("large", 0), ("small", len(drugs) // 2)):
        *timed, spare = drugs[start : start + 4]
        costs = [pharos("screen", "--drug", drug) for drug in timed]
        say("; ".join(map(str, costs)))
        seconds, why = statistics.median(c.seconds for c in costs), partial(pharos.profile, "screen", "--drug", spare)
        yield at_most(f"`screen --drug`, {size}", 0.4, "`count`", seconds, bench.floor["count"], why)
