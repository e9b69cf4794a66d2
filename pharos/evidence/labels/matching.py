"""Whether a label lists a term. A listing can keep a page from going out, so each doubt makes it `unknown`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pharos.evidence.labels.context import assertion
from pharos.evidence.labels.sections import ADVERSE_REACTIONS, INDICATIONS
from pharos.evidence.text.phrases import Phrases, bag
from pharos.evidence.text.words import cues, excerpt, sentences, stems
from pharos.records.evidence import Assertion, Label, Listedness

# Any other word next to a term may make it another condition: "pulmonary hypertension", "seizure threshold".
_LINKS = (
    "and|or|of|in|with|to|as|at|by|for|from|on|than|that|which|is|are|was|were|be|has|have|had|may|can|including"
    "|includes?|included|reported|observed|occur\\w*|during|after|following|when|requiring|resulting|leading|due|but"
)
_HARMLESS_BEFORE = cues(
    _LINKS,
    "an?|the|causes?|caused|causing|develop\\w*|experienc\\w+|produces?|induced?|related|associated|rarely|occasionally",
    "mild|moderate|severe|serious|acute|transient|fatal|nonfatal|threatening|significant|symptomatic|marked|reversible",
    "congestive|new|onset|worsening|persistent|occasional|rare|generali[sz]ed|disabling|profound|possible|common|frequent",
)
_HARMLESS_AFTER = cues(_LINKS, "reactions?|events?|episodes?|associated|[a-e]")
_WORD_BEFORE = re.compile(r"([^\W\d_]+)[ -]$")
_WORD_AFTER = re.compile(r"[ -]([^\W\d_]+)")
_HEADING_END = re.compile(r"disorders?|system|conditions|whole|senses|investigations|infestations|reactions?", re.I)
_IN_LIST = re.compile(r"[*†‡§¶]*(?: ?\(?[<≥]?\d| ?\[ ?see|[,;])", re.IGNORECASE)
_REPORTS = cues(
    r"adverse|reactions?|side effects?|report\w*|occur\w*|observed|seen|caus\w+|risks?|cases|incidence|associated",
    r"develop\w*|experienc\w+|result\w*|lead\w*|includ\w+|warnings|common\w*|frequent\w*|rare\w*|produces?",
)
_NO_EXCESS = cues(
    r"(?:similar|comparable) (?:to|with|in|between|for|among|across)",
    r"(?:less|lower|fewer) (?:\w+ ){0,8}than (?:\w+ ){0,4}placebo",
    r"(?:common\w*|frequent\w*|often|greater|higher) (?:\w+ ){0,2}(?:on|with|in) (?:the )?placebo",
    r"rats?|mice|dogs?|rabbits?|monkeys?|animals?|overdos\w+",
    r"exclu(?:d\w+|sion)|end ?points?|at baseline|defined as|one of the following",
)
_FATAL_BEFORE = re.compile(r"(?<!non-)(?<!non )\bfatal\)?(?: (?:and|or) [\w-]+)?(?: (?:cases|reports) of)? $", re.I)
_FATAL_AFTER = re.compile(
    r"(?: \(\w+\))?(?: has \w+| have \w+)?(?: reported)?[, (]+(?:which |that )?"
    r"(?:(?:including|some|sometimes|occasionally|rarely|potentially|(?:can|may) be|in some cases) "
    r"(?:fatal(?:ities| cases| outcomes?| events)?(?= ?[,.;)\[]|$| and non| ha)|deaths?)"
    r"|(?:\w+ ){0,2}(?:resulting in|leading to|result in|lead to) death)",
    re.IGNORECASE,
)
_TREATED = "The label names it as a condition that the patients already have."
_NOT_LISTINGS = {"negated": "The label names it only to deny it.", "indication": _TREATED, "history": _TREATED}
_VAGUE = frozenset(stems("disorder disease syndrome reaction acute chronic blood abnormal increased decreased and"))


class Mention(NamedTuple):
    section: str
    sentence: str
    start: int
    end: int

    def listing(self, **verdict: object) -> Listedness:
        shown = excerpt(self.sentence, self.start, self.end)
        return Listedness.model_validate({"section": self.section, "sentence": shown, **verdict})


class LabelText:
    def __init__(self, label: Label) -> None:
        self._sentences = [(part.section, text) for part in label.passages for _, text in sentences(part.text)]
        self._sections = {part.section for part in label.passages}

    def listings(self, wordings: Mapping[str, Sequence[str]]) -> dict[str, Listedness]:
        """The listing of each term. `wordings` gives the phrases that mean it."""
        phrases = Phrases((wording, term) for term, each in wordings.items() for wording in each)
        mentions = defaultdict(list)
        for section, sentence in self._sentences:
            for found in phrases.every(sentence):
                for term in found.names:
                    mentions[term].append(Mention(section, sentence, found.start, found.end))
        return {
            term: _weigh(mentions[term], INDICATIONS.name in self._sections)
            if mentions[term]
            else self._unmentioned(term)
            for term in wordings
        }

    @cached_property
    def _sentences_with(self) -> dict[str, set[int]]:
        index = defaultdict(set)
        for number, (section, sentence) in enumerate(self._sentences):
            if section != INDICATIONS.name:
                for word in stems(sentence):
                    index[word].add(number)
        return index

    def _unmentioned(self, term: str) -> Listedness:
        """The listing of a term that the label never names: `not listed`, unless there is a reason to doubt that."""
        if term.isdigit():
            return Listedness(note="The reaction is a code, which needs MedDRA to be read.")
        words = [self._sentences_with.get(word, set()) for word in bag(term) if word not in _VAGUE]
        if words and (near := set.intersection(*words)):
            section, sentence = self._sentences[min(near)]
            return Mention(section, sentence, 0, 0).listing(note="The label has the term's words, but not the term.")
        if ADVERSE_REACTIONS.name not in self._sections:
            return Listedness(note="The label has no section on adverse reactions.")
        return Listedness(status="not listed")


def _weigh(mentions: Sequence[Mention], has_indications: bool) -> Listedness:
    """The listing of a term that the label names. One mention that clearly reports it as a reaction is enough."""
    said = {mention: _said(mention) for mention in mentions}
    candidates = [mention for mention in mentions if said[mention] not in _NOT_LISTINGS]
    if not candidates:
        return mentions[0].listing(status="not listed", note=_NOT_LISTINGS[said[mentions[0]]])
    if any(mention.section == INDICATIONS.name and _stands_alone(mention) for mention in mentions):
        return candidates[0].listing(note="The label also names it among the indications.")
    # Headings and captions name what the patients were treated for, with no cue beside them.
    treated = any(said[m] == "indication" and (m.section == INDICATIONS.name or not has_indications) for m in mentions)
    doubts = {m: _doubt(m, treated) if said[m] == "affirmed" else "The sentence may not affirm it." for m in candidates}
    if sure := [mention for mention in candidates if not doubts[mention]]:
        fatal = next(filter(_fatal, sure), None)
        return (fatal or sure[0]).listing(status="listed", fatal=bool(fatal))
    return candidates[0].listing(note=doubts[candidates[0]])


def _said(mention: Mention) -> Assertion:
    """What the sentence asserts of the term."""
    section, sentence, start, end = mention
    if section == INDICATIONS.name:
        return "indication"
    said = assertion(sentence, start, end)
    # A label's sentences run on through lists and tables, so a distant cue only casts doubt.
    near = max(start - 60, sentence.rfind(":", 0, start), 0)
    return said if said in ("affirmed", assertion(sentence[near:], start - near, end - near)) else "hypothetical"


def _doubt(mention: Mention, treated: bool) -> str | None:
    """Why this mention may not be a listing, or None. `treated` means that the term is also an indication."""
    _, sentence, start, end = mention
    around = sentence[max(start - 200, 0) : end + 200]
    if not _stands_alone(mention):
        return "The words may be part of another condition's name."
    if _NO_EXCESS.search(around):
        return "The sentence may not attribute it to the product's ordinary use."
    in_list = _IN_LIST.match(sentence, end) or sentence[:start].endswith((", ", ": ", ", and "))
    if treated and not (in_list and _REPORTS.search(sentence, 0, start)):
        return "The label also names it as a condition that the patients already have."
    return None if in_list or _REPORTS.search(around) else "The sentence does not say that it is a reaction."


def _stands_alone(mention: Mention) -> bool:
    """Whether the term is not part of a longer name, as hypertension is in "pulmonary hypertension"."""
    _, sentence, start, end = mention
    before, after = _WORD_BEFORE.search(sentence, max(start - 40, 0), start), _WORD_AFTER.match(sentence, end)
    # In a flattened list, only a capital shows where the next item starts.
    new_item = before and sentence[start].isupper() and (before[1].islower() or _HEADING_END.fullmatch(before[1]))
    item_ends = after and after[1][0].isupper() and sentence[start:end].split()[-1].islower()
    return bool(
        (not before or _HARMLESS_BEFORE.fullmatch(before[1]) or new_item)
        and (not after or _HARMLESS_AFTER.fullmatch(after[1]) or item_ends)
    )


def _fatal(mention: Mention) -> bool:
    _, sentence, start, end = mention
    return bool(_FATAL_BEFORE.search(sentence, max(start - 60, 0), start) or _FATAL_AFTER.match(sentence, end))


def listed_terms(label: Label, wordings: Mapping[str, Sequence[str]]) -> dict[str, Listedness]:
    """As `LabelText.listings`, for a label that is a list of terms."""
    entries = {
        bag(entry): Listedness(status="listed", section="List of terms", sentence=entry, fatal=fatal)
        for entry, fatal in label.terms.items()
    }
    return {
        term: next((entries[key] for key in map(bag, each) if key in entries), Listedness(status="not listed"))
        for term, each in wordings.items()
    }
