"""Everything that keeps silence from meaning that all is well, for `status`, the console and the digest alike."""

from datetime import timedelta

from pharos.agents.herald.health import problems
from pharos.common.wording import moment
from pharos.home import Home
from pharos.records.run import Run
from pharos.records.source import Source
from pharos.records.watch import Watch

# Two hosts' clocks may differ by this much.
_SKEW = timedelta(minutes=10)


def attention(home: Home) -> list[str]:
    """It asks for no case."""
    sources, last_run = home.sources(), home.records.last(Run)
    found = [problem.text for problem in problems(home)]
    found += [text for source in sources for text in _unwatched(home, source)]
    if not sources:
        found.append("No cases are stored yet. Begin with `pharos ingest PATH` or `pharos fetch faers`.")
    if not home.settings.products:
        found.append("No product is watched. Name them in pharos.toml.")
    if last_run and last_run.outcome == "failed":
        found.append(f"The last run failed, at {moment(last_run.started_at)}. {last_run.error}")
    if last_run and last_run.started_at > (now := home.clock()) + _SKEW:
        found.append(
            f"The clock says {moment(now)}, but the last run was at {moment(last_run.started_at)}. Check the clock: "
            "escalations and reminders go by it."
        )
    return found


def _unwatched(home: Home, source: Source) -> list[str]:
    watch = home.records.get(Watch, source.id)
    if source.unfinished or not watch or watch.data_cut != source.data_cut:
        return [*source.caveats, f"Source {source.id} has data that no run has looked at. Start `pharos run`."]
    # A sentence each, so that a role limited to one of them is still told.
    added = [product.key for product in home.settings.products if product.key not in watch.products]
    return watch.warnings + [
        f"No run has looked at {name} in source {source.id}. Start `pharos run`." for name in added
    ]
