"""`pharos signals`: reading and raising signals. Its other commands are in `decisions` and `signal_work`.

Counting cases needs libraries that would double the start-up of the other commands, so those imports are in functions.
"""

from typing import Annotated

import typer

from pharos.agents.herald import attention
from pharos.cli import decisions, signal_work
from pharos.cli.common import Json, SignalId, SourceName, actor, open_home, print_json, warn
from pharos.cli.signal_views import print_queue, print_signal
from pharos.common.errors import NotFound
from pharos.common.wording import counted, product_key
from pharos.evidence import literature
from pharos.records.review import State
from pharos.review import queue
from pharos.review.attachments import attachments
from pharos.review.raising import Raise, remarks
from pharos.review.typed import choice

signals = typer.Typer(no_args_is_help=True)

_SCREENFUL = 40


@signals.command("list")
def list_signals(
    drug: Annotated[str | None, typer.Option(help="Only this product's.")] = None,
    state: Annotated[str | None, typer.Option(help="Only those in this state, or `open` for all not ended.")] = None,
    paged: Annotated[bool, typer.Option("--paged", help="Only those that were paged.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="How many.", show_default="a few; all in JSON")] = None,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """The signals that cannot wait, and then the highest priorities. JSON is in order of priority alone."""
    states = list(State)
    if state:
        states = [s for s in State if not s.ended] if state.lower() == "open" else [choice(State, state, "state")]
    home = open_home()
    where = {"drug": product_key(drug or ""), "source": (source or "").lower()}
    everything = queue.signals(home, reasons=json, **{name: value for name, value in where.items() if value})
    found = [signal for signal in everything if signal.state in states and (signal.paged or not paged)]
    if json:
        print_json([queue.listed(signal) for signal in found[:limit]])
    else:
        today = home.clock().date()
        order = queue.pressing_first if limit or state or paged else queue.morning
        shown = order(found, today)[: limit or _SCREENFUL]
        print_queue(shown, home.sources(), today)
        more = f"; {len(found) - len(shown):,} more with --limit {len(found)}" if len(found) > len(shown) else ""
        print(f"{len(shown):,} of {counted(len(found), 'signal')}{more}. For one of them: pharos signals show ID")
    if drug and not everything and home.settings.product(drug) not in home.settings.products:
        warn(f"{where['drug']} is not a watched product.")
    warn(*attention(home))


@signals.command()
def show(
    signal_id: SignalId,
    source: Annotated[str, typer.Option(help="Give this source's evidence in full.")] = "",
    json: Json = False,
) -> None:
    """One signal: its figures, its reasons and what has been done about it."""
    from pharos.operations.current import caveats, current_signal

    home = open_home()
    signal = current_signal(home, signal_id)
    if source:
        signal = signal.seen_in(home.dataset(source).source.id)
    search, attached = literature.for_signal(home, signal), attachments(home.records, signal.id)
    if json:
        sources = [each.model_dump(mode="json") | each.measures.model_dump() for each in signal.by_source]
        more = {
            "by_source": sources,
            "disagreement": signal.disagreement,
            "literature": search,
            "attachments": attached,
        }
        print_json(signal.model_dump(mode="json", exclude={"other_sources"}) | queue.listed(signal) | more)
    else:
        print_signal(signal, search.summary, attached)
    warn(*caveats(home, signal))


@signals.command("open")
def open_signal(
    context: typer.Context,
    product: Annotated[str, typer.Option("--product", "--drug", help="A watched product, or a drug that cases name.")],
    reaction: Annotated[str, typer.Option(help="A term, which no case need have, or a group.")],
    origin: Annotated[str, typer.Option(help="regulator, literature, case, study or other.")],
    reason: Annotated[str, typer.Option(help="Why it is a signal.")],
    reference: Annotated[str, typer.Option(help="The authority's procedure number, or the article's citation.")] = "",
    case_ids: Annotated[
        list[str] | None, typer.Option("--case", help="A case that it rests on. Can be repeated.")
    ] = None,
    group: Annotated[bool, typer.Option("--group", help="Mean the group, where a term has the same name.")] = False,
    source: Annotated[str | None, typer.Option(help="The source to show it by. It has the cases of all.")] = None,
    json: Json = False,
) -> None:
    """Raise a signal from a regulator, an article or a single case. If the pair has one, the reason joins that."""
    from pharos.operations.current import published

    home = open_home()
    raised = Raise.of(**{name: value for name, value in context.params.items() if name != "json"})
    signal = published(home, raised.record(home, actor()))
    if json:
        print_json(queue.listed(signal) | signal.model_dump(mode="json", include={"opened_as", "raisings"}))
    else:
        decisions.print_changed([signal], json=False)
    warn(*remarks(home, signal))


@signals.command()
def queries(
    signal_id: Annotated[str, typer.Argument(metavar="ID", help="The signal.")],
    figure: Annotated[
        str | None, typer.Option(help="Only this one: cases, rise, measures, weekly, course, countries or subgroups.")
    ] = None,
    json: Json = False,
) -> None:
    """The ES|QL that gives each of a signal's figures, ready to paste into Kibana."""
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


signals.add_typer(decisions.commands)
signals.add_typer(signal_work.commands)
