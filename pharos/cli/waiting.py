"""`pharos waiting`."""

from typing import Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json, print_rows, warn

app = typer.Typer()


@app.command()
def waiting(
    person: Annotated[str | None, typer.Argument(help="An account or owner.", show_default="you")] = None,
    json: Json = False,
) -> None:
    """What waits for a person: pages, signals, actions, periodic reviews and documents."""
    from pharos.agents.herald import attention
    from pharos.operations.waiting import person_named, waiting_for

    home = open_home()
    who = person_named(home, person or actor())
    tasks = waiting_for(home, who)
    if json:
        print_json(tasks)
    elif tasks:
        print_rows([{"what": t.kind, "id": t.subject, "about": f"{t.title}. {t.note}", "due": t.due} for t in tasks])
    else:
        print(f"Nothing waits for {who.name}.")
    for problem in attention(home):
        warn(problem)
