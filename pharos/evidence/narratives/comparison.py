"""Where a narrative adds to a case's coded fields, and where it contradicts them."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Literal

from pharos.evidence.narratives.reactions import StoredCase, added_reactions, coded_terms, is_coded
from pharos.evidence.text.phrases import Phrases, bag
from pharos.evidence.text.words import cues
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SUSPECT_ROLES
from pharos.records.narrative import Discrepancy, Span
from pharos.vocabulary.reactions import Vocabulary

_SUGGESTED = "What only the narrative says is a suggestion until a reviewer accepts it."
_CAUSALITY = "It bears on causality or seriousness, so a person decides."
_DOSE = "The coded dose stands: doses change during treatment, and a narrative may give any of them."
_DATES = "The coded dates stand: they are exact, and a narrative rounds."
_RELAPSE = cues(
    r"devel\w*|exp(?:erienc\w+)?|re-?occur\w+|recur\w*|relaps\w+|again|still|continu\w+|persist\w*|remain\w*"
)
_RESULT = re.compile(r" (?:(?:IN|DE)CREASED|ABNORMAL|POSITIVE)$")


def compare(case: StoredCase, spans: Sequence[Span], terms: Phrases, vocabulary: Vocabulary) -> list[Discrepancy]:
    """The differences between a case's text and its codes. `spans` were found in its text by the dictionary `terms`."""
    reactions = [span for span in spans if span.kind == "reaction"]
    stated = [span for span in spans if span.assertion == "affirmed" and span.field == "narrative"]
    suspects = [drug for drug in case["drugs"] if drug["role"] in SUSPECT_ROLES]
    findings = [
        *_added_reactions(case, reactions, terms, vocabulary),
        *_drugs(case, [span for span in stated if span.kind == "drug"]),
        *_dose(suspects, [span for span in stated if span.kind == "dose"]),
        *_onset(case, suspects, [span for span in stated if span.kind == "onset"]),
        *_challenge("dechallenge", suspects, stated),
        *_challenge("rechallenge", suspects, stated),
        *_outcome(case, [span for span in stated if span.kind == "outcome"]),
    ]
    first: dict[tuple[str, str, str | None], Discrepancy] = {}
    for finding in findings:
        first.setdefault((finding.span.kind, finding.span.value, finding.coded), finding)
    return [finding.model_copy(update={"id": finding_id(case, finding)}) for finding in first.values()]


def finding_id(case: StoredCase, finding: Discrepancy) -> str:
    """An id that depends on the text, so that a follow-up that rewrites the text opens the finding again."""
    about = (case[finding.span.field], finding.span.kind, finding.span.value, finding.coded)
    return hashlib.sha256(repr(about).encode()).hexdigest()[:10]


def _suggestion(span: Span) -> Discrepancy:
    return Discrepancy(id="", type="suggestion", span=span, rule=_SUGGESTED)


def _conflict(span: Span, coded: str, rule: str, state: Literal["open", "settled"] = "open") -> Discrepancy:
    return Discrepancy(id="", type="conflict", span=span, coded=coded, rule=rule, state=state)


def _added_reactions(
    case: StoredCase, spans: Sequence[Span], terms: Phrases, vocabulary: Vocabulary
) -> Iterator[Discrepancy]:
    for term, span in added_reactions(case, terms, vocabulary).items():
        # The bare name of a test or a procedure is no reaction.
        if vocabulary.is_condition(term) or vocabulary.is_non_medical(term) or _RESULT.search(term):
            yield _suggestion(span)
    coded = coded_terms(case, vocabulary)
    for span in spans:
        if not span.in_dictionary and span.assertion == "affirmed" and not is_coded(span.value, coded):
            yield _suggestion(span)


def _drugs(case: StoredCase, spans: Sequence[Span]) -> Iterator[Discrepancy]:
    names = [f"{drug['name'] or ''} {drug['ingredients'] or ''}" for drug in case["drugs"]]
    coded = [set(bag(name.replace(INGREDIENT_SEPARATOR, " "))) for name in names]
    yield from (_suggestion(span) for span in spans if not any(set(bag(span.value)) <= words for words in coded))


def _dose(suspects: Sequence[StoredCase], spans: Sequence[Span]) -> Iterator[Discrepancy]:
    coded = []
    for drug in suspects:
        with suppress(TypeError, ValueError):
            coded.append(f"{float(drug['dose_amount']):.10g} {(drug['dose_unit'] or '').upper()}")
    if spans and coded and not {_in_milligrams(span.value) for span in spans} & set(map(_in_milligrams, coded)):
        yield _conflict(spans[0], ", ".join(coded), _DOSE, "settled")
    elif spans and not coded and not any(drug["dose_text"] for drug in suspects):
        yield _suggestion(spans[0])


def _in_milligrams(dose: str) -> str:
    amount, _, unit = dose.partition(" ")
    factor = {"G": 1000, "MG": 1, "UG": 0.001}.get(unit)
    return f"{float(amount) * factor:.6g}" if factor else dose


def _onset(case: StoredCase, suspects: Sequence[StoredCase], spans: Sequence[Span]) -> Iterator[Discrepancy]:
    coded = []
    for therapy in case["therapies"]:
        if any(therapy["drug_seq"] == drug["seq"] for drug in suspects):
            with suppress(TypeError, ValueError):
                coded.append((date.fromisoformat(case["event_date"]) - date.fromisoformat(therapy["start"])).days)
    told = [int(span.value.split()[0]) for span in spans]
    if spans and not coded:
        yield _suggestion(spans[0])
    elif spans and not any(abs(days - said) <= max(3, said / 2) for days in coded for said in told):
        yield _conflict(spans[0], f"{coded[0]} days", _DATES, "settled")


def _challenge(kind: str, suspects: Sequence[StoredCase], stated: Sequence[Span]) -> Iterator[Discrepancy]:
    spans = [span for span in stated if span.kind == kind]
    coded = {drug[kind] for drug in suspects} & {"Y", "N"}
    if spans and not coded:
        yield _suggestion(spans[-1])
    elif spans and not coded & {span.value for span in spans}:
        yield _conflict(spans[-1], min(coded), _CAUSALITY)


def _outcome(case: StoredCase, spans: Sequence[Span]) -> Iterator[Discrepancy]:
    """Dispute coded outcomes only for a missing death, since "recovered" in a narrative is often of one symptom."""
    coded = {reaction["outcome"] for reaction in case["reactions"]} - {None, "unknown"}
    if not spans or "fatal" in coded or "DE" in case["outcomes"] or case["death_date"]:
        return
    if death := next((span for span in spans if span.value == "fatal"), None):
        yield _conflict(death, ", ".join(sorted(coded)) or "no death", _CAUSALITY)
    elif not coded and not (spans[-1].value == "recovered" and _RELAPSE.search(case["narrative"], spans[-1].end)):
        yield _suggestion(spans[-1])
