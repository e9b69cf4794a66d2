"""`pharos signals queries` and `pharos narratives search`."""

from typing import Annotated

import typer

from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain, warn

commands = typer.Typer()
searching = typer.Typer()


@commands.command()
def queries(
    signal_id: Annotated[str, typer.Argument(metavar="ID", help="The signal.")],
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


@searching.command()
def search(
    text: Annotated[str, typer.Argument(help='Words and "quoted phrases" that must all be in the narrative.')],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most cases to print.")] = 10,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """The cases whose narratives match best."""
    from dataclasses import replace

    from pharos.common.wording import one_line
    from pharos.evidence.narratives.search import best_narratives
    from pharos.records.cases.selection import Selection

    home = open_home()
    dataset = home.dataset(source)
    among = Selection(dataset.source.id, scope="live", narrated=True)
    cases = best_narratives(dataset, among, text, limit).to_pylist()
    home.audit.append(home.audit.event(actor(), "cases listed", among.source, new={"cases": len(cases)}))
    if json:
        print_json(cases)
    else:
        print_plain(*(f"{case['case_id']}: {one_line(case['narrative'])}" for case in cases))
    matches, narrated = dataset.total(replace(among, text=text)), dataset.total(among)
    warn(f"Of the {narrated:,} narratives in source {among.source}, {matches:,} match.")
