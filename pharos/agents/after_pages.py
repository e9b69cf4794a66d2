"""The steps that come after the pages are out, so that they can never delay or block one."""

from collections.abc import Sequence

from pharos.agents import scribe
from pharos.agents.analyst.annotations import annotate
from pharos.agents.examination import Examination
from pharos.common.errors import cause
from pharos.common.progress import Progress
from pharos.evidence import literature
from pharos.evidence.similar import embed_signals
from pharos.home import Home
from pharos.records.run import Outcome
from pharos.records.signal import Signal
from pharos.review.queue import ranked
from pharos.settings.workflows import load_workflows

_BASELINE_LEADERS = 5


def after_pages(home: Home, examination: Examination, outcomes: Sequence[Outcome], progress: Progress) -> list[str]:
    """For the signals that were paged or lead a baseline. Returns a warning for each step that failed."""
    paged = [outcome.signal for outcome in outcomes if outcome.page]
    loaded = {name for name, each in examination.told.products.items() if each.first_load}
    leading = paged + ranked(o.signal for o in outcomes if o.signal.drug in loaded and not o.page)[:_BASELINE_LEADERS]
    weighed = {(each.pair.product.name, *each.pair.reaction): each for each in examination.weighed}
    warnings = []
    for step in ("annotations", *load_workflows(home.path).handoffs.after_pages) if leading else ():
        progress(step.capitalize(), 0, 1)
        try:
            signals = [home.records.require(Signal, signal.id) for signal in leading]
            if step == "annotations":
                embed_signals(home)
                annotate(home, examination.loaded.dataset, [(weighed[s.drug, s.level, s.reaction], s) for s in signals])
            elif step == "literature":
                literature.review(home, signals)
            else:
                warnings += scribe.summarise(home, signals) + scribe.draft_assessments(home, signals[: len(paged)])
        except Exception as error:
            warnings.append(f"The step `{step}` failed, after the pages went out: {cause(error)}")
        progress(step.capitalize(), 1, 1)
    return warnings
