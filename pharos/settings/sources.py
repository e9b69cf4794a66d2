"""[sources], [table] and [fetch]: where cases go, how a team's tables are read, and what is fetched each night."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_validator

from pharos.common.resources import ingest_data
from pharos.settings.base import ConfigSection, HomePath, Many, Url


class SourceSettings(ConfigSection):
    # The source for tables, and for XML that is not FDA's.
    default: str = "own"
    # Whether a source gets ratios, such as own = false. For one that is not listed, its cases decide.
    background: dict[str, bool] = {}

    @field_validator("background")
    @classmethod
    def _lower(cls, background: dict[str, bool]) -> dict[str, bool]:
        return {name.lower(): value for name, value in background.items()}


class TableSettings(ConfigSection):
    # The header of a column in your tables, such as drug = "Medicine", or a list of headers that are read as one.
    columns: dict[str, Many[str]] = {}
    # Headers of columns to leave unread, though PHAROS would read them or ask about them.
    ignore: Many[str] = ()
    # Your tables' own words for an empty cell, such as ["NA", "k.A."]. With [], the country NA is always Namibia.
    missing: Many[str] | None = None
    # How to read 03/04/2026. Without it, another date in the same file must settle the order.
    date_order: Literal["day-first", "month-first"] | None = None
    # What is between drugs or reactions in one cell, or "none". By default a semicolon, bar, bullet or new line.
    list_separator: Annotated[str, StringConstraints(strip_whitespace=False, min_length=1)] | None = None

    @field_validator("columns")
    @classmethod
    def _known(cls, columns: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        known = ingest_data("table")["headers"]
        if unknown := [name for name in columns if name not in known]:
            raise ValueError(
                f'{unknown[0]} is not a column. Write, say, drug = "Your header", with: {", ".join(known)}'
            )
        return {name: headers for name, headers in columns.items() if headers}


FAERS_SITE = "https://fis.fda.gov"
SOURCE_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$"


class FetchSettings(ConfigSection):
    # Look for new FAERS quarters each night.
    faers: bool = False
    # Look for new openFDA reports each night.
    openfda: bool = False
    # False stops the weekly refresh of the name files that `pharos fetch names` downloaded.
    names: bool = True
    # False stops the weekly refresh of the labels that `pharos fetch labels` stored.
    labels: bool = True
    # How many of the latest quarters to hold.
    quarters: int = Field(8, ge=1)
    # FDA's download site, or a mirror of it.
    faers_url: Url = FAERS_SITE
    # openFDA, for reports and labels.
    openfda_url: Url = "https://api.fda.gov"
    # The zip of UNII's substance names.
    unii_url: Url = "https://precision.fda.gov/uniisearch/archive/latest/UNIIs.zip"
    # The zip of Drugs@FDA's tables.
    drugsatfda_url: Url = "https://www.fda.gov/media/89850/download"
    # The page that links to the Purple Book's monthly files.
    purplebook_url: Url = "https://purplebooksearch.fda.gov/downloads"
    # The folder into which your own cases are dropped. Unset, it is `inbox` in the home, which need not exist.
    inbox: HomePath | None = None
    # The source that the inbox's files go to. Unset, each file's format decides.
    inbox_source: str | None = Field(None, pattern=SOURCE_NAME)
