"""Where a narrative adds to a case's coded fields, and where it contradicts them."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, Literal

from pharos.evidence.text.phrases import bag, wordings
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SUSPECT_ROLES
from pharos.records.narrative import Discrepancy, Span

Case = Mapping[str, Any]

_SUGGESTED = "What only the narrative says is a suggestion until a reviewer accepts it."
_CAUSALITY = "It bears on causality or seriousness, so a person decides."
_DOSE = "The coded dose stands: doses change during treatment, and a narrative may give any of them."
_DATES = "The coded dates stand: they are exact, and a narrative rounds."
_MENDING = "The coded outcome stands: both say that the patient got better."
_NOT_AN_EVENT = "The narrative names this coded reaction only as {}, so a person decides."
_AS = {"negated": "absent", "history": "past history", "indication": "what was being treated"}


def compare(case: Case, spans: Sequence[Span], preferred: Callable[[str], str]) -> list[Discrepancy]:
    stated = [span for span in spans if span.assertion == "affirmed"]
    suspects = [drug for drug in case["drugs"] if drug["role"] in SUSPECT_ROLES]
    findings = [
        *_reactions(case, [span for span in spans if span.kind == "reaction"], preferred),
        *_drugs(case, [span for span in stated if span.kind == "drug"]),
        *_dose(case, [span for span in stated if span.kind == "dose"]),
        *_onset(case, suspects, [span for span in stated if span.kind == "onset"]),
        *_challenge("dechallenge", suspects, stated),
        *_challenge("rechallenge", suspects, stated),
        *_outcome(case, [span for span in stated if span.kind == "outcome"]),
    ]
    for finding in findings:
        finding.id = finding_id(case, finding)
    return list({finding.id: finding for finding in reversed(findings)}.values())[::-1]


def finding_id(case: Case, finding: Discrepancy) -> str:
    """It depends on the text, so that a follow-up that rewrites the text opens the finding again."""
    about = (case["narrative"], finding.span.kind, finding.span.value, finding.coded)
    return hashlib.sha256(repr(about).encode()).hexdigest()[:10]


def _suggestion(span: Span) -> Discrepancy:
    return Discrepancy(id="", type="suggestion", span=span, rule=_SUGGESTED)


def _conflict(span: Span, coded: str, rule: str, state: Literal["open", "settled"] = "open") -> Discrepancy:
    return Discrepancy(id="", type="conflict", span=span, coded=coded, rule=rule, state=state)


def _reactions(case: Case, spans: Sequence[Span], preferred: Callable[[str], str]) -> Iterator[Discrepancy]:
    coded = {preferred(term) for term in case["terms"]}
    treated = {bag(indication["term"] or "") for indication in case["indications"]}
    unmatched = list(spans)
    for term in sorted(coded):
        forms = [set(bag(wording)) for wording in wordings(term)]
        mentions = [
            span
            for span in spans
            if span.value == term or any(form <= set(bag(case["narrative"][span.start : span.end])) for form in forms)
        ]
        if mentions and all(span.assertion in _AS for span in mentions):
            yield _conflict(mentions[0], term, _NOT_AN_EVENT.format(_AS[mentions[0].assertion]))
        # "Pancreatitis" later in the text is the coded "Pancreatitis acute" again.
        unmatched = [s for s in unmatched if s not in mentions and not set(bag(s.value)) <= forms[0]]
    yield from (_suggestion(s) for s in unmatched if s.assertion == "affirmed" and bag(s.value) not in treated)


def _drugs(case: Case, spans: Sequence[Span]) -> Iterator[Discrepancy]:
    names = [f"{drug['name'] or ''} {drug['ingredients'] or ''}" for drug in case["drugs"]]
    coded = [set(bag(name.replace(INGREDIENT_SEPARATOR, " "))) for name in names]
    yield from (_suggestion(span) for span in spans if not any(set(bag(span.value)) <= words for words in coded))


def _dose(case: Case, spans: Sequence[Span]) -> Iterator[Discrepancy]:
    coded = []
    for drug in case["drugs"]:
        with suppress(TypeError, ValueError):
            coded.append(f"{float(drug['dose_amount']):.10g} {(drug['dose_unit'] or '').upper()}")
    if spans and coded and not {_in_milligrams(span.value) for span in spans} & set(map(_in_milligrams, coded)):
        yield _conflict(spans[0], ", ".join(coded), _DOSE, "settled")
    elif spans and not coded and not any(drug["dose_text"] for drug in case["drugs"]):
        yield _suggestion(spans[0])


def _in_milligrams(dose: str) -> str:
    amount, _, unit = dose.partition(" ")
    factor = {"G": 1000, "MG": 1, "UG": 0.001}.get(unit)
    return f"{float(amount) * factor:.6g}" if factor else dose


def _onset(case: Case, suspects: Sequence[Case], spans: Sequence[Span]) -> Iterator[Discrepancy]:
    coded = []
    for therapy in case["therapies"]:
        if any(therapy["drug_seq"] == drug["seq"] for drug in suspects):
            with suppress(TypeError, ValueError):
                coded.append((date.fromisoformat(case["event_date"]) - date.fromisoformat(therapy["start"])).days)
    told = [int(span.value.split()[0]) for span in spans]
    if spans and not coded:
        yield _suggestion(spans[0])
    elif spans and not any(abs(days - said) <= max(2, said / 3) for days in coded for said in told):
        yield _conflict(spans[0], f"{coded[0]} days", _DATES, "settled")


def _challenge(kind: str, suspects: Sequence[Case], stated: Sequence[Span]) -> Iterator[Discrepancy]:
    spans = [span for span in stated if span.kind == kind]
    coded = {drug[kind] for drug in suspects} & {"Y", "N"}
    if spans and not coded:
        yield _suggestion(spans[-1])
    elif spans and not coded & {span.value for span in spans}:
        yield _conflict(spans[-1], min(coded), _CAUSALITY)


def _outcome(case: Case, spans: Sequence[Span]) -> Iterator[Discrepancy]:
    coded = {reaction["outcome"] for reaction in case["reactions"]} - {None, "unknown"}
    if "DE" in case["outcomes"] or case["death_date"]:
        coded.add("fatal")
    spans = [span for span in spans if span.value != "unknown"]
    if not spans:
        return
    # A narrative tells things in order, and a death outranks whatever came before it.
    last = next((span for span in spans if span.value == "fatal"), spans[-1])
    if last.value in coded and (last.value == "fatal" or "fatal" not in coded):
        return
    if not coded and last.value != "fatal":
        yield _suggestion(last)
    elif {last.value, *coded} <= {"recovered", "recovering"}:
        yield _conflict(last, ", ".join(sorted(coded)), _MENDING, "settled")
    else:
        yield _conflict(last, ", ".join(sorted(coded)) or "no death", _CAUSALITY)
