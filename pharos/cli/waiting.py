"""`pharos waiting`."""

from typing import Annotated

import typer

from pharos.agents.herald import attention
from pharos.cli.common import Json, actor, open_home, print_json, print_rows, warn
from pharos.operations.waiting import person_named, waiting_for


def waiting(
    person: Annotated[str | None, typer.Argument(help="An account or owner.", show_default="you")] = None,
    json: Json = False,
) -> None:
    home = open_home()
    who = person_named(home, person or actor())
    tasks = waiting_for(home, who)
    if json:
        print_json(tasks)
    elif tasks:
        print_rows([{"what": t.kind, "id": t.subject, "about": f"{t.title}. {t.note}", "due": t.due} for t in tasks])
    else:
        print(f"Nothing waits for {who.name}.")
    warn(*attention(home))
