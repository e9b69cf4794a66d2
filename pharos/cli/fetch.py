"""`pharos fetch`: download what is new, and ingest it."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

import typer

from pharos.cli.common import Json, actor, open_home, print_json, progress_bars, warn
from pharos.cli.ingest import show_funnel
from pharos.common.errors import PharosError, UsageError
from pharos.evidence.labels.openfda import fetch_labels
from pharos.sources.faers.quarters import Quarter
from pharos.sources.fetch.faers import fetch_faers
from pharos.sources.fetch.inbox import empty_inbox
from pharos.sources.fetch.names import fetch_names
from pharos.sources.fetch.openfda import fetch_openfda
from pharos.sources.fetch.outcome import PartlyDone
from pharos.sources.funnel import Funnel

fetch = typer.Typer(no_args_is_help=True)


@fetch.command()
def faers(
    since: Annotated[str | None, typer.Option(help="Go back to this quarter, such as 2019Q1.")] = None,
    json: Json = False,
) -> None:
    """FDA's quarterly extracts: those of the last eight that are missing."""
    first = Quarter.named_in(since or "")
    if since and not first:
        raise UsageError(f"--since takes a quarter such as 2019Q1, not {since!r}.")
    _fetch(fetch_faers, json, since=first)


@fetch.command()
def openfda(
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Go back to this receipt date.")] = None,
    bulk: Annotated[bool | None, typer.Option("--bulk/--api", help="Use the bulk files, or the paged API.")] = None,
    json: Json = False,
) -> None:
    """openFDA's reports: from where FDA's data ends or, at first, the last eight quarters in bulk."""
    route = None if bulk is None else "bulk" if bulk else "api"
    _fetch(fetch_openfda, json, route=route, since=since.date() if since else None)


@fetch.command()
def names(json: Json = False) -> None:
    """FDA's lists of brands and ingredients: UNII names, Drugs@FDA and the Purple Book."""
    home = open_home()
    with progress_bars() as progress:
        failures = fetch_names(home, progress=progress, actor=actor())
    files = home.name_files
    if home.settings.vocabulary.drug_names:
        warn("The files that vocabulary.drug_names names are in use, instead of the downloaded ones.")
    if json:
        print_json({"names": len(files.dictionary()), "files": files.digests, "failed": failures})
    elif files.paths:
        print(f"{len(files.dictionary()):,} drug names are known, from {', '.join(files.digests)}.")
    if failures:
        raise PharosError("\n".join(failures))


@fetch.command()
def inbox(json: Json = False) -> None:
    """The files in the inbox folder."""
    _fetch(empty_inbox, json)


@fetch.command()
def labels(
    product: Annotated[list[str] | None, typer.Option(help="This product, instead of all that are watched.")] = None,
    as_json: Json = False,
) -> None:
    """Download each product's label from openFDA, and check the team's own label files."""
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


def _fetch(work: Callable[..., Funnel], json: bool, **options: Any) -> None:
    try:
        with progress_bars() as progress:
            funnel = work(open_home(), progress=progress, actor=actor(), **options)
    except PartlyDone as failure:
        if failure.funnel.extracts:
            show_funnel(failure.funnel, json)
        raise
    show_funnel(funnel, json)
