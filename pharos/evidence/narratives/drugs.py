"""The drugs that a sentence names."""

import re
from collections.abc import Collection, Iterator

from pharos.evidence.text.phrases import Phrases
from pharos.evidence.text.words import cues
from pharos.records.evidence import Assertion
from pharos.records.narrative import Span

# Stems of international nonproprietary names, which new drugs share with old.
DRUG_FORM = cues(
    r"[a-z]{2,}(?:mab|nib|(?<!ex)(?<!ac)(?<!con)(?<!ter)cept|ciclib|parib|zomib|olol|pril(?:at)?|sartan|dipine|statin"
    r"|gliptin|gliflozin|glutide|glitazone|azole|mycin|micin|cillin|cycline|floxacin|penem|planin|[aio]vir|udine|parin"
    r"|xaban|gatran|grel|platin|taxel|rubicin|tecan|abine|mustine|limus|sporine?|azepam|azolam|apine|peridol|idone"
    r"|oxetine|ipramine|triptyline|triptan|barbital|caine|coxib|profen|fenac|oxicam|dronate|tidine|setron|thiazide"
    r"|semide|lukast|asone|solone|relin|grastim|poetin|fibrate|afil|tretin|okinase|teplase|prost(?:one)?|coumarol|serin"
    r"|[rdlz]amine)",
    r"(?:cef|ceph(?=[a-z]+in))[a-z]{4,}",
    r"(?:cortico)?steroids?|statins?|bisphosphonates?|barbiturates?|opioids?|nsaids?|ssris?|neuroleptics?",
    r"anti(?:biotic|psychotic|depressant|convulsant|coagulant|histamine)s|interferon|insulin",
)
# What reporters type where a drug's name belongs.
NO_NAME = cues(
    r"(?:(?:unk\w*|unspecified|others?|study|suspect|blinded|the|an?|of|and|no|not|all|none|any|some|many|multiple"
    r"|several"
    r"|various|numerous|two|three|four|same|this|that|only|also|again|first|second|third|drugs?|medications?|medicines?"
    r"|meds?|products?|therapy|treatments?|tablets?|pills?|injections?|infusion|doses?|daily|oral|iv|vaccines?|vax"
    r"|shots?"
    r"|pain|fever|patient|pt|blood|reported|device|take|taking|denies|known|needed|prn|history|information|records?"
    r"|care|\d+) ?)+"
)
VACCINE = cues(r"va[cx]\w*|immuni[sz]\w+|shots?|doses?|boosters?|toxoids?|flu|polio|hep\w{0,7} ?[ab]|mmr|d?t[ad]?p|dpt")
_GIVEN_BEFORE = re.compile(
    r"\b(?:given|gave|giving|took|tak(?:es|ing|en)|rec(?:eiv\w+|v'?d?)|administered|prescribed|started(?: on)?|rx\w*"
    r"|(?:placed|put|was|is|home|remains|kept) on|(?:treat\w+|tx\w*|medicated|therapy) (?:with|w/)|tx"
    r"|(?:doses?|course|mg) of"
    r"|medications? included?|iv|im|po|oral|intravenous|mg)[ :]*(?:[\w-]+(?:,| and| &|, and) ){0,3}$",
    re.IGNORECASE,
)
_GIVEN_AFTER = re.compile(
    r" \(?(?:\d[\d.]* ?(?:mg|mcg|units?)\b(?!/d?l)|(?:(?:was |were )?(?:given|administered|prescribed)|was started)\b"
    r"|therapy|tablets?|drip|infusion)|-induced",
    re.IGNORECASE,
)
_MEASURED = cues(r"sodium|potassium|calcium|magnesium|chloride|glucose|urea|albumin|creatinine|oxygen|water|air|iron")
_SUFFIX = re.compile(r"[ -](?:[A-D]|al(?:f|ph)a|beta|gamma)\b(?:-?\d[ab]?\b)?")
_NOT_GIVEN = re.compile(
    r"\b(?:(?:not|never) (?:been )?(?:on|tak\w+|took|receiv\w+|given|us\w+|treated with)|den(?:ied|ies)(?: \w+){0,2}|no"
    r"|without|refused|declined) $",
    re.IGNORECASE,
)
_EARLIER = re.compile(
    r"\b(?:(?:previously|formerly)(?: \w+){0,3} |history of |allerg(?:y|ies|ic)\b[^.;]{0,100})$", re.IGNORECASE
)


def drugs(sentence: str, known: Phrases, certain: Collection[str]) -> Iterator[Span]:
    """The drugs in a sentence. A name that is not `certain` must be spelled exactly, and said to be given."""
    taken: set[int] = set()
    named = [(found.start, found.end, found.names[0]) for found in known.longest(sentence)]
    for start, end, name in [*named, *((*match.span(), "") for match in DRUG_FORM.finditer(sentence))]:
        words = sentence[start:end]
        sure = (name in certain or DRUG_FORM.fullmatch(words)) and not _MEASURED.fullmatch(words)
        if start not in taken and (sure or (words.upper() == name and is_given(sentence, start, end))):
            end = suffix.end() if (suffix := _SUFFIX.match(sentence, end)) else end
            taken.update(range(start, end))
            value, said = name or words.upper(), _said(sentence, start)
            yield Span(kind="drug", start=start, end=end, value=value, assertion=said, in_dictionary=bool(name))


def is_given(sentence: str, start: int, end: int) -> bool:
    return bool(_GIVEN_BEFORE.search(sentence, max(start - 80, 0), start) or _GIVEN_AFTER.match(sentence, end))


def _said(sentence: str, start: int) -> Assertion:
    """Whether the drug was given. Reactions' cues do not apply: "no rash after aspirin" denies only the rash."""
    if _NOT_GIVEN.search(sentence, max(start - 60, 0), start):
        return "negated"
    return "history" if _EARLIER.search(sentence, max(start - 120, 0), start) else "affirmed"
