"""`pharos signals queries`."""

from typing import Annotated

import typer

from pharos.cli.common import Json, open_home, print_json, warn

commands = typer.Typer()


@commands.command()
def queries(
    signal_id: Annotated[str, typer.Argument(metavar="ID")],
    figure: Annotated[
        str | None, typer.Option(help="Only this one: cases, rise, measures, weekly, course, countries or subgroups.")
    ] = None,
    json: Json = False,
) -> None:
    """The ES|QL that gives each of a signal's figures, ready to paste into Kibana."""
    from pharos.common.errors import NotFound
    from pharos.evidence.figure_queries import figure_queries
    from pharos.operations.current import current_signal

    home = open_home()
    signal = current_signal(home, signal_id)
    found = figure_queries(home.dataset(signal.source), home.settings, signal, case_ids=True)
    if figure:
        if figure.lower() not in found:
            raise NotFound(f"Signal {signal.id} has no figure `{figure}`. It has: {', '.join(found)}.")
        found = {figure.lower(): found[figure.lower()]}
    if json:
        print_json({name: each._asdict() for name, each in found.items()})
    else:
        print("\n\n".join(f"// {title}. {note}".rstrip() + f"\n{query}" for title, query, note in found.values()))
    if not home.settings.elasticsearch.chosen:
        warn("This home's cases are not in Elasticsearch, so these queries have nothing to run on yet.")
