"""Replaying source files, with only what was known at each date. Nothing is sent."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import numpy as np

from pharos.agents.analyst.findings import Finding
from pharos.agents.examination import label_reader, why_now
from pharos.agents.sentinel.scan import View
from pharos.common.errors import UsageError
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.operations.backtest.history import History
from pharos.operations.backtest.versions import store_versions
from pharos.records.base import Value
from pharos.records.evidence import Label
from pharos.records.figures import Tier
from pharos.records.signal import SignalLevel
from pharos.records.source import DAY, Source
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.settings.tiers import TierSettings
from pharos.sources.ingest import recognise
from pharos.statistics.disproportion import measures
from pharos.statistics.tiers import tiers

Step = Literal["week", "month", "extract"]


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
    home: Home, paths: Sequence[Path], *, since: date | None = None, step: Step = "week", progress: Progress = silent
) -> list[ReplayedPage]:
    """`home` is a scratch home. What came before `since`, or else the first extract, is the baseline."""
    if not home.settings.products:
        raise UsageError("No product is watched, so nothing could page. Name them in pharos.toml.")
    extracts, _ = recognise(paths, home.settings)
    if len(sources := sorted({extract.source for extract in extracts})) > 1:
        raise UsageError(f"Sources are never pooled, and these files are from {', '.join(sources)}. Replay one.")
    source, versions = store_versions(home, extracts)
    cutoffs, pages = _cutoffs(source, since, step), []
    runs = History(home.dataset(source.id), versions, home.settings).replay(cutoffs, label_reader(home))
    for done, (cutoff, (view, findings)) in enumerate(zip(cutoffs, runs, strict=True), 1):
        progress("Replaying", done, len(cutoffs))
        told = {
            (frozenset((each.product, *each.co_suspects)), each.reaction, each.window): each
            for each in reversed(findings)
        }
        pages += [_page(view, each, source, cutoff, home.settings.tiers) for each in reversed(told.values())]
    return pages


def _cutoffs(source: Source, since: date | None, step: Step) -> list[date]:
    ends, coverage = [extract.periods[-1].end for extract in source.extracts if extract.periods], source.coverage
    first, last = since - DAY if since else ends[0], ends[-1]
    if not coverage[0].start <= first < last:
        raise UsageError(f"The baseline would end on {first}, which leaves nothing before or after it. Set --from.")
    days = [first + timedelta(days=n) for n in range(1, (last - first).days + 1)]
    is_last = {"week": lambda day: day.weekday() == 6, "month": lambda day: (day + DAY).day == 1}
    steps = [
        day for day in days if step in is_last and is_last[step](day) and any(p.start <= day <= p.end for p in coverage)
    ]
    return sorted({first, *(end for end in ends if end > first), *steps})


def _page(view: View, finding: Finding, source: Source, cutoff: date, settings: TierSettings) -> ReplayedPage:
    rows, background = view.products[finding.product].rows, view.background
    cases, prr = len(finding.rows), None
    if (number := view.portfolio.reactions.number.get(finding.reaction)) is not None:
        cases = int(view.portfolio.coded[rows][:, [number]].sum())
        if view.has_background and background.total_cases - len(rows) >= settings.min_background:
            (ratio,) = measures(cases, len(rows), background.cases[number], background.total_cases)["prr"]
            prr = float(ratio) if np.isfinite(ratio) else None
    holder = next(each for each in source.extracts if each.periods and each.periods[-1].end >= cutoff)
    return ReplayedPage(
        drug=";".join((finding.product, *finding.co_suspects)),
        reaction=finding.reaction.name,
        level=finding.reaction.level,
        terms=list(finding.terms),
        tier=max(tiers(prr or 0, cases, settings)[0], Tier.HIGH, key=lambda tier: tier.rank),
        paged_on=cutoff,
        extract=holder.name,
        extract_end=holder.periods[-1].end,
        cases=cases,
        new_cases=len(finding.rows),
        from_narratives=finding.from_narratives,
        prr=prr,
        why=why_now(finding, view.portfolio),
    )
