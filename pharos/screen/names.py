"""From the names in a request to what is stored, with a note for each that no case has."""

from collections.abc import Callable, Sequence

from pharos.common.errors import NotFound
from pharos.common.wording import nearest_names
from pharos.records.cases.names import tidy
from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.records.signal import Level
from pharos.screen.unresolved import name_caveats
from pharos.settings import Settings
from pharos.store.dataset import Dataset


class Names:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._dataset, self._settings = dataset, settings
        self.notes: list[str] = []

    def drugs(self, names: Sequence[str], role: DrugColumn, *, needed: Callable[..., bool] = any) -> dict[str, AnyOf]:
        """Those that some case names. `needed` is `any` or `all`: with fewer found, `NotFound` is raised."""
        products = [self._settings.product(name) for name in names]
        resolved = self._dataset.drug_names.resolve_all(products, role)
        found = {tidy(name): resolved[product.key] for name, product in zip(names, products, strict=True)}
        doubts = name_caveats(self._dataset, *products, role=role) if products else []
        if role != "suspect_drugs":
            self.notes += [
                f"{name} is a brand or a combination, and so is counted where it is any suspect drug."
                for name, stored in found.items()
                if stored.column != role and stored.values
            ]
        try:
            return self._known(found, needed, lambda name: self._unknown(name, self._dataset.drug_names.nearest(name)))
        except NotFound as unknown:
            raise NotFound("\n".join([str(unknown), *doubts])) from None
        finally:
            self.notes += doubts

    def reactions(self, names: Sequence[str], level: Level) -> dict[str, AnyOf]:
        vocabulary = self._dataset.vocabulary
        known = vocabulary.groups if level == "group" else self._dataset.stored_terms
        wanted = [tidy(name) if level == "group" else vocabulary.preferred(tidy(name)) for name in names]
        found = {name: self._dataset.reaction(name, level) if name in known else AnyOf("terms", []) for name in wanted}

        def explain(name: str) -> str:
            from rapidfuzz import fuzz, process

            if level == "term" and name in vocabulary.groups:
                return f"{name} is a reaction group and no reported term: ask for groups (--groups)."
            close = process.extract(name, [each for each in known if each != name], scorer=fuzz.WRatio, score_cutoff=80)
            return self._unknown(name, [each for each, _, _ in close[:3]])

        return self._known(found, any, explain)

    def _known(
        self, found: dict[str, AnyOf], needed: Callable[..., bool], explain: Callable[[str], str]
    ) -> dict[str, AnyOf]:
        missing = [explain(name) for name, stored in found.items() if not stored.values]
        if missing and not needed(stored.values for stored in found.values()):
            raise NotFound("\n".join(missing))
        self.notes += missing
        return {name: stored for name, stored in found.items() if stored.values}

    def _unknown(self, name: str, nearest: Sequence[str]) -> str:
        return f"No case in source {self._dataset.source.id} has {name}.{nearest_names(nearest)}"
