"""[sources] and [table]: where a team's own cases go, and how its tables are read."""

from typing import Literal

from pydantic import Field, field_validator

from pharos.common.resources import ingest_data
from pharos.settings.base import Section


class SourceSettings(Section):
    # For tables, and XML that is not FDA's.
    default: str = "own"
    # By source. For one that is not listed, its cases decide.
    background: dict[str, bool] = {}

    @field_validator("background")
    @classmethod
    def _lower(cls, background: dict[str, bool]) -> dict[str, bool]:
        return {name.lower(): value for name, value in background.items()}


class TableSettings(Section):
    # A column of the case model, and its header in the team's tables.
    columns: dict[str, str] = {}
    date_order: Literal["day-first", "month-first"] | None = None
    # Between several drugs or reactions in one cell. By default a semicolon, a bar or a new line.
    list_separator: str | None = Field(None, min_length=1)

    @field_validator("columns")
    @classmethod
    def _known(cls, columns: dict[str, str]) -> dict[str, str]:
        known = ingest_data("table")["headers"]
        if unknown := [name for name in columns if name not in known]:
            raise ValueError(
                f'{unknown[0]} is not a column. Write, say, drug = "Your header", with: {", ".join(known)}'
            )
        return columns
