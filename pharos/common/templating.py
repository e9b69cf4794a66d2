"""Jinja environments. A file in the home's `templates/` takes the place of the shipped one of the same name."""

from pathlib import Path
from typing import TYPE_CHECKING

from pharos.common.resources import resource

if TYPE_CHECKING:
    from jinja2 import Environment


def environment(home: Path | None, folder: str, shipped: Path | None = None) -> "Environment":
    """The templates in one folder, such as `messages`; with no home, only the shipped ones.

    `shipped` is where those are, if not in the package's `templates/`.
    Values are escaped in templates named `.html`, `.xml` or `.svg`, with or without a final `.j2`.
    """
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    own = [home / "templates" / folder] if home else []
    return Environment(
        loader=FileSystemLoader([*own, shipped or resource("templates", folder)], encoding="utf-8-sig"),
        autoescape=select_autoescape([kind + end for kind in ("html", "xml", "svg") for end in ("", ".j2")]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
