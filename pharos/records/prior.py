"""EBGM's prior for all of a source's cases, as the last run fitted it."""

from typing import ClassVar

from pharos.records.base import Record


class FittedPrior(Record):
    """The id is the source's. It has `parameters`, or else the `failure` that says why there are none."""

    kind: ClassVar[str] = "prior"
    position: int = 0
    # A fingerprint of the names and settings that it was fitted with.
    definitions: str = ""
    parameters: list[float] = []
    failure: str = ""
