"""The dictionary is the store's own drug names and terms, and the team's vocabulary."""

from typing import TYPE_CHECKING

from pharos.evidence.narratives.extraction import Extractor
from pharos.evidence.text.context import cues
from pharos.evidence.text.phrases import common_wordings
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.records.cases.selection import DrugColumn

if TYPE_CHECKING:
    from pharos.store.dataset import Dataset

# What reporters type where a drug's name belongs.
_NO_NAME = cues(
    r"(?:(?:unknown|unspecified|other|study|suspect|blinded|the|no|not|all|none|drugs?|medications?|medicines?|products?"
    r"|therapy|treatment|tablets?|injections?|infusion|dose|daily|vaccine|pain|patient|blood|reported|device) ?)+"
)
# For each source: the data cut and the vocabulary that it was built from, and the extractor.
_built: dict[str, tuple[object, Extractor]] = {}


def extractor(dataset: "Dataset") -> Extractor:
    """Built once for each data cut, since that takes seconds on all of FAERS."""
    source, basis = dataset.source.id, (dataset.source.data_cut, dataset.vocabulary)
    if source not in _built or _built[source][0] != basis:
        _built[source] = basis, Extractor(_drugs(dataset), _terms(dataset), dataset.vocabulary.synonyms)
    return _built[source][1]


def _drugs(dataset: "Dataset") -> dict[str, str]:
    def stored(column: DrugColumn) -> list[str]:
        counts = dataset.count(dataset.everything, column, keep=True)
        return list(counts.sort_by([("cases", "descending"), (column, "ascending")])[column].to_pylist())

    names = {part: part for name in stored("all_drugs") for part in name.split(INGREDIENT_SEPARATOR)}
    for spelling in stored("spellings"):
        brand, _, ingredients = spelling.partition(SPELLING_SEPARATOR)
        names.setdefault(brand, ingredients or brand)
    return {wording: name for wording, name in names.items() if not _NO_NAME.fullmatch(wording)}


def _terms(dataset: "Dataset") -> list[str]:
    vocabulary = dataset.vocabulary
    grouped = {term for terms in vocabulary.groups.values() for term in terms}
    common = [line[0].upper() for line in common_wordings()]
    return [*dataset.stored_terms, *common, *sorted(grouped | vocabulary.designated)]
