"""A reaction as a vector, so that a model is asked about it only once."""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import ClassVar

from pharos.records.base import Record


class Embedding(Record):
    """A reaction's vector. The id is the reaction's name."""

    kind: ClassVar[str] = "embedding"
    model: str
    # A unit vector as Base64 of 32-bit floats. A JSON list of numbers would take ten times as long to read.
    vector: str

    @staticmethod
    def packed(numbers: Iterable[float]) -> str:
        return b64encode(array("f", numbers)).decode()

    @property
    def floats(self) -> "array[float]":
        return array("f", b64decode(self.vector))

    @property
    def numbers(self) -> list[float]:
        return [round(number, 6) for number in self.floats]

    @property
    def size(self) -> int:
        return len(self.floats)
