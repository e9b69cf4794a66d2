"""Writes docs/reference.md from the commands' help and the comment above each setting. `make format` runs it."""

import inspect
import json
import re
from enum import Enum
from functools import cache
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from typer.main import get_command

from pharos.cli import app
from pharos.settings import Settings
from pharos.settings.base import ConfigSection

PAGE = Path(__file__).parents[2] / "docs/reference.md"
_HEAD = """# Reference

Every command and setting. This page is generated from the code by `make format`. [Settings](settings.md) explains the
file and the environment. A command marked JSON takes `--json`.
"""


@cache
def every_command():
    group = get_command(app)
    for name in group.commands:
        group.load(name)
    return group


def reference():
    return "\n".join([_HEAD, "## Commands\n", *commands(every_command(), "pharos"), "## Settings\n", *sections()])


def commands(command, name):
    if hasattr(command, "commands") and (name == "pharos" or not command.invoke_without_command):
        yield from subcommands(command, name)
        return
    shown = [each for each in command.params if not getattr(each, "hidden", False)]
    words = [usage(each) for each in shown if each.param_type_name == "argument"]
    has_json = any(each.opts == ["--json"] for each in shown)
    yield f"### {name}\n"
    yield f"`{' '.join([name, *words])}`{' (JSON)' * has_json}. {' '.join((command.help or '').split())}\n"
    if rows := [(spelling(each), meaning(each)) for each in shown if each.opts != ["--json"]]:
        yield table(("Option", "Meaning"), rows)
    yield from subcommands(command, name)


def subcommands(command, name):
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def usage(argument):
    word = (argument.metavar or argument.name).upper().removesuffix("...") + "..." * (argument.nargs == -1)
    return word if argument.required else f"[{word}]"


def spelling(option):
    if option.param_type_name == "argument":
        return f"`{usage(option).strip('[].')}`"
    return ", ".join(f"`{each}`" for each in (*option.opts, *option.secondary_opts))


def meaning(option):
    kind, default = next(within(option.type_descriptor.annotation, Enum), ()), option.show_default
    choices = [each.value for each in kind]
    if not isinstance(default, str):
        default = getattr(option.default, "value", option.default) if not callable(option.default) else None
    return " ".join(
        filter(None, [option.help, choices and f"One of {', '.join(choices)}.", default and f"Default: {default}."])
    )


def sections(section=Settings, path=""):
    rows, inner, source = (
        [],
        [],
        "".join(map(inspect.getsource, section.__mro__[: section.__mro__.index(ConfigSection)])),
    )
    for name, field in section.model_fields.items():
        key = field.alias or name
        if nested := next(within(field.annotation, ConfigSection), None):
            many = field.default == ()
            inner.append((nested, f"[{'[' * many}{path.strip('[]')}{'.' * bool(path)}{key}]{']' * many}"))
            continue
        comment = re.search(rf"((?:    # .*\n)*)    {name}:", source)[1].replace("    # ", "")
        rows.append((f"`{key}`", default_of(field), " ".join(comment.split())))
    if rows:
        yield f"### {path}\n"
        yield table(("Key", "Default", "Meaning"), rows)
    for each in inner:
        yield from sections(*each)


def within(annotation, base):
    if inspect.isclass(annotation) and issubclass(annotation, base):
        yield annotation
    for each in get_args(annotation):
        yield from within(each, base)


def default_of(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, (), {}, ""):
        return "none"
    plain = not isinstance(value, BaseModel) and type(value).__module__ == "builtins"
    return f"`{json.dumps(value if plain else str(value), default=str, ensure_ascii=False)}`"


def table(header, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
