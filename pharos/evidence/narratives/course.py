"""Dose, onset, dechallenge, rechallenge and outcome in a sentence."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pharos.evidence.text.words import cues
from pharos.records.narrative import Span, SpanKind

_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DAYS = {"min": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "mo": 30, "y": 365}

_DOSE = re.compile(
    r"(?<![\w.,/])(?P<amount>\d{1,3}(?:,\d{3})+|\d{1,7}(?:[.,]\d{1,3})?) ?"
    r"(?P<unit>mg|mcg|[µμu]g|g|iu|units?|ml|(?:milli|micro)?grams?)\b(?!/(?:d?l|ml|mmol|min)\b)"
    r"(?P<per>/(?:kg|m2|m²|m\(2\)))?(?:/(?:day|d|week|h)\b)?"
    r"(?: (?:(?:once|twice|(?:three|four) times) )?(?:daily|weekly|monthly|(?:a|per) (?:day|week)|bid|tid|qid|qd"
    r"|every (?:\w+ )?(?:hour|day|week|month)s?)\b)?",
    re.IGNORECASE,
)
_UNITS = {"milligram": "MG", "microgram": "UG", "mcg": "UG", "µg": "UG", "μg": "UG", "gram": "G", "unit": "IU"}
# What may stand between a drug's name and its dose, in either order.
_NAME_TO_DOSE = re.compile(r"(?: vaccine| tablets?)?[ ,(]+(?:(?:at|in|a|dose|dosage|of|oral\w*|iv|im) )*|", re.I)
_DOSE_TO_NAME = re.compile(r" (?:(?:dose|of|oral|iv|im|intravenous) )*", re.IGNORECASE)

_ONSET = re.compile(
    rf"\b(?<![\d/.-])(?<!to )(?<!or )(?<!- )(?P<amount>\d{{1,2}}(?:\.\d)?|{'|'.join(_NUMBER_WORDS)}|an?)[ -]?"
    r"(?P<unit>min|h|d|w|mo|y)(?:ute|ou?r|r|ay|ee?k|k|nth|ear)?s?,? (?:after|following|into|post|p/)"
    r"(?=[ -]?(?:(?:the|his|her|my|an?|1st|first) ){0,2}"
    r"(?:va[cx]|immuni|shot|dose|injection|infusion|start|initiat|begin|commenc|receiv|therapy|treatment))",
    re.IGNORECASE,
)
_HAPPENED = cues(r"devel(?:op\w*)?|exp(?:erienc\w+)?|onset|noted|noticed|became|c/o|complain\w+|occurred")
_BEGAN = cues(_HAPPENED.pattern, "began|started|had")
_CLAUSE_END = re.compile(r";|[.!] ")
# A length or a limit of time, or the time of a death.
_NO_ONSET = re.compile(
    r"\b(?:(?:x|for|by|than|within|w/in|until)(?: about)? ?$|death|died|expired|returned|seen)", re.IGNORECASE
)

_STOPPED = cues(
    r"discontinu\w+|withdraw(?:al|n|ing)|stopp\w+|cessation|ceas(?:ed|ing)|interrupt\w+|withheld|suspended",
    r"dose (?:was )?(?:reduc\w+|lowered)",
)
_RESTARTED = cues(r"re-?(?:start|introduc|sum|administ|expos|initiat|institut|challeng)\w+|(?:given|taken|took) again")
_BETTER = cues(
    r"resol(?:v\w+|ution)|recover\w*|improv\w+|abat\w+|subsid\w+|disappear\w*|normali[sz]\w+|cleared|regress\w+"
    r"|returned to (?:normal|baseline)"
)
_NO_BETTER = cues(r"persist(?:ed|s)|worsened|progressed|unchanged")
_AGAIN = cues(r"recur\w*|reappear\w*|relapse\w*|returned(?! to)|came back|again developed|developed again")
_TOLERATED = cues(r"tolerated|uneventful\w*|without (?:incident|problems?|symptoms)")
_STATED = re.compile(
    r"\b(?:(?P<before>pos(?:itive)?|neg(?:ative)?) (?P<first>de|re)-?challenge"
    r"|(?P<second>de|re)-?challenge(?: was| is|:)? (?P<after>positive|negative))\b",
    re.IGNORECASE,
)
_THE_DRUG = cues(
    r"the (?:suspect\w* |offending |study )?(?:drug|medication|medicine|product|agent)|drug(?= \w+(?:al|ion))"
)
_NAME_TO_ACT = re.compile(r" (?:(?:therapy|treatment|was|were|had|been|then|\w+ly) )*", re.IGNORECASE)
_ACT_TO_NAME = re.compile(r" (?:(?:of|with|to|the|taking|using|therapy|treatment) )*", re.IGNORECASE)
_UNDONE = re.compile(r"\b(?:before|prior to|to be|will be|should be|consider\w*) $", re.IGNORECASE)
_DENIED = re.compile(
    r"(?:\b(?:no|not|never|without|failed to)|n['’]t) (?:(?!after|on |upon|with |despite|when|until)\w+ ){0,2}$",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:if|whether|unless|(?:fear|risk) of|almost|nearly|could|would|might|thought|imagined)\b[^,;]*$", re.I
)

# "The fever resolved" is not the outcome of the case, so the subject must be the patient or all the events.
_PATIENT = r"(?:pt|patient|subject|child|infant|baby|resident|vaccinee|client|man|woman|boy|girl|(?:fe)?male|s?he)"
_EVENTS = r"(?:(?:all |the )(?:adverse )?events?|(?:all (?:\w+ )?|the |his |her |(?<![\w ]))(?:symptoms|sxs?))"
_HAS = r"(?: (?:has|had|have|is|was|are|were|since|now|then|later|\w+ly))*"
_DIED = r"(?:died|passed away|succumbed|pronounced dead|expired(?! va| lot| dose| prod| med))"
_NOT_PART = r"(?! (?:from|except|but|consciousness|some|enough|by \d+%)\b)"
_OUTCOMES = (
    (
        "fatal",
        cues(rf"(?:(?:{_PATIENT}|^|(?<=[;&])|and|then){_HAS} ?{_DIED})(?! (?:down|\w+ times|twice))", "fatal outcome"),
    ),
    ("not recovered", cues(rf"(?:{_PATIENT}|{_EVENTS}){_HAS} (?:not|never) (?:yet )?(?:recovered|resolved)")),
    ("recovered with sequelae", cues(r"(?:recover|resolv)\w+ with (?:\w+ )?sequelae?")),
    ("recovering", cues(rf"(?:{_PATIENT}|{_EVENTS}){_HAS} (?:recovering|resolving)")),
    ("recovered", cues(rf"(?:{_PATIENT}|{_EVENTS}){_HAS}(?<!partially) (?:recovered|resolved)(?! with ){_NOT_PART}")),
)
_SOMEONE_ELSE = re.compile(
    r"\b(?<!my )(?:mother|father|brother|sister|sibling|twin|husband|wife|aunt|uncle|cousin|friend|grand\w+|family"
    r"|fetus|neighbou?r|someone|others?|another|people|patients|children|cells?|dog|cat|animal)\b(?: child| baby)?"
    r"(?:(?!\b(?:pt|patient|s?he|child|baby|that)\b)[^;]){0,40}$",
    re.IGNORECASE,
)
_UNBORN_OR_LOT = re.compile(r"\b(?:pregnan\w+|lot|vials?|for sale)\b[^;]{0,30}$", re.IGNORECASE)


class Sentence(NamedTuple):
    text: str
    # Where it names a suspect drug.
    suspects: Sequence[tuple[int, int]]


def course(sentence: Sentence, previous: Sentence) -> Iterator[Span]:
    """The doses, challenges and outcomes in a sentence. A challenge may begin in the `previous` one."""
    yield from _doses(sentence)
    yield from _challenges(sentence, previous)
    yield from _outcomes(sentence.text)


def _span(kind: SpanKind, match: re.Match[str], value: str) -> Span:
    return Span(kind=kind, start=match.start(), end=match.end(), value=value)


def _is_beside(
    match: re.Match[str], names: Sequence[tuple[int, int]], before: re.Pattern[str], after: re.Pattern[str]
) -> bool:
    """Whether a name stands next to the match, with only text that fits `before` or `after` between them."""
    text = match.string
    return any(
        before.fullmatch(text, end, match.start())
        if end <= match.start()
        else after.fullmatch(text, match.end(), start)
        for start, end in names
    )


def _doses(sentence: Sentence) -> Iterator[Span]:
    """The doses next to a suspect drug's name. Most other doses in a narrative are those of the treatment."""
    for dose in _DOSE.finditer(sentence.text) if sentence.suspects else ():
        if _is_beside(dose, sentence.suspects, _NAME_TO_DOSE, _DOSE_TO_NAME):
            amount = float(re.sub(r"(?<!^0),(?=\d{3})", "", dose["amount"]).replace(",", "."))
            unit = _UNITS.get(dose["unit"].lower().removesuffix("s"), dose["unit"].upper())
            yield _span("dose", dose, f"{amount:.10g} {unit}{(dose['per'] or '').upper()}")


