"""[labels], [literature] and [deidentify]."""

from pydantic import Field, PositiveFloat, PositiveInt

from pharos.settings.base import ConfigSection, Url


class LabelSettings(ConfigSection):
    # For a product with several labels: its name, and the set id of the one to use.
    set_ids: dict[str, str] = {}


class LiteratureSettings(ConfigSection):
    # NCBI asks for an address. Nothing is searched without one, since a search names a product and a reaction.
    email: str | None = Field(None, pattern=r"^\S+@\S+$")
    # NCBI's E-utilities, or a mirror of them.
    url: Url = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    # A search is not widened once it has this many articles with a sentence on the pair.
    enough: PositiveInt = 5
    # How far a search may widen: 1 is the pair, 2 adds synonyms, 3 the reaction's group.
    rounds: int = Field(3, ge=1, le=3)
    # After this many days, an open signal is searched again.
    refresh_days: PositiveInt = 30
    # How long one run or tick may search. What is left over waits for the next.
    budget_seconds: PositiveFloat = 120


class DeidentifySettings(ConfigSection):
    # False leaves the narratives in line listings as they were reported.
    exports: bool = True
    # An installed spaCy pipeline, such as en_core_web_lg, whose people and places are removed too.
    model: str | None = Field(None, min_length=1)
