"""An analyst's commands on the whole world: `screen --drug`, `duplicates` and `study`."""

import json
import statistics
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, say
from benchmarks.night import opened
from benchmarks.table import AtMost, Part
from benchmarks.timing import Pharos
from pharos.records.cases.selection import AnyOf

LARGE_DRUG = AtMost("`screen --drug`, large", 0.4, "`count`")
SMALL_DRUG = AtMost("`screen --drug`, small", 0.4, "`count`")
DUPLICATES = AtMost("`duplicates`, all cases", 2, "their ingest")
STUDY = AtMost("`study`, a class of five drugs", 5, "`screen --all`")
SCREEN_ALL = ("screen", "--all", "--out", "all.parquet")


def screen(bench: Bench) -> Part:
    """Each drug is asked for once, so nothing that was kept of it can help."""
    pharos, drugs = bench.copy(bench.ours, bench.scratch / "screen"), _commonest(bench.lookups, "suspect_drugs")
    yield None
    for target, start in ((LARGE_DRUG, 0), (SMALL_DRUG, len(drugs) // 2)):
        *timed, spare = drugs[start : start + 4]
        costs = [pharos("screen", "--drug", drug) for drug in timed]
        say("; ".join(map(str, costs)))
        seconds = statistics.median(cost.seconds for cost in costs)
        yield target.row(seconds, bench.floor["count"], partial(pharos.profile, "screen", "--drug", spare))


def duplicates(bench: Bench) -> Part:
    """From nothing: the time includes building the index of cases."""
    pharos, command = bench.empty(Pharos(bench.scratch / "duplicates")), ("duplicates", "--out", "pairs.csv")
    yield None
    ingest, linking = pharos("ingest", *bench.quarters), pharos(*command)
    say(f"ingest {ingest}; duplicates {linking}. {linking.output.strip()}")
    yield DUPLICATES.row(linking.seconds, ingest.seconds, partial(_first_profile, bench, command))


def study(bench: Bench) -> Part:
    """Each command is the first in its home, so neither is helped by what a run or the other has kept."""
    command = study_command(bench)
    first, second = (bench.copy(bench.loaded, bench.scratch / name) for name in ("study", "screen-all"))
    yield None
    ours, screened = first(*command), second(*SCREEN_ALL)
    say(f"study {ours}; screen {screened}")
    yield STUDY.row(ours.seconds, screened.seconds, partial(_first_profile, bench, command))


def study_command(bench: Bench) -> tuple[object, ...]:
    """Of the world's first five products as one class, and their commonest reaction."""

    def make(folder: Path) -> None:
        drugs = [name.upper() for name in bench.products[:5]]
        reaction = _commonest(bench.lookups, "terms", AnyOf("suspect_drugs", drugs))[0]
        folder.mkdir()
        (folder / "protocol.toml").write_text(
            f'drugs = ["Five"]\nreactions = [{json.dumps(reaction)}]\n[classes]\nFive = {json.dumps(drugs)}\n'
        )

    return "study", bench.prepared("protocol", make) / "protocol.toml", "--out", "study"


def _commonest(pharos: Pharos, field: str, *conditions: AnyOf) -> list[str]:
    dataset = opened(pharos).dataset()
    counts = dataset.count(dataset.everything.where(*conditions), field)
    return counts.sort_by([("cases", "descending")])[field].to_pylist()


def _first_profile(bench: Bench, command: tuple[object, ...]) -> str:
    return bench.copy(bench.loaded, bench.scratch / f"{command[0]}-profile").profile(*command)
