"""Patterns for identifiers with a fixed format, or that follow a word such as "Dr" or "MRN"."""

from functools import cache

import regex

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|march|april|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?"
    "|december"
)
# These are also a verb, or short for "decreased" and "medication administration record".
_MONTH = rf"(?:{_MONTHS}|apr|mar|may|dec)\.?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_NO_UNIT = r"(?! ?(?:%|/|x ?10|(?:[mµμunpk]?(?:g|l|mol|eq|iu|u)|mcg|mmhg|units?|cells|copies|tablets?)\b))"
_MEASURE = (
    r"[ -]?(?:(?:h(?:ou)?r|min(?:ute)?|day|w(?:ee)?k|mo(?:nth)?|y(?:ea)?r|tab(?:let)?|tsp|teaspoon|dose|bottle"
    r"|inch)s?\b"
    r"|(?:cc|cm|mm|inches|of (?:the|an?|his|her)|dollar|size|way|strength|murmur|systolic)\b|\")"
)
_SAME_CLAUSE = r"\b(?:(?!\b(?:on|since|until)\b)[^.;]){0,25}"
# These look like a month and a day.
_NO_DATES = (
    rf"[1-5]/[2-68]{_MEASURE}",  # 1/2 hour
    r"(?<=\b\d{1,2}[ -])(?:1/[234]|3/4)\b(?!/)",  # 2 1/2
    r"(?:10|\d)/10 (?:\w+ ){0,2}(?:pain|headache|severity|intensity)\b",  # 7/10 chest pain
    rf"(?<=\b(?:pain|headache|rate[ds]|scale|severity|level){_SAME_CLAUSE})(?:10|\d)/10\b",  # pain was 7/10
    rf"(?<=\b(?:strength|grips?|power|motor|grade|murmur){_SAME_CLAUSE})[0-6]/[56]\b",  # strength 4/5
)
_OLD = r"(?:9\d|1[01]\d)"
_NO_TEMPERATURE = r"(?<!\b(?:t|t ?max|temp\w*|fevers?|a?febrile|degrees|vitals?|spiked?)\b[^.;]{0,30})"
# 2020-2021, 100-101.5, 130-140s, 90x110cm.
_RANGE = r"(?:(?:19|20)\d\d[-/](?:19|20)\d\d|\d{2,3}f?[-x]\d{2,3}(?:\.\d|s|f|cm|mm))(?![\w-])"
_NO_LOT = r"(?<!\b(?:lot|batch|ndc)s?\b(?: ?(?:numbers?|no|was|is)){0,2}[ .:#=(-]{0,5}(?:\w{4,10}(?:,| and|/) ?){0,3})"
_STREET = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|way|court|place|terrace|close|square|highway|crescent"
)
_CAPITALISED = r"(?-i:\p{Lu})[\p{L}'’-]{0,40}"
_GENERIC = (
    "the|an?|at|to|in|from|of|and|local|another|outside|same|called|per|her|his|my|our|patient|pt|medical|health|care"
    "|urgent"
    "|emergency|walk-in|va[cx]\\w*|covid|outpatient|pain|infusion|poison|control|trauma|rehab\\w*"
)
_FACILITY = (
    "hospital|hosp|(?:medical|health|care) (?:cent(?:er|re)|group|system)|clinic|pharmacy|university|infirmary"
    "|nursing home|(?:high|elementary|middle) school|county|city|village|manor"
    "|memorial|regional|methodist|baptist|presbyterian|healthcare|institute|college|academy"
)

