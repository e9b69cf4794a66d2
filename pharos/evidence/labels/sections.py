"""The sections of a US label that bear on whether a reaction is listed."""

from typing import NamedTuple


class LabelSection(NamedTuple):
    name: str
    loinc: str
    openfda: str


INDICATIONS = LabelSection("Indications and usage", "34067-9", "indications_and_usage")
ADVERSE_REACTIONS = LabelSection("Adverse reactions", "34084-4", "adverse_reactions")
# The gravest first: a reaction is shown under the first that lists it.
SECTIONS = (
    LabelSection("Boxed warning", "34066-1", "boxed_warning"),
    LabelSection("Warnings and precautions", "43685-7", "warnings_and_cautions"),
    LabelSection("Warnings", "34071-1", "warnings"),
    ADVERSE_REACTIONS,
    INDICATIONS,
)