def onset(text: str, first_reaction: int) -> Iterator[Span]:
    """The time from the dose to the first event. Times that come later in the text belong to other events."""
    if not (timed := _ONSET.search(text)):
        return
    if _CLAUSE_END.search(text, first_reaction, timed.start()):
        return
    *earlier, before = _CLAUSE_END.split(text[: timed.start()])
    after = _CLAUSE_END.split(text[timed.end() : timed.end() + 200])[0]
    if _BEGAN.search(before + after) and not (
        _HAPPENED.search(" ".join(earlier)) or _NO_ONSET.search(before) or " still " in after
    ):
        word = timed["amount"].lower()
        number = float(word) if word[0].isdigit() else _NUMBER_WORDS.index(word) + 1 if word[0] != "a" else 1
        yield _span("onset", timed, f"{round(number * _DAYS[timed['unit'].lower()])} days")


def _challenges(sentence: Sentence, previous: Sentence) -> Iterator[Span]:
    stated = list(_STATED.finditer(sentence.text))
    for match in stated:
        kind: SpanKind = "dechallenge" if (match["first"] or match["second"]).lower() == "de" else "rechallenge"
        yield _span(kind, match, "Y" if (match["before"] or match["after"]).lower().startswith("pos") else "N")
    if not stated:
        yield from _response("dechallenge", sentence, previous, _STOPPED, _BETTER, _NO_BETTER)
        yield from _response("rechallenge", sentence, previous, _RESTARTED, _AGAIN, _TOLERATED)