# Where two overlap, the earlier gives the tag.
_PATTERNS = {
    "EMAIL": (r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)*\.\p{L}{2,}",),
    "URL": (r"\b(?:https?://|www\.)[^\s<>\"]*[\w/]",),
    "DATE": (
        rf"(?<![\p{{L}}\d])(?:{_DAY}(?: of)?[ /.-]?)?{_MONTH}[ /.,-]{{0,2}}(?:of )?(?:{_DAY},? ?)?{_YEAR}\d?",
        rf"(?<!\d){_DAY}(?: of)?[ /.-]?{_MONTH}(?:[/.-]?\d{{1,4}}|(?!\p{{L}}))(?<!\d [md](?:ay|ec)(?= \p{{L}}))",
        rf"\b{_MONTH}[ /-]?(?:the |')?(?:{_DAY}|\d\d)(?:(?:-|, '?){_DAY})?\b{_NO_UNIT}",
        rf"\b(?:{_MONTHS}|apr|(?<=\b(?:in|of|since|until|early|late|mid|last)[ -])(?:mar|may|dec))\b",
        r"\b(?:christmas|xmas|thanksgiving|new year'?s?)(?: eve| day)?\b",
        r"(?<!\d)(?:\d{4}|[0-3]?\d)(?:/{1,2}[0-3]?\d/{1,2}|-[0-3]?\d-|\.[0-3]?\d\.)\d{1,5}(?:T[\d:]+)?",
        rf"(?<!\d)[01]?\d[/.-]{_YEAR}\b|\b{_YEAR}[/-][01]\d\b",
        # A month with a day or a year: 1/14, 5/99, 1/14-16.
        rf"(?<![\d/]|\d\.)(?!{'|'.join(_NO_DATES)})(?:0?[1-9]|1[0-2])/(?:\d\d|[1-9])(?:-[0-3]?\d(?!/))?(?!\d"
        rf"|\.\d){_NO_UNIT}",
        rf"(?<=\b(?:on|since|until|dated) )[0-3]?\d[/.-][0-3]?\d\b(?![-.]\d){_NO_UNIT}(?!{_MEASURE})",
        # A day of the month alone. A small number is more often a dose's.
        r"(?<!\d)(?:[123]\d|(?<=\bon the )\d)(?:st|nd|rd|th)\b(?! (?:(?:to|and) (?:the )?\w+ )?(?:day|dose|week|wk"
        r"|month|percentile|grade|of \d|report|time))",
    ),
    "AGE 90+": (
        rf"(?<![\w.])(?:{_OLD}|ninety(?:[ -]\w{{3,5}})??)(?=[ -]{{0,2}}(?:years?|yrs?|y[/. ]?o\.?[mf]?|y[mf]?"
        r"|y/[mf])\b)",
        r"(?<=\b(?:age[d:]?|turned) (?:of |was |is )?|\b(?:s?he|patient|pt|resident|who) (?:is"
        rf"|was) ){_OLD}\b(?![.,]\d){_NO_UNIT}",
        # "97F" is a woman, unless it is a temperature.
        rf"(?<![\w./]){_OLD}(?= ?(?:m|male|female|man|woman)\b)",
        rf"(?<![\w./]){_NO_TEMPERATURE}(?:9\d|(?<=^|\ban? )1[01]\d)(?= ?f\b)",
        rf"\b{_OLD}(?:st|nd|rd|th)(?= birthday)",
    ),
    "PHONE": (r"(?<![\w.,])(?:\+?\d{1,3}[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?: ?x\d+)?\b",),
    "NUMBER": (
        r"\b[a-z]{2} ?(?:\d\d ?){3}[a-z]\b",
        r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[\da-f]{2,4}(?:[:-][\da-f]{2,4}){5,7}\b",
        # Seven digits or more, unless they are measurements.
        rf"(?<![\w.,/:]){_NO_LOT}(?!\d{{1,3}}\.\d(?!\d)|{_RANGE})"
        rf"\+?(?:\(?\d\)?[ .-]?){{6,30}}\d(?:x\d+)?\b(?![.:/]\d){_NO_UNIT}",
        rf"(?<![\w-]){_NO_LOT}(?=(?:[a-z/-]{{0,20}}\d){{5}})(?!{_RANGE}|\d{{2,3}}(?:-\d+)?/\d{{2,3}}\b"
        rf"|(?:t|bp|bnt)\d)[a-z\d][a-z\d/-]{{4,60}}"
        rf"(?<![/-])(?![\w-])(?<!\b\d{{1,9}}(?:[/-]\d{{1,3}}|mg|iu|am|pm|hrs?)){_NO_UNIT}",
        r"(?<=\b(?:mrn|id|number|no\.|ssn|record|account|licen[cs]e|plate|serial|subject|room|bed|ref|policy)[:# ]{1,3}"
        rf"|#(?=\S{{0,20}}\d{{3}})){_NO_LOT}(?:(?-i:[A-Z]{{1,4}}) )?[a-z-]{{0,10}}\d[\w/-]*(?: (?-i:[A-Z]{{2,3}})\b)?",
    ),
    "PLACE": (
        # An address runs to the end of its clause.
        r"(?<=\b(?:(?:lives|living|resides|residing) at|(?<!e-?mail |ip |to )address(?::| is)) )(?!(?:home|an?|the"
        r"|with)\b)"
        r"(?:(?! (?:with|and|but|since|for|where|who)\b)[^.;]|(?<=\b\w{1,5})\.(?= ?\d|\w)){1,120}",
        rf"\b\d{{1,5}}[a-z]?,? (?:{_CAPITALISED} ){{1,3}}(?:{_STREET})\b",
        r"\b(?:apt|apartment|suite|flat|p\.? ?o\.? box)\.? ?\d\w*",
        rf"\b{_NO_LOT}(?![qt]\d)[a-z]{{1,2}}\d[a-z\d]? ?\d(?!mg|ml|iu|[ap]m|hr|cm|mm|cc|wk|mo|st|nd|rd|th)[a-z]{{2}}\b",
        r"\b[a-z]\d[a-z] ?\d[a-z]\d\b",
        rf"(?<=\b(?:lives|living|resides|residing|resident|born) (?:in|at|of|near) )(?!(?:{_GENERIC})\b)"
        rf"(?:\d+ )?{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}",
        rf"\b(?:(?!(?:{_GENERIC})\b)(?-i:\p{{Lu}}\p{{Ll}})[\p{{L}}'’]{{0,30}} ){{1,3}}"
        rf"(?=(?-i:\p{{Lu}}))(?:{_FACILITY})\b",
    ),
    "NAME": (
        r"(?<=\b(?:mr|mrs|miss|prof|professor)\.? |\b(?-i:Ms)\.? |\b(?:named|name(?: is|:)) )"
        rf"(?:\p{{L}}\. ?){{0,2}}{_CAPITALISED}",
        # "Dr said" names nobody.
        r"(?<=\b(?:dr|mrs?|prof)(?:\. ?| ))(?:\p{L}\. ?){0,2}"
        r"(?!(?:\w+ed|said|says|states|told|felt|feels|thinks|thought|gave|saw|and|the|who|was|is|did|at|on|in|to|for"
        r"|of|has"
        r"|had|office|ofc|visit|appt|appointment|s?he|i|pt|patient)\b)\p{L}[\p{L}'’-]*",
        r"(?<=\binitials:? )\p{L}\.?\p{L}\.?\p{L}?\b",
        r"(?-i:(?<![\w.])(?!(?:U\.S|I\.[VM]|[AP]\.M|E\.R|M\.D|R\.N|P\.[OT]|D\.P\.T)\.)(?:\p{Lu}\.){2,3})",
    ),
}


@cache
def patterns() -> list[tuple[str, regex.Pattern[str]]]:
    """Each tag and compiled pattern. They need `regex`, for Unicode classes and look-behinds of variable width."""
    return [(tag, regex.compile(each, regex.IGNORECASE)) for tag, group in _PATTERNS.items() for each in group]
