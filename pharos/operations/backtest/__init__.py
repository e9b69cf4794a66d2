"""Replaying source files into a scratch home, with only what was known at each date. Nothing is sent."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from pharos.agents.examination import examine
from pharos.common.errors import UsageError
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.operations.backtest.slices import Staged, cut, stage_all
from pharos.records.base import Value
from pharos.records.evidence import Label
from pharos.records.figures import Tier
from pharos.records.signal import Level, Signal
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.sources.ingest import recognise, store

Step = Literal["week", "extract"]


class FirstPage(Value):
    drug: str
    reaction: str
    level: Level
    terms: list[str]
    tier: Tier
    # The receipt date at which it paged, and the extract that holds that day, with its last day.
    paged_on: date
    extract: str
    extract_end: date
    cases: int
    prr: float | None
    why: str
    # So that a row has the shape of one of `signals list`.
    paged: bool = True


@contextmanager
def scratch_home(home: Home) -> Iterator[Home]:
    """An empty, embedded home with the same settings and labels."""
    with tempfile.TemporaryDirectory(prefix="pharos-backtest-") as folder:
        settings = home.settings.model_copy(update={"elasticsearch": ElasticsearchSettings()})
        scratch = Home(Path(folder), settings, home.clock)
        scratch.records.save_all([Label(**dict(label)) for label in home.records.scan(Label)])
        yield scratch


def replay(
    home: Home, paths: Sequence[Path], *, since: date | None = None, step: Step = "week", progress: Progress = silent
) -> list[FirstPage]:
    """Fill the scratch `home` step by step. What came before `since`, or else the first extract, is the baseline."""
    if not home.settings.products:
        raise UsageError("No product is watched, so nothing could page. Name them in pharos.toml.")
    extracts, _ = recognise(paths, home.settings)
    if len(sources := sorted({extract.source for extract in extracts})) > 1:
        raise UsageError(f"Sources are never pooled, and these files are from {', '.join(sources)}. Replay one.")
    staged = stage_all(extracts, home.path, home.clock().date())
    cutoffs = _cutoffs(staged, since, step)
    pages: dict[str, FirstPage] = {}
    for done, (seen, cutoff) in enumerate(zip([None, *cutoffs], cutoffs, strict=False)):
        progress("Replaying", done, len(cutoffs))
        store(home, [cut(staged, seen or date.min, cutoff)])
        baseline = () if seen else [product.key for product in home.settings.products]
        stored = list(home.records.scan(Signal))
        examination = examine(home, home.sources()[0], stored, baseline, seen_until=seen, only_rises=True)
        findings = examination.findings(examination.weighed)
        home.records.save_all([finding.signal for finding in findings if finding.signal.last_heard])
        for finding in findings:
            if finding.page:
                pages.setdefault(finding.signal.id, _first_page(finding.signal, staged))
    return list(pages.values())


def _cutoffs(staged: Sequence[Staged], since: date | None, step: Step) -> list[date]:
    periods = [period for each in staged for period in each.periods]
    first, last = since - date.resolution if since else min(each.end for each in staged), staged[-1].end
    if not min(period.start for period in periods) <= first < last:
        raise UsageError(f"The baseline would end on {first}, which leaves nothing before or after it. Set --from.")
    days = [first + timedelta(days=n) for n in range(1, (last - first).days + 1)]
    sundays = [day for day in days if day.weekday() == 6 and any(p.start <= day <= p.end for p in periods)]
    return sorted({first, *(each.end for each in staged if each.end > first), *(sundays if step == "week" else ())})


def _first_page(signal: Signal, staged: Sequence[Staged]) -> FirstPage:
    holder = next(each for each in staged if each.periods and each.end >= signal.cutoff)
    return FirstPage(
        drug=signal.drug,
        reaction=signal.reaction,
        level=signal.level,
        terms=signal.terms,
        tier=signal.pages[-1].tier,
        paged_on=signal.cutoff,
        extract=Path(holder.extract.name).name,
        extract_end=holder.end,
        cases=signal.measures.cases,
        prr=signal.measures.prr,
        why=signal.pages[-1].why_now,
    )
