"""Reading pharos.toml and other TOML files of users, and saying where they are wrong."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pharos.common.errors import InputError
from pharos.settings import Settings
from pharos.settings.retired import take_retired

FILE_NAME = "pharos.toml"
_FROM_ENVIRONMENT = ("url", "cloud_id", "ca_file", "index_prefix")

Location = tuple[int | str, ...]


def load_settings(home: Path) -> Settings:
    return read_settings(home)[0]


def read_settings(home: Path) -> tuple[Settings, list[tuple[str, str]]]:
    """The settings, and the section and key of each retired setting that was ignored."""
    path = home / FILE_NAME
    text, values = read_toml(path) if path.exists() else ("", {})
    retired, variables = take_retired(values), dict[object, str]()
    for key in _FROM_ENVIRONMENT:
        value = os.environ.get(variable := f"PHAROS_ELASTICSEARCH_{key.upper()}")
        if value and isinstance(values.setdefault("elasticsearch", {}), dict):
            values["elasticsearch"][key] = value
            variables["elasticsearch", key] = variable
    try:
        return Settings.model_validate(values, context={"home": home}), retired
    except ValidationError as invalid:
        location, cause = first_mistake(invalid, Settings)
        if location in variables:
            raise InputError(variables[location], cause) from None
        raise InputError(path, cause, line_of(location, text)) from None


def read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    """The file's text, and its values."""
    try:
        text = path.read_text("utf-8-sig")
        return text, tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(path, "this is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"this is not valid TOML: {error}") from None


def first_mistake(invalid: ValidationError, model: type[BaseModel]) -> tuple[Location, str]:
    # Report an unknown key first: a mistyped key also makes the right one missing.
    first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    return first["loc"], _explain(first, model)


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    keys = [part for part in error["loc"] if isinstance(part, str)]
    name = ".".join(keys)
    if error["type"] == "extra_forbidden":
        known = sorted(_keys_beside(keys, model))
        nearest = difflib.get_close_matches(keys[-1].lower(), known, n=1)
        advice = f"did you mean `{nearest[0]}`?" if nearest else f"the settings here are {', '.join(known)}"
        return f"`{name}` is not a setting; {advice}"
    if error["type"] == "tuple_type" and isinstance(error["input"], dict):
        return f"write [[{name}]], with double brackets, above each entry"
    if keys == ["products"] and isinstance(error["input"], str):
        return f'give each product as [[products]], with name = "{error["input"]}" on the line below'
    if error["type"] == "missing":
        return f"`{name}` is missing"
    return f"`{name}`: " * bool(name) + error["msg"].removeprefix("Value error, ")


def _keys_beside(keys: list[str], section: type[BaseModel]) -> Iterator[str]:
    for key in keys[:-1]:
        if key in section.model_fields:
            section = next(_sections_in(section.model_fields[key].annotation), section)
    yield from section.model_fields


def _sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)


def line_of(location: Location, text: str) -> int | None:
    """The line on which this setting is written. tomllib keeps no positions, so search for each key in turn."""
    position, mentions = None, []
    for part in location:
        if isinstance(part, str):
            key = re.compile(rf"^[^#=\n]*(?<![\w-]){re.escape(part)}(?![\w-])", re.MULTILINE)
            mentions = [match.start() for match in key.finditer(text, position or 0)]
        index = part if isinstance(part, int) else 0
        if index < len(mentions):
            position = mentions[index]
    return None if position is None else text.count("\n", 0, position) + 1
