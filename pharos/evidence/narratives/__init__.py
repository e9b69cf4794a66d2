"""Reading a case's narrative, recording where it differs from the coded fields, and deciding each difference."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow.compute as pc

from pharos.accounts.rights import Principal, Right
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.iterables import chunks
from pharos.evidence.narratives.comparison import compare, finding_id
from pharos.evidence.narratives.extraction import extractor, segments
from pharos.evidence.narratives.reactions import (
    COLUMNS,
    MAX_CHARACTERS,
    VERSION,
    StoredCase,
    affirmed_terms,
    is_too_long,
)
from pharos.home import Home
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SUSPECT_ROLES
from pharos.records.narrative import Discrepancy, FindingVerdict, NarrativeReview, Span
from pharos.store.dataset import Dataset

__all__ = [
    "COLUMNS",
    "VERSION",
    "NarrativeReading",
    "affirmed_terms",
    "decide",
    "is_too_long",
    "read",
    "read_all",
    "rejected_terms",
]

_CASES_AT_ONCE = 1000


@dataclass(frozen=True)
class NarrativeReading:
    text: str
    spans: list[Span]
    findings: list[Discrepancy]
    # The case's test results, and the reactions that they name.
    tests: str
    test_spans: list[Span]
    # Why the text was not read, if it was not.
    skipped: str | None = None

    @property
    def segments(self) -> list[tuple[str, Span | None]]:
        """The whole narrative in pieces, each with its span or None, for highlighting."""
        return segments(self.text, self.spans)

    @property
    def test_segments(self) -> list[tuple[str, Span | None]]:
        return segments(self.tests, self.test_spans)

    def quote(self, span: Span) -> str:
        return (self.text if span.field == "narrative" else self.tests)[span.start : span.end]


def read(home: Home, dataset: Dataset, case: StoredCase) -> NarrativeReading:
    """Read a whole case, which the caller has the right to see, and record the findings that are new."""
    text, tests = case["narrative"] or "", case["tests"] or ""
    if is_too_long(case):
        why = f"Case {case['case_id']} was not read: its text has more than {MAX_CHARACTERS:,} characters."
        return NarrativeReading(text, [], [], tests, [], why)
    if not (text or tests):
        return NarrativeReading(text, [], [], tests, [])
    known = extractor(dataset)
    spans = known.spans(text, _suspect_names(case))
    test_spans = [span.model_copy(update={"field": "tests"}) for span in known.spans(tests) if span.kind == "reaction"]
    findings = compare(case, [*spans, *test_spans], known.terms, dataset.vocabulary)
    if findings:
        recorded = {finding.id: finding for finding in _record(home, dataset.source.id, case["case_id"], findings)}
        findings = [recorded[finding.id] for finding in findings]
    return NarrativeReading(text, spans, findings, tests, test_spans)


def read_all(home: Home, dataset: Dataset) -> Iterator[tuple[str, NarrativeReading]]:
    """Read each live case that has a narrative or test results. Yields its id and its reading."""
    texts = dataset.find(replace(dataset.everything, scope="live"), ["case_id", "narrative", "tests"])
    with_text = texts["case_id"].filter(pc.or_(texts["narrative"].is_valid(), texts["tests"].is_valid())).to_pylist()
    for ids in chunks(with_text, _CASES_AT_ONCE):
        for case in dataset.cases(ids).to_pylist():
            yield case["case_id"], read(home, dataset, case)


def decide(
    home: Home,
    who: Principal,
    source: str,
    case_id: str,
    id: str,
    verdict: FindingVerdict,
    reason: str = "",
    *,
    seen: str | None = None,
) -> Discrepancy:
    """Accept what the narrative says, or reject it. This overrides a rule or an earlier decision.

    `seen` is the state in which the person saw the finding.
    """
    who.require(Right.DECIDE)

    def change(review: NarrativeReview) -> None:
        chosen = _finding(review, id)
        if seen and seen != chosen.state:
            raise Conflict(f"{chosen.decided_by} has {chosen.state} this since you opened the page. Nothing was saved.")
        if chosen.type == "conflict" and not reason.strip():
            raise UsageError("Give a reason for settling a conflict.")
        for finding in [chosen, *(_from_same_words(review, chosen) if verdict == "rejected" else ())]:
            # The reason and the value stay out of the log, since either may quote the case.
            about = {"finding": finding.id, "field": finding.span.kind}
            event = home.audit.event(who.name, f"narrative {verdict}", review.id, old=finding.state, new={**about})
            review.pending_audit.append(event)
            finding.state, finding.decided_by, finding.decided_at = verdict, who.name, home.clock()
            finding.reason = reason.strip() or None

    review = home.records.update(NarrativeReview, _review_id(source, case_id), change)
    home.audit.settle([review])
    return _finding(review, id)


def rejected_terms(home: Home, source: str) -> set[tuple[str, str]]:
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


def _suspect_names(case: StoredCase) -> list[str]:
    suspects = [drug for drug in case["drugs"] if drug["role"] in SUSPECT_ROLES]
    names = [name for drug in suspects for name in (drug["name"], drug["ingredients"]) if name]
    # VAERS puts the brand in brackets, as in "ROTAVIRUS (ROTASHIELD)".
    return [part for name in names for part in re.split(rf"[(){re.escape(INGREDIENT_SEPARATOR)}]", name)]


def _from_same_words(review: NarrativeReview, chosen: Discrepancy) -> list[Discrepancy]:
    """The other open suggestions from the same words: "acute renal failure" suggests three terms."""
    words = chosen.span
    if (chosen.type, words.kind) != ("suggestion", "reaction"):
        return []
    return [
        each
        for each in review.reactions("open")
        if each is not chosen and each.span.field == words.field
        if each.span.start < words.end and words.start < each.span.end
    ]


def _review_id(source: str, case_id: str) -> str:
    return f"{source}/{case_id}"


def _finding(review: NarrativeReview, id: str) -> Discrepancy:
    for finding in review.findings:
        if finding.id == id:
            return finding
    raise NotFound(f"Case {review.case_id} has no finding {id}.")


def _record(home: Home, source: str, case_id: str, findings: list[Discrepancy]) -> list[Discrepancy]:
    """Store these findings, keep the earlier ones that a person decided, and return all that are stored."""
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
