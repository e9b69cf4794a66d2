"""Each kind of document, from the facts that its template needs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from pharos.common.errors import NotFound
from pharos.common.wording import counted
from pharos.documents.compose import Composer
from pharos.documents.description import Document, Part
from pharos.documents.medicines import Row
from pharos.documents.periodic import entries
from pharos.documents.series import CaseSeries
from pharos.documents.store import Composed
from pharos.documents.tabulation import tabulate, uncovered
from pharos.evidence import literature
from pharos.home import Home
from pharos.llm import prose
from pharos.records.draft import Form
from pharos.records.signal import Signal
from pharos.records.source import Period, Source
from pharos.settings import Product
from pharos.store.dataset import Dataset

CaseForm = Literal["medwatch", "cioms"]

_FORM_NAMES = {"medwatch": "MedWatch 3500A", "cioms": "CIOMS I"}
# A summary of fewer cases than this tells of single patients.
_AGGREGATE_CASES = 5


class Drafter:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._composer = Composer(home.path, home.settings.documents.organisation)

    def summary(self, signal: Signal) -> Composed:
        document = self._document(self._composer.parts("summary", signal=signal))
        return _about(signal, "summary", "Signal summary", document)

    def assessment(self, series: CaseSeries, source: Source) -> Composed:
        signal, narrative = series.signal, self._composer.text("series", series=series).strip()
        evidence = signal.model_dump(include={"drug", "reaction", "tier", "measures", "rise", "reasons"})
        aggregate = len(series.outlines) >= _AGGREGATE_CASES
        written = prose.write(self._home, "scribe", evidence, narrative, aggregate=aggregate, subject=signal.id)
        search = literature.for_signal(self._home, signal)
        parts = self._composer.parts(
            "assessment", series=series, source=source, narrative=narrative, prose=written, search=search
        )
        draft = _about(signal, "assessment", "Signal assessment", self._document(parts, series.cases))
        return replace(draft, quotes_reviewers=bool(signal.history))

    def signal_forms(self, form: CaseForm, series: CaseSeries, source: Source) -> Composed:
        signal = series.signal
        if not series.cases:
            raise NotFound(f"All the cases of {signal.id} have been withdrawn.")
        title = f"{_FORM_NAMES[form]} for {counted(len(series.cases), 'case')}"
        return _about(signal, form, title, self._forms(form, series.cases, source), source)

    def case_form(self, form: CaseForm, case: Row, source: Source, drug: str | None) -> Composed:
        return Composed(
            form=form,
            subject=f"case {case['case_id']} {drug or ''}",
            title=f"{_FORM_NAMES[form]} for one case" + (f" of {drug}" if drug else ""),
            document=self._forms(form, [case], source),
            source=source.id,
            cutoff=source.cutoff,
            data_cut=source.data_cut,
            drug=drug,
        )

    def psur(self, dataset: Dataset, product: Product, drug: str, period: Period) -> Composed:
        source = dataset.source
        signals = list(self._home.records.scan(Signal, ("case_ids", "deliveries"), source=source.id, drug=drug))
        covered = entries(signals, period, source.cutoff or period.end)
        parts = self._composer.parts(
            "psur",
            drug=drug,
            period=period,
            source=source,
            due=period.end + timedelta(days=70 if (period.end - period.start).days < 366 else 90),
            tabulation=tabulate(dataset, dataset.product(product), period),
            uncovered=uncovered(source, period),
            entries=covered,
            screened=bool(signals) or product in self._home.settings.products,
        )
        return Composed(
            form="psur",
            subject=f"{drug} {period.start} {period.end}",
            title=f"PSUR/PBRER: {drug}, {period.start} to {period.end}",
            document=self._document(parts),
            source=source.id,
            cutoff=source.cutoff,
            data_cut=source.data_cut,
            drug=drug,
            quotes_reviewers=any(entry.place in ("ongoing", "closed") for entry in covered),
        )

    def _forms(self, form: CaseForm, cases: Sequence[Row], source: Source) -> Document:
        parts = [part for case in cases for part in self._composer.parts(form, case=case, source=source)]
        document = self._document(parts, cases)
        if form == "medwatch":
            document.paper = "us-letter"
        return document

    def _document(self, parts: list[Part], cases: Sequence[Row] = ()) -> Document:
        paper = self._home.settings.documents.paper
        return Document(paper=paper, parts=parts, case_ids=[case["case_id"] for case in cases])


def _about(signal: Signal, form: Form, title: str, document: Document, cut: Source | None = None) -> Composed:
    """It names the data cut that the signal was weighed on, unless all in it is from another."""
    return Composed(
        form=form,
        subject=signal.id,
        title=f"{title}: {signal.drug} and {signal.reaction}",
        document=document,
        source=signal.source,
        cutoff=(cut or signal).cutoff,
        data_cut=(cut or signal).data_cut,
        drug=signal.drug,
        signal_id=signal.id,
    )
