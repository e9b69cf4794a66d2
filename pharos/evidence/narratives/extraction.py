"""From a narrative to spans, with the source's own drug names and terms as the dictionary."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from pharos.evidence.narratives.context import NarrativeContext
from pharos.evidence.narratives.course import Sentence, course, onset
from pharos.evidence.narratives.drugs import NO_NAME, VACCINE, drugs
from pharos.evidence.narratives.reactions import is_distinct, term_phrases
from pharos.evidence.text.phrases import Phrases, common_wordings
from pharos.evidence.text.words import cues, sentences
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.records.cases.selection import DrugColumn
from pharos.records.narrative import Span
from pharos.store.dataset import Dataset

SPACES = str.maketrans("\n\r\t\xa0", "    ")
# A condition that the dictionary lacks may still show by its ending.
REACTION_FORM = cues(
    r"(?!\w*(?:diagnosis|prognosis|(?<!par)alysis)|(?:diploma|aroma|oklahoma|(?:homeo|sym|em)pathy|academia)\b)"
    r"[a-z]{2,}(?:itis|osis|a?emia|pathy|penia|algia|uria|plegia|paresis|rrhage|rrho?ea|lysis|spasms?|kinesia|tonia"
    r"|plasia|megaly|cardia|opia|pno?ea|esthesia|trophy|thorax|mania|oma|derma|suppression|clonus|embolism|pigmentation"
    r"|toxicity|necrosis)",
    r"hyp(?:er|o)[a-z]{4,}(?:ism|ia|ion)",
)
# Text without full stops is read in pieces of about this length, which keeps the work linear.
_LONGEST_SENTENCE = 2000
# VAERS's codes for vaccines are shorter, and some are words: SMALL, LYME, PLAGUE.
_SHORTEST_CERTAIN = 7


class Extractor:
    """Finds spans in text. `drugs` and `synonyms` map wordings to names. `doubtful` drugs may be ordinary words."""

    def __init__(
        self,
        drugs: Mapping[str, str],
        terms: Iterable[str],
        synonyms: Mapping[str, str] = {},
        doubtful: Collection[str] = (),
    ) -> None:
        self.terms = term_phrases([*terms, *synonyms.values()], synonyms)
        # Free text names vaccines by their diseases, and the vaccine is mostly the suspect under another name.
        free = (name for name in doubtful if not (name in drugs or VACCINE.search(name) or self.terms.longest(name)))
        names = {**drugs, **{name: name for name in free}}
        self.drugs = Phrases(each for each in names.items() if is_distinct(each[0]) and not NO_NAME.fullmatch(each[0]))
        self._certain = {name for name in drugs.values() if len(name) >= _SHORTEST_CERTAIN}

    def spans(self, text: str, suspects: Iterable[str] = ()) -> list[Span]:
        """All spans, in the order of the text. Doses and challenges are read only for the drugs in `suspects`."""
        found, context, previous = list[Span](), NarrativeContext(text), Sentence("", ())
        suspected = Phrases((name, name) for name in suspects)
        # Line breaks and tabs become spaces one for one, so that offsets stay true.
        for offset, words in ((offset, piece.translate(SPACES)) for offset, piece in _pieces(text)):
            named = list(drugs(words, self.drugs, self._certain))
            sentence = Sentence(words, [(each.start, each.end) for each in suspected.longest(words)])
            for span in (*named, *self._reactions(words, named), *course(sentence, previous)):
                span.start, span.end = span.start + offset, span.end + offset
                if span.kind == "reaction":
                    span.assertion = context.assertion(span.start, span.end)
                found.append(span)
            previous = sentence
        happened = (span.start for span in found if (span.kind, span.assertion) == ("reaction", "affirmed"))
        found += onset(text, min(happened, default=len(text)))
        return sorted(found, key=lambda span: (span.start, -span.end))

    def _reactions(self, sentence: str, named: Sequence[Span]) -> Iterator[Span]:
        taken = {at for span in named for at in range(span.start, span.end)}
        known = [(found.start, found.end, found.names[0]) for found in self.terms.longest(sentence)]
        for start, end, term in [*known, *((*match.span(), "") for match in REACTION_FORM.finditer(sentence))]:
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                value = term or sentence[start:end].upper()
                yield Span(kind="reaction", start=start, end=end, value=value, in_dictionary=bool(term))


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    for offset, sentence in sentences(text):
        cuts = [max(sentence.rfind(" ", at - 100, at), at - 100) for at in range(0, len(sentence), _LONGEST_SENTENCE)]
        for start, end in pairwise([0, *cuts[1:], len(sentence)]):
            yield offset + start, sentence[start:end]


def segments(text: str, spans: Sequence[Span]) -> list[tuple[str, Span | None]]:
    """The whole text in pieces, each with the narrowest span that covers it, for highlighting."""
    owner: list[Span | None] = [None] * len(text)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        owner[span.start : span.end] = [span] * (span.end - span.start)
    cuts = [at for at in range(len(text)) if at == 0 or owner[at] is not owner[at - 1]]
    return [(text[start:end], owner[start]) for start, end in pairwise([*cuts, len(text)])]


# For each source: the data cut and the vocabulary that it was built from, and the extractor.
_built: dict[str, tuple[object, Extractor]] = {}


def extractor(dataset: Dataset) -> Extractor:
    """The source's extractor. It is built once for each data cut, since that takes seconds on all of FAERS."""
    source, basis = dataset.source.id, (dataset.source.data_cut, dataset.vocabulary)
    if source not in _built or _built[source][0] != basis:
        _built[source] = basis, _build(dataset)
    return _built[source][1]


def _build(dataset: Dataset) -> Extractor:
    def stored(column: DrugColumn) -> list[str]:
        counts = dataset.count(dataset.everything, column, keep=True)
        return list(counts.sort_by([("cases", "descending"), (column, "ascending")])[column].to_pylist())

    def ingredients(column: DrugColumn) -> list[str]:
        return [part for name in stored(column) for part in name.split(INGREDIENT_SEPARATOR)]

    names = {name: name for name in ingredients("suspect_drugs")}
    for spelling in stored("spellings"):
        brand, _, parts = spelling.partition(SPELLING_SEPARATOR)
        names.setdefault(brand, parts or brand)
    vocabulary = dataset.vocabulary
    grouped = {term for terms in vocabulary.groups.values() for term in terms}
    common = [line[0].upper() for line in common_wordings()]
    terms = [*dataset.stored_terms, *common, *sorted(grouped | vocabulary.grave_terms | vocabulary.designated)]
    return Extractor(names, terms, vocabulary.synonyms, doubtful=ingredients("all_drugs"))
