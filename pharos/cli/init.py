"""`pharos init`."""

from typing import Annotated

import jinja2
import typer

from pharos.common.errors import UsageError
from pharos.common.resources import resource
from pharos.home import home_path
from pharos.settings.load import FILE_NAME


def init(
    products: Annotated[list[str] | None, typer.Argument(help="Products to watch, by ingredient or brand.")] = None,
) -> None:
    path = home_path() / FILE_NAME
    if path.exists():
        raise UsageError(f"{path} exists already, and is left as it is.")
    names = {name.strip().upper(): name.strip() for name in products or [] if name.strip()}
    template = jinja2.Template(resource("templates", FILE_NAME).read_text("utf-8"), trim_blocks=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(template.render(products=names.values()) + "\n", "utf-8")
    print(f"Wrote {path}." + ("" if names else " Name your products in it."))
    print("Next: `pharos nightly` downloads the last eight FAERS quarters and makes the first run.")
    print("With files of your own: `pharos ingest PATH`, then `pharos run`.")
