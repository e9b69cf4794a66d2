"""What all records share."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict, PrivateAttr

FORMAT = 3
"""The version of everything stored: cases, records and indices. A store with a higher one is refused."""


class Value(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class Record(Value):
    """Stored under its kind and id, and changed only by compare-and-set."""

    kind: ClassVar[str]
    id: str
    _token: str | None = PrivateAttr(None)

    @property
    def token(self) -> str | None:
        """Identifies the stored version that this copy was read from. None for a record that is not stored yet."""
        return self._token
