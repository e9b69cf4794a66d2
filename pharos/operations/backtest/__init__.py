"""Replaying source files, with only what was known at each date. Nothing is sent."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import numpy as np

from pharos.agents.analyst.stories import Story
from pharos.agents.changes.tracker import Tracker, needed_columns
from pharos.agents.changes.versions import ProductNames, Runs
from pharos.agents.changes.watching import advanced
from pharos.agents.detection import Detection, marked_terms
from pharos.agents.sentinel.subjects import Reaction
from pharos.common.errors import InputError, UsageError
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.operations.backtest.timeline import Timeline
from pharos.records.base import Value
from pharos.records.cases.selection import AnyOf
from pharos.records.evidence import Label
from pharos.records.figures import Tier
from pharos.records.finding import Finding
from pharos.records.signal import SignalLevel, signal_id
from pharos.records.source import DAY, Source
from pharos.records.watch import Checkpoint, Watch
from pharos.settings import Settings
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.sources.extract import Extract
from pharos.sources.ingest import recognise, store
from pharos.statistics.disproportion import measures
from pharos.statistics.tiers import tiers
from pharos.store.dataset import Dataset

StepSize = Literal["week", "month", "extract"]


class ReplayedPage(Value):
    # Co-suspects are joined by a semicolon.
    drug: str
    reaction: str
    level: SignalLevel
    terms: list[str]
    tier: Tier
    # The receipt date at which it paged, and the extract that holds that day, with its last day.
    paged_on: date
    extract: str
    extract_end: date
    # All of the pair's coded cases by then, and those of the page.
    cases: int
    new_cases: int
    from_narratives: int
    prr: float | None
    why: str
    # So that a row has the shape of one of `signals list`.
    paged: bool = True


@contextmanager
def scratch_home(home: Home) -> Iterator[Home]:
    """An empty, embedded home with the same settings, names and labels."""
    with tempfile.TemporaryDirectory(prefix="pharos-backtest-") as folder:
        vocabulary = home.settings.vocabulary.model_copy(update={"drug_names": tuple(home.name_files.paths)})
        settings = home.settings.model_copy(update={"elasticsearch": ElasticsearchSettings(), "vocabulary": vocabulary})
        scratch = Home(Path(folder), settings, home.clock)
        scratch.records.save_all([Label(**dict(label)) for label in home.records.scan(Label)])
        yield scratch


def replay(
    home: Home,
    paths: Sequence[Path],
    *,
    since: date | None = None,
    step: StepSize = "week",
    progress: Progress = silent,
) -> list[ReplayedPage]:
    """Replay the files in a scratch `home`. The baseline is the days before `since`, or else the first extract."""
    if not home.settings.products:
        raise UsageError("No product is watched, so nothing could page. Name them in pharos.toml.")
    extracts, _ = recognise(paths, home.settings)
    if len(sources := sorted({extract.source for extract in extracts})) > 1:
        raise UsageError(f"Sources are never pooled, and these files are from {', '.join(sources)}. Replay one.")
    store(home, _in_order(extracts), progress=progress)
    dataset = home.dataset()
    if not dataset.source.cutoff:
        raise InputError(extracts[0].name, "a backtest needs receipt dates, and there are none")
    return list(pages(home, dataset, _cutoffs(dataset.source, since, step), progress))


def pages(home: Home, dataset: Dataset, cutoffs: Sequence[date], progress: Progress = silent) -> Iterator[ReplayedPage]:
    """Simulate a run at each cut-off, of which the first is the baseline, and yield its pages."""
    settings, source, coverage = home.settings, dataset.source, dataset.source.coverage
    products = dataset.drug_names.resolve_all(settings.products)
    watch = advanced(Watch(id=source.id), dataset, products, "", cutoffs[0])
    watch.checkpoints = [Checkpoint(run="", position=n, cutoff=day, coverage=coverage) for n, day in enumerate(cutoffs)]
    all_runs, marked, stories = Runs(watch), marked_terms(settings, dataset.vocabulary), list[Story]()
    names, tracker = ProductNames(all_runs), Tracker.empty(dataset.vocabulary, settings.detection, cutoffs[0])
    timeline = Timeline(home, dataset, needed_columns(names), cutoffs)
    for number, cutoff in enumerate(cutoffs):
        runs = all_runs.up_to(number)
        arrived = tracker.take(timeline.move_to(number), runs, names)
        detection = Detection(tracker, runs, settings, source.background, marked, timeline)
        listed = set()
        for found in detection.findings(arrived.new, stories, told_only=True):
            if found.pages:
                id, reaction = signal_id(found.drug, found.level, found.reaction), Reaction(found.level, found.reaction)
                stories.append(Story(id, source.id, found.drug, reaction, found.rise, found.cases))
                if (page := (frozenset([found.drug, *found.co_suspects]), reaction)) not in listed:
                    listed.add(page)
                    yield _page(found, cutoff, dataset, products[found.drug], timeline, settings)
        progress("Replaying", number + 1, len(cutoffs))


def _in_order(extracts: Sequence[Extract]) -> list[Extract]:
    """Sort oldest first, or older versions would be skipped. A list of deletions follows the quarter in its zip."""
    ends = {each.members[0].file: each.periods[-1].end for each in extracts if each.periods}
    return sorted(extracts, key=lambda each: (ends.get(each.members[0].file, date.max), not each.periods))


def _cutoffs(source: Source, since: date | None, step: StepSize) -> list[date]:
    """The days on which to simulate a run: the end of the baseline, of each extract, and of each step."""
    ends, coverage = sorted(each.periods[-1].end for each in source.extracts if each.periods), source.coverage
    first, last = since - DAY if since else ends[0], ends[-1]
    if not coverage[0].start <= first < last:
        raise UsageError(f"The baseline would end on {first}, which leaves nothing before or after it. Set --from.")
    days = [first + timedelta(days=n) for n in range(1, (last - first).days + 1)]
    is_last = {"week": lambda day: day.weekday() == 6, "month": lambda day: (day + DAY).day == 1}
    steps = [
        day for day in days if step in is_last and is_last[step](day) and any(p.start <= day <= p.end for p in coverage)
    ]
    return sorted({first, *(end for end in ends if end > first), *steps})


def _page(
    finding: Finding, cutoff: date, dataset: Dataset, product: AnyOf, timeline: Timeline, settings: Settings
) -> ReplayedPage:
    source, cases, prr = dataset.source, finding.rise.cases, None
    if (level := finding.level) != "lot":
        reaction = AnyOf("outcomes", ["DE"]) if level == "deaths" else dataset.reaction(finding.reaction, level)
        cases, drug_cases, total = timeline.count(product, reaction), timeline.count(product), timeline.count()
        if source.background and total - drug_cases >= settings.tiers.min_background:
            (ratio,) = measures(cases, drug_cases, timeline.count(reaction), total)["prr"]
            prr = float(ratio) if np.isfinite(ratio) else None
    dated = (each for each in source.extracts if each.periods and each.periods[-1].end >= cutoff)
    holder = min(dated, key=lambda each: each.periods[-1].end)
    return ReplayedPage(
        drug=";".join((finding.drug, *finding.co_suspects)),
        reaction=finding.reaction,
        level=finding.level,
        terms=finding.terms,
        tier=max(tiers(prr or 0, cases, settings.tiers)[0], Tier.HIGH, key=lambda tier: Tier(tier).rank),
        paged_on=cutoff,
        extract=Path(holder.name).name,
        extract_end=holder.periods[-1].end,
        cases=cases,
        new_cases=finding.rise.cases,
        from_narratives=finding.from_narratives,
        prr=prr,
        why=finding.why_now,
    )
