"""What a sentence of a drug label says of a phrase in it. Case narratives have their own cues, in `narratives`.

The method is ConText's (Harkema et al., 2009): a cue governs the words after it until another word ends its scope.
"""

import re

from pharos.evidence.text.words import cues
from pharos.records.evidence import Assertion

# How many characters a cue can govern. It also keeps the work linear in a text with no full stops.
_REACH = 300


_PEOPLE = r"(?:patients?|subjects?|adults?|child(?:ren)?|(?:wo)?m[ae]n|(?:fe)?males?|boys?|girls?|infants?|those)"
_CLAUSE_END = re.compile(
    r"[;\]]|\b(?:but|however|(?:al)?though|except|whereas|until|apart from|other than|aside from)\b"
    r"|(?:,|\band|\bwho|\bthen|\bs?he)\s+(?:\w+ly\s+|then\s+|later\s+)?(?:developed|experienced|presented|suffered)\b",
    re.IGNORECASE,
)
# These read like a negation and are none.
_NOT_NEGATION = cues(
    r"not (?:only|limited to|necessarily|exclusively|always|possible|known)",
    r"not (?:listed|otherwise|recovered|resolved?|improved?)",
    r"(?:with (?:or|and)|without) without|with or without",
    r"(?:cannot|can ?not|could not|not) be (?:ruled out|excluded)",
    r"no (?:longer|improvement|doubt)",
    r"gram.negative",
)
_NEGATION = cues(
    r"no|not|never|neither|nor|none of|cannot|\w+n['’]t|den(?:y|ies|ied|ying)",
    r"negative for|free (?:of|from)|ruled out|(?:lack|absence) of",
)
_WITHOUT = cues("without", r"no (?:\w+ ){0,3}history")
_HISTORY = cues(
    r"history(?: (?:of|includ\w+|was \w+ for))?|h/o|hx|pmh|pre-?existing|underlying|long-?standing",
    r"known(?! to| as| side| adverse)",
    r"previous(?! to)|prior(?! to)|(?:concurrent|concomitant|current) (?:conditions?|diseases?|illness\w*)",
    r"comorbidit\w+|(?:risk|predisposing) factors?",
)
_INDICATION = cues(
    rf"{_PEOPLE},? (?:\(?[\w=]+\)? ){{0,4}}?(?<!treated )(?<!presented )(?<!presenting )(?<!associated )with",
    rf"{_PEOPLE} (?:who (?:have|has|had)|having|suffering from|affected by|undergoing)",
    r"(?:treatment|therapy|management|prevention|prophylaxis|relief|control) (?:of|for|against)",
    r"(?:indicated|treated|prescribed|used|given|taken|approved) (?:for|in)|to (?:treat|prevent|control|relieve)",
    r"(?:reduces?|reducing|reduction in) the risk of",
    r"(?:trials?|stud(?:y|ies)) (?:of|in|for)",
)
_TREATED_FOR = re.compile(r"(?<!\w)for (?:(?:his|her|an?|the) )?(?:[\w-]+ ){0,2}$", re.IGNORECASE)
_SEEN_FOR = cues(
    r"admitted|hospitali[sz]\w+|admission|evaluat\w+|seen|referred|discontinu\w+|stopped|withdraw\w+",
    r"responsible|potential|account\w*|(?:significant|remarkable|notable|positive) for",
)
_HYPOTHETICAL = cues(r"if|whether|in case of|(?:monitor\w*|watch\w*|screen\w*|test\w*|observe|look) (?:\w+ ){0,3}for")
# A verb of happening ends the description of who the patient is.
_HAPPENING = cues(
    r"develop\w*|experienc\w+|present(?:ed|ing|s)|suffered|complain\w+|occurr\w+|reported|observed|caus\w+|induc\w+",
    r"result\w+ in|le[ad]+(?:ing)? to|admitted|hospitali[sz]ed|showed|revealed|noted|noticed|exhibited|died",
    r"adverse|reactions|were|are|was|is|had|may|can|associated with|complicated by|followed by|in whom",
    r"started|began|took|received",
)
_AFTER: dict[Assertion, re.Pattern[str]] = {
    "negated": re.compile(
        r"[^;:]{0,80}?\b(?:(?:was|were|has|have|had|is|are|did|does|do) (?:not|never) (?:been )?"
        r"(?:observed|reported|seen|noted|found|detected|present|identified|increased|associated|occur\w*|develop\w*)"
        r"|(?:was|were|been) (?:ruled out|excluded|absent|denied|negative))\b|[- ]free\b|: (?:no|none|absent)\b",
        re.IGNORECASE,
    ),
    "history": re.compile(r" (?:in the past|in childhood|since childhood|(?:\w+ ){1,2}years (?:ago|earlier))\b"),
    "indication": re.compile(
        r"(?:\)| \(\w+\))? (?:(?:clinical|controlled|placebo-controlled) )?"
        r"(?:patients?|subjects|trials?|stud(?:y|ies)|population|program|prophylaxis|prevention|treatment|therapy)\b",
        re.IGNORECASE,
    ),
}


def assertion(sentence: str, start: int, end: int) -> Assertion:
    """What the sentence says of the phrase from `start` to `end`."""
    before = _since(_CLAUSE_END, _NOT_NEGATION.sub("", sentence[max(start - _REACH, 0) : start]))
    after = _CLAUSE_END.split(sentence[end : end + _REACH], maxsplit=1)[0]
    if _NEGATION.search(_WITHOUT.sub("", before)):
        return "negated"
    for said, pattern in _AFTER.items():
        if pattern.match(after):
            return said
    if _HYPOTHETICAL.search(before):
        return "hypothetical"
    near: dict[Assertion, re.Pattern[str]] = {"negated": _WITHOUT, "history": _HISTORY, "indication": _INDICATION}
    for said, pattern in near.items():
        if pattern.search(before) and not _HAPPENING.search(_since(pattern, before)):
            return said
    return "indication" if _TREATED_FOR.search(before) and not _SEEN_FOR.search(before[-60:]) else "affirmed"


def _since(pattern: re.Pattern[str], text: str) -> str:
    return text[max((found.end() for found in pattern.finditer(text)), default=0) :]
