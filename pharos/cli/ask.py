"""`pharos ask`."""

from typing import Annotated

import typer

from pharos.accounts.rights import Principal, Role
from pharos.ask import ask as answer_to
from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain


def ask(
    question: Annotated[list[str], typer.Argument(help="The question, in plain English. It needs no quotes.")],
    role: Annotated[Role, typer.Option(help="Ask with this role's rights.")] = Role.REVIEWER,
    source: SourceName = None,
    json: Json = False,
) -> None:
    answer = answer_to(open_home(), Principal(actor(), role), " ".join(question), source)
    if json:
        return print_json(answer)
    lines = [answer.text, "", *filter(None, (answer.note, answer.model and f"Written by {answer.model}, from:"))]
    lines += [f"→ {call.shown}{' failed or was refused' * call.failed}" for call in answer.calls]
    return print_plain(*lines)
