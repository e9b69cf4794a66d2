"""The names under which labels and articles speak of a product."""

from functools import cached_property

from pharos.home import Home
from pharos.settings import Product
from pharos.vocabulary.drugs import DrugNames
from pharos.vocabulary.ingredients import DISPUTED


class SearchNames:
    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self, product: Product) -> list[str]:
        """The product's name and synonyms, and its ingredient if the cases show that it has exactly one."""
        found = (names.ingredients(product) for names in self._sources)
        ingredient = next((each for each in found if len(each) == 1), [])
        return list(dict.fromkeys(name.upper() for name in (product.name, *product.synonyms, *ingredient)))

    def substances(self, product: Product) -> list[str]:
        """The product's active substances. Empty if no loaded source or name file knows them."""
        # VAERS gives a code such as RV in the place of a vaccine's substance.
        sources = (each for each in self._home.sources() if all(extract.format != "VAERS" for extract in each.extracts))
        meanings = (self._home.dataset(each.id).drug_names.meanings(product)[0] for each in sources)
        return next((list(each.ingredients) for each in meanings if each.source not in (None, DISPUTED)), [])

    @cached_property
    def _sources(self) -> list[DrugNames]:
        return [self._home.dataset(source.id).drug_names for source in self._home.sources()]
