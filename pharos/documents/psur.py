"""The facts of a product's periodic report."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from pharos.documents import store
from pharos.documents.compose import Composer
from pharos.documents.description import Document
from pharos.documents.periodic import overview
from pharos.documents.rates import rates
from pharos.documents.reported import read_reported
from pharos.documents.tabulation import tabulate, uncovered
from pharos.home import Home
from pharos.records.draft import FORM_NAMES, Draft, DraftState
from pharos.records.signal import Signal
from pharos.records.source import Period
from pharos.review.series import reviewed_series
from pharos.screen.unresolved import name_caveats
from pharos.settings import Product
from pharos.store.dataset import Dataset


@dataclass(frozen=True)
class Assessed:
    """A signal's approved assessment, and its conclusion."""

    report: Draft
    conclusion: str


def compose_psur(
    home: Home, dataset: Dataset, product: Product, period: Period, signals: Sequence[Signal]
) -> store.Composed:
    """The cases are one source's. The signals are the product's, whatever their source or origin."""
    source, drug, settings = dataset.source, product.key, home.settings.documents
    reviews = overview(signals, period, source.cutoff or period.end)
    reported = read_reported(dataset, dataset.product(product), period.end)
    parts = Composer(home.path, settings.organisation).parts(
        "psur",
        drug=drug,
        period=period,
        source=source,
        due=period.end + timedelta(days=70 if (period.end - period.start).days < 366 else 90),
        reported=reported,
        tabulation=tabulate(reported, period),
        rates=rates(reported, product.exposure, source.coverage, period),
        uncovered=uncovered(source, period),
        caveats=name_caveats(dataset, product),
        overview=reviews,
        entries=reviews.entries,
        assessed={e.signal.id: _assessed(home, e.signal) for e in reviews.entries if e.place == "closed"},
        reviewed={entry.signal.id: reviewed_series(home, entry.signal) for entry in reviews.validated},
        screened=product in home.settings.products or any(signal.opened_as != "raised" for signal in signals),
    )
    return store.Composed(
        form="psur",
        subject=f"{drug} {period.start} {period.end}",
        title=f"{FORM_NAMES['psur']}: {drug}, {period.start} to {period.end}",
        document=Document(paper=settings.paper, parts=parts),
        source=source.id,
        cutoff=source.cutoff,
        data_cut=source.data_cut,
        drug=drug,
        period=period,
        quotes_reviewers=bool(reviews.validated or reviews.taken),
    )


def last_written(home: Home, drug: str, period: Period) -> Draft | None:
    """The product's latest PSUR with text in it, from which that of a new interval starts."""
    written = {
        report.id: (report.period.end, report.created_at, report.version)
        for report in store.reports(home, form="psur", drug=drug)
        if report.writers and report.period and report.period.end <= period.end
    }
    return home.records.require(Draft, max(written, key=written.__getitem__)) if written else None


def _assessed(home: Home, signal: Signal) -> Assessed | None:
    """Unless it has been redrafted, or the signal reopened, since it was approved."""
    for listed in store.reports(home, form="assessment", signal_id=signal.id)[:1]:
        if listed.state != DraftState.APPROVED:
            return None
        if any(step.old.ended and not step.state.ended and step.at > listed.created_at for step in signal.history):
            return None
        report = home.records.require(Draft, listed.id)
        if texts := [each.written.text for each in store.sections_of(report) if each.conclusion and each.written]:
            return Assessed(report, "\n\n".join(texts))
    return None
