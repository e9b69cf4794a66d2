"""What a run did with one source, in its own record and in the audit log."""

from pydantic import JsonValue

from pharos.agents.examination import Examination
from pharos.home import Home
from pharos.records.run import Outcome, Run


def log_source(home: Home, record: Run, examination: Examination, outcomes: list[Outcome]) -> None:
    source, cutoff, told = examination.told.source, examination.loaded.cutoff, examination.told.products
    opened = [outcome.signal.id for outcome in outcomes if outcome.opened]
    paged = [outcome.signal.id for outcome in outcomes if outcome.page]
    noticed, baseline = (
        sum(len(each.noticed) for each in told.values()),
        [name for name, each in told.items() if each.covered],
    )
    record.cutoffs[source.id] = cutoff
    record.pairs_weighed += examination.pairs
    record.spikes += examination.spikes
    record.baseline_products = sorted({*record.baseline_products, *baseline})
    record.opened += opened
    record.paged += paged
    record.changed += sorted({outcome.signal.id for outcome in outcomes if outcome.changed} - set(opened))
    record.noticed += noticed
    scanned: JsonValue = {
        "run": record.id,
        "data_cut": source.data_cut,
        "products": len(told),
        "pairs": examination.pairs,
        "candidates": len(examination.findings),
        "volume_spikes": len(examination.spikes),
    }
    weighed: JsonValue = {
        "run": record.id,
        "weighed": len(outcomes),
        "opened": len(opened),
        "paged": len(paged),
        "noticed": noticed,
        "baselines": len(baseline),
    }
    home.audit.append(home.audit.event("SENTINEL", "source scanned", source.id, new=scanned, cutoff=cutoff))
    home.audit.append(home.audit.event("ANALYST", "signals weighed", source.id, new=weighed, cutoff=cutoff))
