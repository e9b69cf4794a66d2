"""[[products]] and [vocabulary]: what is watched, and under which names."""

from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pharos.common.wording import one_line, product_key
from pharos.settings.base import HomePath, MailAddress, Many, Section


class Product(Section):
    name: Annotated[str, Field(min_length=1), AfterValidator(one_line)]
    synonyms: Many[str] = ()
    # Count only reports that use this brand name, instead of all reports of its ingredient.
    brand_only: bool = False
    # These replace the addresses in [people] and the default channel, for this product.
    safety_lead: Many[MailAddress] = ()
    vp: Many[MailAddress] = ()
    slack_channel: str | None = None
    # The team's own label: an SPL XML file, or a list of terms.
    label: HomePath | None = None
    # Terms or groups to be noticed from their first case.
    targeted: Many[str] = ()
    # When it came on the market. Without this, its reports say.
    launched: date | None = None

    @property
    def key(self) -> str:
        return product_key(self.name)


class VocabularySettings(Section):
    queries: HomePath | None = None
    meddra: HomePath | None = None
    dme: HomePath | None = None
    scope: Literal["narrow", "broad"] = "narrow"
    groups: dict[str, Many[str]] = {}
    builtin: bool = True
