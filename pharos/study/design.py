"""A protocol's names, resolved in one source: the drugs and reactions that every table is about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version

from pharos.common.errors import InputError, UsageError
from pharos.documents.wording import prose
from pharos.home import Home
from pharos.records.cases.names import tidy
from pharos.records.cases.selection import AnyOf
from pharos.screen import Names, select
from pharos.screen.counts import Crossing
from pharos.study.protocol import Protocol, ProtocolFile, RunInfo
from pharos.vocabulary.reactions import load_vocabulary

DrugAndReaction = tuple[str, str]
"""A drug and a reaction, as `screen` names them."""


class Design:
    def __init__(self, home: Home, file: ProtocolFile) -> None:
        self.file, self.protocol, self.settings = file, file.protocol, home.settings
        protocol, vocabulary = file.protocol, home.settings.vocabulary
        if protocol.source is None and len(sources := home.sources()) > 1:
            choices = " or ".join(f'source = "{each.id}"' for each in sources)
            raise InputError(file.path, f"sources are never pooled; add {choices}")
        with self.mistakes_at("source"):
            self.dataset = home.dataset(protocol.source)
        if protocol.terms:
            own = {"groups": vocabulary.groups | protocol.terms}
            self.dataset.vocabulary = load_vocabulary(vocabulary.model_copy(update=own))
        self.request = protocol.request()
        self.names = names = Names(self.dataset, self.settings, self.request)
        with self.mistakes_at(None):
            self.cases = select(self.dataset, self.request).cases

        # The drugs and classes that the protocol names, and after each class those of its drugs that have a case.
        with self.mistakes_at("drugs"):
            self.named = list(names.drugs(protocol.drugs))
            listed = [each for name in self.named for each in (name, *self.members(name))]
            self.drugs = names.drugs(listed)
        self.terms, self.groups = self._reactions()
        self.reactions = self.terms | self.groups

    @contextmanager
    def mistakes_at(self, key: str | None, unless: type[UsageError] = InputError) -> Iterator[None]:
        """Report a `UsageError` in the block as a mistake at this key of the protocol. `unless` passes through."""
        try:
            yield
        except (InputError, unless):
            raise
        except UsageError as error:
            raise self.file.mistake(key, error) from None

    @cached_property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """The drug classes that the protocol uses, whether it or the settings define them."""
        used = set(map(tidy, (*self.protocol.drugs, *self.protocol.comparators)))
        defined = (*self.settings.vocabulary.classes.items(), *self.protocol.classes)
        return {tidy(name): drugs for name, drugs in defined if tidy(name) in used}

    def members(self, name: str) -> list[str]:
        return list(dict.fromkeys(map(tidy, self.classes.get(name, ()))))

    @property
    def crossing(self) -> Crossing:
        return Crossing(self.dataset, self.cases, self.request.drug_column, self.drugs, reactions=self.reactions)

    def pairs(self, drugs: Sequence[str] | None = None) -> list[DrugAndReaction]:
        return [(drug, reaction) for reaction in self.reactions for drug in drugs or self.drugs]

    def label(self, name: str) -> str:
        """A drug or class as the protocol spells it."""
        return self._spellings.get(name) or prose(name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        members = (drug for drugs in self.classes.values() for drug in drugs)
        return {tidy(name): name for name in (*members, *self.protocol.comparators, *self.protocol.drugs)}

    def as_run(self) -> Protocol:
        """The protocol with the source and definitions that were used, so that it means the same in another home."""
        source, groups = self.dataset.source, self.dataset.vocabulary.groups
        used = {
            "source": source.id,
            "classes": tuple((self.label(name), drugs) for name, drugs in self.classes.items()),
            "terms": self.protocol.terms
            | {
                name: tuple(sorted(groups[name]))
                for name in (*self.groups, *map(tidy, self.protocol.indications))
                if name in groups and name not in map(tidy, self.protocol.terms)
            },
            "run": RunInfo(pharos=version("pharos"), data_cut=source.data_cut, data_to=source.cutoff),
        }
        return self.protocol.model_copy(update=used)

    def _reactions(self) -> tuple[dict[str, AnyOf], dict[str, AnyOf]]:
        """A name among `reactions` is a term, unless the protocol defines it or it can only be a group."""
        protocol, vocabulary = self.protocol, self.dataset.vocabulary
        defined = set(map(tidy, protocol.terms))
        only_groups = {
            name for name in vocabulary.groups if vocabulary.preferred(name) not in self.dataset.stored_terms
        }
        term_names = [name for name in map(tidy, protocol.reactions) if name not in defined | only_groups]
        group_names = [name for name in map(tidy, protocol.reactions) if name not in term_names]
        group_names += map(tidy, protocol.groups)
        if both := set(term_names) & set(group_names):
            cause = (
                f"{min(both)} is named both as a term and as a group; define the group under [terms] with another name"
            )
            raise self.file.mistake("groups", cause)
        with self.mistakes_at("reactions"):
            terms = self.names.reactions(term_names, "term")
        with self.mistakes_at("groups" if protocol.groups else "reactions"):
            groups = self.names.reactions(group_names, "group")
        for name, terms_of in protocol.terms.items():
            if tidy(name) in groups:
                self.names.reactions(terms_of, "term")  # For its notes on those that no case has.
        return terms, groups
