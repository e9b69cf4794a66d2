"""What do the cases say? Reading a narrative, and recording where it differs from the coded fields."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pharos.accounts.rights import Principal, Right
from pharos.common.errors import NotFound, UsageError
from pharos.evidence.narratives.affirmed import COLUMNS, VERSION, affirmed_terms
from pharos.evidence.narratives.comparison import Case, compare, finding_id
from pharos.evidence.narratives.dictionary import extractor
from pharos.evidence.narratives.extraction import segments
from pharos.records.narrative import Discrepancy, NarrativeReview, Span, Verdict

if TYPE_CHECKING:
    from pharos.home import Home
    from pharos.store.dataset import Dataset

__all__ = ["COLUMNS", "VERSION", "Reading", "affirmed_terms", "decide", "read", "read_all", "rejected_terms"]

# Ten times what E2B(R3) allows.
MAX_CHARACTERS = 1_000_000
_CASES_AT_ONCE = 1000


@dataclass(frozen=True)
class Reading:
    text: str
    spans: list[Span]
    findings: list[Discrepancy]

    @property
    def segments(self) -> list[tuple[str, Span | None]]:
        """The whole narrative in pieces, each with its span or None, for highlighting."""
        return segments(self.text, self.spans)

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]


def read(home: "Home", dataset: "Dataset", case: Case) -> Reading:
    """Read a whole case, which the caller has the right to see, and record the findings that are new."""
    text = case["narrative"] or ""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"Case {case['case_id']} has a narrative of more than {MAX_CHARACTERS:,} characters.")
    spans = extractor(dataset).spans(text) if text else []
    findings = compare(case, spans, dataset.vocabulary.preferred)
    if findings:
        recorded = {finding.id: finding for finding in _record(home, dataset.source.id, case["case_id"], findings)}
        findings = [recorded[finding.id] for finding in findings]
    return Reading(text, spans, findings)


def read_all(home: "Home", dataset: "Dataset") -> Iterator[tuple[str, list[Discrepancy]]]:
    """The findings of each case that has a narrative."""
    told = dataset.find(replace(dataset.everything, scope="live"), ["case_id", "narrative"]).drop_null()
    for batch in told.to_batches(_CASES_AT_ONCE):
        for case in dataset.cases(batch["case_id"].to_pylist()).to_pylist():
            yield case["case_id"], read(home, dataset, case).findings


def decide(
    home: "Home", who: Principal, source: str, case_id: str, id: str, verdict: Verdict, reason: str = ""
) -> Discrepancy:
    """Accept what the narrative says, or reject it. This overrides a rule or an earlier decision."""
    who.require(Right.DECIDE)

    def change(review: NarrativeReview) -> None:
        finding = _finding(review, id)
        if finding.type == "conflict" and not reason.strip():
            raise UsageError("Give a reason for settling a conflict.")
        # The reason and the value stay out of the log, since either may quote the case.
        about = {"finding": finding.id, "field": finding.span.kind}
        event = home.audit.event(who.name, f"narrative {verdict}", review.id, old=finding.state, new={**about})
        review.pending_audit.append(event)
        finding.state, finding.decided_by, finding.decided_at = verdict, who.name, home.clock()
        finding.reason = reason.strip() or None

    review = home.records.update(NarrativeReview, _review_id(source, case_id), change)
    home.audit.settle([review])
    return _finding(review, id)


def rejected_terms(home: "Home", source: str) -> set[tuple[str, str]]:
    """Each case id and preferred term that a reviewer has rejected, unless a follow-up has changed the text since."""
    reviews = {each.case_id: each for each in home.records.scan(NarrativeReview, rejects_reactions=True, source=source)}
    if not reviews:
        return set()
    return {
        (case["case_id"], home.vocabulary.preferred(finding.span.value))
        for case in home.dataset(source).cases(list(reviews), ["case_id", "narrative", "tests"]).to_pylist()
        for finding in reviews[case["case_id"]].reactions("rejected")
        if finding.id == finding_id(case, finding)
    }


def _review_id(source: str, case_id: str) -> str:
    return f"{source}/{case_id}"


def _finding(review: NarrativeReview, id: str) -> Discrepancy:
    for finding in review.findings:
        if finding.id == id:
            return finding
    raise NotFound(f"Case {review.case_id} has no finding {id}.")


def _record(home: "Home", source: str, case_id: str, findings: list[Discrepancy]) -> list[Discrepancy]:
    """Keep these findings, and every earlier one that a person decided."""
    review_id, wanted = _review_id(source, case_id), {finding.id for finding in findings}

    def change(review: NarrativeReview) -> None:
        review.findings = [each for each in review.findings if each.id in wanted or each.decided_by]
        kept = {each.id for each in review.findings}
        review.findings += [each for each in findings if each.id not in kept]

    stored = home.records.get(NarrativeReview, review_id)
    if stored and wanted <= {finding.id for finding in stored.findings}:
        return stored.findings
    first = NarrativeReview(id=review_id, source=source, case_id=case_id, findings=findings)
    if not stored and not home.records.save_all([first]):
        return findings
    return home.records.update(NarrativeReview, review_id, change).findings
