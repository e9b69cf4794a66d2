"""[sources] and [table]: where a team's own cases go, and how its tables are read."""

from typing import Annotated, Literal

from pydantic import StringConstraints, field_validator

from pharos.common.resources import ingest_data
from pharos.settings.base import Many, Section


class SourceSettings(Section):
    # The source for tables, and for XML that is not FDA's.
    default: str = "own"
    # Whether a source gets ratios, such as own = false. For one that is not listed, its cases decide.
    background: dict[str, bool] = {}

    @field_validator("background")
    @classmethod
    def _lower(cls, background: dict[str, bool]) -> dict[str, bool]:
        return {name.lower(): value for name, value in background.items()}


class TableSettings(Section):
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
