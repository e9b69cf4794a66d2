"""`pharos fetch labels`."""

from typing import Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json
from pharos.common.errors import UsageError

commands = typer.Typer()


@commands.command()
def labels(
    product: Annotated[list[str] | None, typer.Option(help="This product, instead of all that are watched.")] = None,
    as_json: Json = False,
) -> None:
    """Download each product's label from openFDA, and check the team's own label files."""
    from pharos.evidence.labels.openfda import fetch_labels

    home = open_home()
    products = [home.settings.product(name) for name in product] if product else home.settings.products
    if not products:
        raise UsageError("No product is watched. Add [[products]] to pharos.toml, or name one with --product.")
    results = list(fetch_labels(home, products, actor()))
    if as_json:
        print_json(results)
    for result in () if as_json else results:
        print(f"{result.product}: {result.outcome}. {result.detail}")
        for brand, set_id in result.others.items():
            print(f"  also {brand}: set {set_id}")
    if any(result.outcome == "failed" for result in results):
        raise typer.Exit(1)
