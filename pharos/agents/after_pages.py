"""The steps that come after the pages are out, so that they can never delay or block one."""

from collections.abc import Collection, Sequence

from pharos.agents import scribe
from pharos.agents.analyst.annotations import annotate
from pharos.agents.analyst.weighing import current
from pharos.common.errors import cause
from pharos.common.progress import Progress
from pharos.evidence import literature
from pharos.evidence.similar import embed_signals
from pharos.home import Home
from pharos.records.run import Outcome
from pharos.records.signal import CurrentSignal, Signal
from pharos.review.queue import ranked
from pharos.settings.workflows import load_workflows
from pharos.store.dataset import Dataset

_BASELINE_LEADERS = 5


def after_pages(
    home: Home, dataset: Dataset, outcomes: Sequence[Outcome], first_loads: Collection[str], progress: Progress
) -> list[str]:
    """For the signals that paged, or lead these products' baseline. Returns a warning for each failed step."""
    paged = [outcome.signal.id for outcome in outcomes if outcome.page]
    baseline = {o.signal.id: o.signal for o in outcomes if o.signal.drug in first_loads and o.signal.id not in paged}
    leading = paged + [signal.id for signal in ranked(baseline.values())[:_BASELINE_LEADERS]]
    datasets = {each.id: dataset if each.id == dataset.source.id else home.dataset(each.id) for each in home.sources()}
    signals, warnings = list[CurrentSignal](), []
    for step in ("annotations", *load_workflows(home.path).handoffs.after_pages) if leading else ():
        progress(step.capitalize(), 0, 1)
        try:
            signals = signals or [
                current(home, home.records.require(Signal, id), dataset_of=datasets.__getitem__) for id in leading
            ]
            if step == "annotations":
                embed_signals(home)
                annotate(home, dataset, signals)
            elif step == "literature":
                literature.review(home, signals)
            else:
                warnings += scribe.summarise(home, signals) + scribe.draft_assessments(home, signals[: len(paged)])
        except Exception as error:
            warnings.append(f"The step `{step}` failed, after the pages went out: {cause(error)}")
        progress(step.capitalize(), 1, 1)
    return warnings
