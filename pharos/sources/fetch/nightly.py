"""All that is brought in before the nightly run."""

from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.sources.fetch.faers import fetch_faers
from pharos.sources.fetch.inbox import empty_inbox
from pharos.sources.fetch.openfda import fetch_openfda
from pharos.sources.fetch.outcome import FetchSteps
from pharos.sources.funnel import Funnel


def gather(home: Home, progress: Progress = silent) -> Funnel:
    """Fetch what is set up, and ingest the inbox. Each is tried; `PartlyDone` then names all that failed."""
    steps = FetchSteps()
    if home.settings.fetch.faers:
        with steps.step() as funnel:
            funnel.add(fetch_faers(home, progress=progress))
    if home.settings.fetch.openfda:
        with steps.step() as funnel:
            funnel.add(fetch_openfda(home, progress=progress))
    with steps.step() as funnel:
        funnel.add(empty_inbox(home, progress=progress))
    return steps.result()
