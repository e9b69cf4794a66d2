"""Reading a study's protocol, and writing it again with what the run used."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, StringConstraints, ValidationError, model_validator

from pharos.common.errors import InputError
from pharos.common.wording import one_line
from pharos.screen import Filters, Request
from pharos.settings.base import ConfigSection, Many
from pharos.settings.load import first_mistake, line_of, read_toml

MOST_PAIRS = 200


def _names_only(value: object) -> object:
    if not isinstance(value, str | list | tuple):
        raise ValueError('write a list of names in quotes, such as ["one", "another"]')
    return value


_Names = Annotated[Many[Annotated[str, StringConstraints(min_length=1)]], BeforeValidator(_names_only)]
_Definitions = dict[str, Annotated[_Names, Field(min_length=1)]]


class RunInfo(ConfigSection):
    """What a study was made with. A rerun says where it differs."""

    pharos: str
    data_cut: str
    data_to: date | None = None


class Protocol(Filters):
    """A study's protocol. `indications` and `comparators` add sensitivity analyses, and other filters apply to all."""

    question: str = ""
    source: str | None = None
    # Drugs, or classes of drugs.
    drugs: Annotated[_Names, Field(min_length=1)]
    # Preferred terms.
    reactions: _Names = ()
    # Groups of terms: the vocabulary's, or those that `terms` defines.
    groups: _Names = ()
    terms: _Definitions = {}
    comparators: _Names = ()
    # Longer times to onset are left out.
    max_onset_days: NonNegativeInt | None = None
    run: RunInfo | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        pairs = len(self.drugs) * (len(self.reactions) + len(self.groups))
        if not pairs:
            raise ValueError('it names no reaction; write reactions = ["..."] or groups = ["..."]')
        if pairs > MOST_PAIRS:
            raise ValueError(
                f"a study takes {MOST_PAIRS} pairs of drug and reaction, not {pairs:,}; a screen has no limit"
            )
        return self

    def request(self, **changes: Any) -> Request:
        """The request of the main analysis, with these fields changed."""
        filters = {name: getattr(self, name) for name in Filters.model_fields if name != "indications"}
        return Request.of(**filters | changes)

    def as_toml(self) -> str:
        values = self.model_dump(exclude_defaults=True) | {"classes": dict(self.classes)}
        first = {
            name: values[name] for name in ("question", "source", "drugs", "reactions", "groups") if name in values
        }
        tables = {name: values.pop(name, None) for name in ("classes", "terms", "run")}
        lines = [*_lines(first | values)]
        for name, table in tables.items():
            lines += ["", f"[{name}]", *_lines(table)] if table else []
        return "\n".join([*lines, ""])


def _lines(values: Mapping[str, object]) -> Iterator[str]:
    """TOML lines for these values. JSON's strings, numbers and lists are valid TOML."""

    def written(value: object) -> str:
        return str(value) if isinstance(value, date) else json.dumps(value, ensure_ascii=False).replace("\x7f", " ")

    for key, value in values.items():
        yield f"{key if key.isascii() and key.isidentifier() else written(key)} = {written(value)}"


@dataclass(frozen=True)
class ProtocolFile:
    path: Path
    text: str
    protocol: Protocol

    def mistake(self, key: str | None, cause: object) -> InputError:
        return InputError(self.path, one_line(str(cause)), line_of((key,), self.text) if key else None)


def read_protocol(path: Path) -> ProtocolFile:
    if not path.is_file():
        raise InputError(path, "there is no such file")
    text, values = read_toml(path)
    for table, key in (("classes", "drugs"), ("terms", "reactions")):
        if not isinstance(values.get(table, {}), dict):
            cause = f'give the names in `{key}`; to define one, write Name = ["...", "..."] under [{table}]'
            raise InputError(path, cause, line_of((table,), text))
    # In TOML, whatever is written below a table's heading belongs to that table.
    for table in ("classes", "terms", "run"):
        keys = values[table] if isinstance(values.get(table), dict) else ()
        if misplaced := next((key for key in keys if key in Protocol.model_fields), None):
            raise InputError(path, f"move `{misplaced}` above [{table}]", line_of((table, misplaced), text))
    try:
        return ProtocolFile(path, text, Protocol.model_validate(values))
    except ValidationError as invalid:
        location, cause = first_mistake(invalid, Protocol)
        raise InputError(
            path, cause, line_of(location[:1] if location[:1] == ("classes",) else location, text)
        ) from None
