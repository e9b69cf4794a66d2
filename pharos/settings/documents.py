"""[documents]: who drafts, on what paper, who may approve, and how long an approval may wait."""

from typing import Literal, Self

from pydantic import PositiveFloat, field_validator, model_validator

from pharos.settings.base import ConfigSection, HomePath


class DocumentSettings(ConfigSection):
    # Your company's name and address, for the manufacturer's and the authorisation holder's boxes.
    organisation: str | None = None
    # What documents call a source, such as own = "Acme's global safety database".
    source_names: dict[str, str] = {}
    # The paper size. A MedWatch form is always on US letter.
    paper: Literal["a4", "us-letter"] = "a4"
    # A folder of fonts beyond the machine's own, for scripts such as Japanese.
    fonts: HomePath | None = None
    # Let someone who wrote a section approve the document, as a team of one must.
    writer_may_approve: bool = False
    # Hours from submission until the safety lead is reminded of a waiting approval.
    chase_hours: PositiveFloat = 24
    # Hours from submission until it is escalated.
    escalate_hours: PositiveFloat = 48
    # Hours from submission until it is marked as stalled.
    stall_hours: PositiveFloat = 72

    @field_validator("source_names")
    @classmethod
    def _lower(cls, names: dict[str, str]) -> dict[str, str]:
        return {source.lower(): name for source, name in names.items()}

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.chase_hours <= self.escalate_hours <= self.stall_hours:
            raise ValueError("chase_hours, escalate_hours and stall_hours must be in rising order")
        return self
