"""`pharos drugs`: what counts as a product."""

from typing import Annotated

import typer

from pharos.cli.common import Json, SourceName, open_home, print_json, print_rows, warn
from pharos.common import wording
from pharos.screen.unresolved import name_caveats
from pharos.vocabulary.spellings import Spelling, counted, describe, near_misses


def drugs(
    name: Annotated[str, typer.Argument(help="A watched product, an ingredient or a brand.")],
    source: SourceName = None,
    limit: Annotated[int, typer.Option(min=1, help="Rows to show in each table. --json gives all.")] = 25,
    as_json: Json = False,
) -> None:
    home = open_home()
    dataset, product = home.dataset(source), home.settings.product(name)
    names = dataset.drug_names
    cases = dataset.total(dataset.everything.where(dataset.product(product)))
    brands_known = not len(names.reported.unresolved("suspect_drugs"))
    meanings = [describe(meaning, brands_known=brands_known) for meaning in names.meanings(product)]
    taken, missed = counted(names, product), near_misses(names, product)
    nearest = [] if cases else names.nearest(name)
    notes = name_caveats(dataset, product)
    warn(*notes)
    if as_json:
        summary = {"drug": product.name, "source": dataset.source.id, "cases": cases, "meaning": " ".join(meanings)}
        print_json(summary | {"counted": taken, "near_misses": missed, "nearest": nearest, "notes": notes})
        return
    if cases:
        print(
            *meanings,
            f"It is a suspect drug in {wording.counted(cases, 'case')} of source {dataset.source.id}.",
            sep="\n",
        )
    else:
        advice = wording.nearest_names(nearest)
        print(f"No case of source {dataset.source.id} has {product.name} as a suspect drug.{advice}")
    _show("Counted (a case with two spellings is in both rows)", taken, limit)
    _show("Not counted (to count a name, add it to the product's `synonyms` in pharos.toml)", missed, limit)


def _show(title: str, spellings: list[Spelling], limit: int) -> None:
    if not spellings:
        return
    print(f"\n{title}")
    print_rows(
        [
            {"cases": s.cases, "reported_as": s.name, "ingredients_given": s.ingredients, "why": s.why}
            for s in spellings[:limit]
        ]
    )
    if len(spellings) > limit:
        print(f"... and {len(spellings) - limit:,} more; raise --limit to see them.")
