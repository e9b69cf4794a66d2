"""`pharos signals`: `list`, `show` and `open` are here."""

from typing import Annotated

import typer

from pharos.cli import queries, review, signal_work
from pharos.cli.common import Json, SignalId, SourceName, actor, open_home, print_json, warn
from pharos.common.wording import counted, product_key
from pharos.review.typed import choice

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(commands, name="signals", help="The review queue.")

_SCREENFUL = 40


@commands.command("list")
def list_signals(
    drug: Annotated[str | None, typer.Option(help="Only this product's.")] = None,
    state: Annotated[str | None, typer.Option(help="Only those in this state, or `open` for all not ended.")] = None,
    paged: Annotated[bool, typer.Option("--paged", help="Only those that were paged.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="How many.", show_default="a few; all in JSON")] = None,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """The signals that cannot wait, and then the highest priorities. JSON is in order of priority alone."""
    from pharos.agents.herald import attention
    from pharos.records.review import State
    from pharos.review import queue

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
        from pharos.cli.signal_views import print_queue

        today = home.clock().date()
        order = queue.pressing_first if limit or state or paged else queue.morning
        shown = order(found, today)[: limit or _SCREENFUL]
        print_queue(shown, home.sources(), today)
        more = f"; {len(found) - len(shown):,} more with --limit {len(found)}" if len(found) > len(shown) else ""
        print(f"{len(shown):,} of {counted(len(found), 'signal')}{more}. For one of them: pharos signals show ID")
    if drug and not everything and home.settings.product(drug) not in home.settings.products:
        warn(f"{where['drug']} is not a watched product.")
    for problem in attention(home):
        warn(problem)


@commands.command()
def show(
    signal_id: SignalId,
    source: Annotated[str, typer.Option(help="Give this source's evidence in full.")] = "",
    json: Json = False,
) -> None:
    """One signal: its figures, its reasons and what has been done about it."""
    from pharos.evidence import literature
    from pharos.operations.current import caveats, current_signal
    from pharos.review.attachments import attachments
    from pharos.review.queue import listed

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
        print_json(signal.model_dump(mode="json", exclude={"other_sources"}) | listed(signal) | more)
    else:
        from pharos.cli.signal_views import print_signal

        print_signal(signal, search.summary, attached)
    for caveat in caveats(home, signal):
        warn(caveat)


@commands.command("open")
def open_signal(
    product: Annotated[str, typer.Option("--product", "--drug", help="A watched product, or a drug that cases name.")],
    reaction: Annotated[str, typer.Option(help="A term, which no case need have, or a group.")],
    origin: Annotated[str, typer.Option(help="regulator, literature, case, study or other.")],
    reason: Annotated[str, typer.Option(help="Why it is a signal.")],
    reference: Annotated[str, typer.Option(help="The authority's procedure number, or the article's citation.")] = "",
    case: Annotated[list[str] | None, typer.Option(help="A case that it rests on. Can be repeated.")] = None,
    group: Annotated[bool, typer.Option("--group", help="Mean the group, where a term has the same name.")] = False,
    source: Annotated[str | None, typer.Option(help="The source to show it by. It has the cases of all.")] = None,
    json: Json = False,
) -> None:
    """Raise a signal from a regulator, an article or a single case. If the pair has one, the reason joins that."""
    from pharos.operations.current import published
    from pharos.review.queue import listed
    from pharos.review.raising import Raise, remarks

    home = open_home()
    raised = Raise.of(
        product=product,
        reaction=reaction,
        origin=origin,
        reason=reason,
        reference=reference,
        case_ids=case,
        source=source,
        group=group,
    )
    signal = published(home, raised.record(home, actor()))
    if json:
        print_json(listed(signal) | signal.model_dump(mode="json", include={"opened_as", "raisings"}))
    else:
        review.print_changed([signal], json=False)
    for remark in remarks(home, signal):
        warn(remark)


commands.add_typer(review.commands)
commands.add_typer(signal_work.commands)
commands.add_typer(queries.commands)
