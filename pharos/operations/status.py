"""`pharos status`: the state of a home at a glance. It reads no case."""

from collections import Counter
from datetime import date

from pharos.agents import herald
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.run import Run
from pharos.records.source import Period, Source
from pharos.review.queue import signals


class SourceStatus(Value):
    name: str
    cases: int
    # Of those, the ones that lack a drug or a reaction.
    incomplete_cases: int
    background: bool
    coverage: list[Period]
    cutoff: date | None
    age_days: int | None


class Status(Value):
    engine: str
    # Live cases in all sources, and the latest of their cut-offs.
    cases: int
    cutoff: date | None
    sources: list[SourceStatus]
    products: int
    # By state.
    signals: dict[str, int]
    unanswered: int
    last_run: Run | None
    problems: list[str]


def status(home: Home) -> Status:
    home.check()
    sources, last_run, queue = home.sources(), home.records.last(Run), signals(home)
    return Status(
        engine=home.engine.description,
        cases=sum(source.cases for source in sources),
        cutoff=max((source.cutoff for source in sources if source.cutoff), default=None),
        sources=[_source_status(home, source) for source in sources],
        products=len(home.settings.products),
        signals=Counter(signal.state.value for signal in queue),
        unanswered=sum(signal.unanswered_since is not None for signal in queue),
        last_run=last_run,
        problems=herald.attention(home),
    )


def _source_status(home: Home, source: Source) -> SourceStatus:
    return SourceStatus(
        name=source.id,
        cases=source.cases,
        incomplete_cases=source.incomplete_cases,
        background=source.background,
        coverage=source.coverage,
        cutoff=source.cutoff,
        age_days=(home.clock().date() - source.cutoff).days if source.cutoff else None,
    )
