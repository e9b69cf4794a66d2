"""[fetch]: what `pharos nightly` brings in before it runs."""

from pydantic import Field

from pharos.settings.base import HomePath, Section, Url

FAERS_SITE = "https://fis.fda.gov"
SOURCE_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$"


class FetchSettings(Section):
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