def _response(
    kind: SpanKind,
    sentence: Sentence,
    previous: Sentence,
    act: re.Pattern[str],
    yes: re.Pattern[str],
    no: re.Pattern[str],
) -> Iterator[Span]:
    """What followed when the suspect drug was stopped, or given again."""
    here = _done(act, sentence)
    if not (here or _done(act, previous)):
        return
    if (result := yes.search(sentence.text) or no.search(sentence.text)) and not _follows(_UNREAL, result):
        start, end = min(result.start(), (here or result).start()), max(result.end(), (here or result).end())
        yield Span(
            kind=kind, start=start, end=end, value="Y" if (result.re is yes) != _follows(_DENIED, result) else "N"
        )


def _done(act: re.Pattern[str], sentence: Sentence) -> re.Match[str] | None:
    """The words that say that a suspect drug was really stopped or restarted, according to `act`."""
    for match in act.finditer(sentence.text):
        names = [*sentence.suspects, *(each.span() for each in _THE_DRUG.finditer(sentence.text))]
        of_drug = "challeng" in match[0].lower() or _is_beside(match, names, _NAME_TO_ACT, _ACT_TO_NAME)
        if of_drug and not any(_follows(words, match) for words in (_UNDONE, _DENIED, _UNREAL)):
            return match
    return None


def _follows(words: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(words.search(match.string, max(match.start() - 60, 0), match.start()))


def _outcomes(sentence: str) -> Iterator[Span]:
    for value, pattern in _OUTCOMES:
        for match in pattern.finditer(sentence):
            if not any(_follows(words, match) for words in (_UNREAL, _DENIED, _SOMEONE_ELSE, _UNBORN_OR_LOT)):
                yield _span("outcome", match, value)
