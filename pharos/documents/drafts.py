"""Drafting the documents about a signal or a case: gathering the facts that each template needs."""

from collections.abc import Sequence
from dataclasses import replace

from pharos.common.errors import NotFound
from pharos.common.wording import counted
from pharos.documents.compose import Composer
from pharos.documents.description import Document
from pharos.documents.medicines import Row
from pharos.documents.rates import exposed
from pharos.documents.series import CaseSeries
from pharos.documents.store import NewDraft
from pharos.evidence import literature
from pharos.evidence.products import SearchNames
from pharos.home import Home
from pharos.llm import prose
from pharos.records.draft import FORM_NAMES, CaseForm, Form
from pharos.records.signal import CurrentSignal
from pharos.records.source import Source
from pharos.screen.unresolved import name_caveats

# A summary of fewer cases than this tells of single patients.
_AGGREGATE_CASES = 5


class Drafter:
    """Use one for a batch of documents, so that templates and names are loaded once."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._composer = Composer(home)
        self._names = SearchNames(home)

    def summary(self, signal: CurrentSignal) -> NewDraft:
        return _about(signal, "summary", self._composer.document("summary", signal=signal))

    def assessment(self, series: CaseSeries) -> NewDraft:
        signal, narrative = series.signal, self._composer.text("series", series=series).strip()
        product = self._home.settings.product(signal.drug)
        datasets = [self._home.dataset(each.source) for each in signal.by_source]
        # The reporting rate is for the days that the company's own cases cover, if there are any.
        source = max((each.source for each in datasets), key=lambda each: each.own, default=None)
        evidence = signal.model_dump(include={"drug", "reaction", "tier", "measures", "rise", "reasons"})
        aggregate = len(series.outlines) >= _AGGREGATE_CASES
        document = self._composer.document(
            "assessment",
            series=series,
            source=source,
            narrative=narrative,
            prose=prose.write(self._home, "scribe", evidence, narrative, aggregate=aggregate, subject=signal.id),
            search=literature.for_signal(self._home, signal),
            exposed=source and exposed(product.exposure, source.coverage),
            caveats=[text for dataset in datasets for text in name_caveats(dataset, product)],
            substance=self._names.substances(product),
        )
        document.case_ids = [case_id for case in series.cases for _, case_id in case["patient"]["numbers"]]
        return replace(_about(signal, "assessment", document), quotes_reviewers=True)

    def signal_forms(self, form: CaseForm, series: CaseSeries) -> NewDraft:
        if not series.cases:
            raise NotFound(f"{series.signal.id} has no live case, and so there is no form to draft.")
        document = self._forms(form, series.cases, keyed=True)
        return _about(series.signal, form, document, f" for {counted(len(series.cases), 'case')}")

    def case_form(
        self, form: CaseForm, case: Row, source: Source, drug: str | None, signal_id: str | None = None
    ) -> NewDraft:
        draft = NewDraft(
            form=form,
            subject=f"case {case['case_id']} {drug or ''}",
            title="",
            document=self._forms(form, [case | {"source": source.id}]),
            source=source.id,
            cutoff=source.cutoff,
            data_cut=source.data_cut,
            drug=drug,
            signal_id=signal_id,
            case_id=case["case_id"],
        )
        # A title goes into messages, so it identifies the form by its series and not by its case.
        return replace(draft, title=f"{FORM_NAMES[form]} {draft.series}: one case" + (f" of {drug}" if drug else ""))

    def _forms(self, form: CaseForm, cases: Sequence[Row], keyed: bool = False) -> Document:
        sources = {source.id: source for source in self._home.sources()}
        parts = [
            part.model_copy(update={"key": case["case_id"]}) if keyed else part
            for case in cases
            for part in self._composer.parts(form, case=case, source=sources[case["source"]])
        ]
        paper = "us-letter" if form == "medwatch" else self._home.settings.documents.paper
        return Document(paper=paper, parts=parts, case_ids=[case["case_id"] for case in cases])


def _about(signal: CurrentSignal, form: Form, document: Document, extent: str = "") -> NewDraft:
    """A draft about this signal, with the data cut on which the signal was counted."""
    return NewDraft(
        form=form,
        subject=signal.id,
        title=f"{FORM_NAMES[form]}{extent}: {signal.drug} and {signal.reaction}",
        document=document,
        source=signal.source,
        cutoff=signal.data_to,
        data_cut=signal.data_cut,
        drug=signal.drug,
        signal_id=signal.id,
    )
