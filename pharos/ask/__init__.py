"""Answering a question from read-only tools, with the calls behind the answer."""

import json

from pydantic import JsonValue

from pharos.accounts.rights import Principal, Right
from pharos.ask.planning import plan
from pharos.ask.tools import Toolbox
from pharos.common.errors import UsageError
from pharos.home import Home
from pharos.llm.client import Client, Message, ModelError, Tool, Unusable
from pharos.llm.extraction import ExtractionError, extract_json
from pharos.llm.grounding import unsupported
from pharos.llm.prompts import prompt
from pharos.records.base import Value

MAX_QUESTION = 1000
MAX_TURNS = 5
MAX_CALLS = 12
_NOT_UNDERSTOOD = (
    "The question names no drug that the data has, and no signal or case id. Try: “Is pancreatitis on the label of "
    "semaglutide?”, “semaglutide and ileus by month” or “Which signals are open?”"
)


class Call(Value):
    tool: str
    arguments: dict[str, JsonValue] = {}
    # The result in words or, if the call failed or was refused, why.
    text: str
    failed: bool = False
    data: JsonValue = None

    @property
    def shown(self) -> str:
        given = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in self.arguments.items())
        return f"{self.tool}({given})"


class Answer(Value):
    text: str
    calls: list[Call]
    # The model that wrote the text, to be named beside it.
    model: str | None = None
    # Why a model that is set up did not write it.
    note: str | None = None


def ask(home: Home, who: Principal, question: str, source: str | None = None) -> Answer:
    who.require(Right.READ_AGGREGATES)
    if not 0 < len(question.strip()) <= MAX_QUESTION:
        raise UsageError(f"Ask a question of at most {MAX_QUESTION:,} characters.")
    dataset, note, earlier = home.dataset(source), None, list[Call]()
    answer = None
    if home.settings.model.enabled:
        try:
            answer = _converse(home, Toolbox(home, who, dataset, for_model=True), question, earlier)
        except ModelError as error:
            note = f"Answered without the model: {error}."
    if answer is None:
        toolbox = Toolbox(home, who, dataset, for_model=False)
        calls = [_call(toolbox, tool, json.dumps(given)) for tool, given in plan(question, dataset, home.settings)]
        shown = calls or [call for call in earlier if not call.failed]
        text = "\n\n".join(dict.fromkeys(call.text for call in shown)) or _NOT_UNDERSTOOD
        answer = Answer(text=text, calls=[*earlier, *calls], note=note)
    _audit(home, who, dataset.source.id, answer.calls)
    return answer


def _converse(home: Home, toolbox: Toolbox, question: str, calls: list[Call]) -> Answer:
    """Adds to `calls`, so that they are on record even if the model then fails."""
    # Only the `cases` tool gives patient-level data, and it refuses where the model may not have any.
    client = Client(home, "ask", aggregate=True)
    tools = [Tool(name, run.__doc__ or "", arguments) for name, (arguments, run) in toolbox.tools.items()]
    instructions = prompt(home, "ask")
    messages: list[Message] = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
    for _ in range(MAX_TURNS):
        reply = client.chat(messages, tools)
        if not reply.calls:
            if all(call.failed for call in calls):
                raise Unusable("its answer rested on no tool's result")
            if unsupported(reply.text, [[call.text, call.data] for call in calls if not call.failed]):
                raise Unusable("its answer stated a number, date or id that no tool gave")
            return Answer(text=reply.text.strip(), calls=calls, model=home.settings.model.name)
        if len(calls) + len(reply.calls) > MAX_CALLS:
            break
        messages.append(reply.message)
        for wanted in reply.calls:
            calls.append(call := _call(toolbox, wanted.name, wanted.arguments))
            result = {"error": call.text} if call.failed else call.data or call.text
            messages.append(wanted.result(json.dumps(result, ensure_ascii=False)))
    raise Unusable(f"it did not finish within {MAX_TURNS} turns and {MAX_CALLS} calls")


def _call(toolbox: Toolbox, tool: str, written: str) -> Call:
    if tool not in toolbox.tools:
        return Call(tool="unknown", text=f"There is no such tool. There are: {', '.join(toolbox.tools)}.", failed=True)
    model, run = toolbox.tools[tool]
    given = {}
    try:
        arguments = extract_json(written or "{}", model)
        given = arguments.model_dump(exclude_none=True)
        text, data = run(arguments)
    except (ExtractionError, UsageError) as error:
        return Call(tool=tool, arguments=given, text=str(error), failed=True)
    return Call(tool=tool, arguments=given, text=text, data=data)


def _audit(home: Home, who: Principal, source: str, calls: list[Call]) -> None:
    """The question stays out of the log, since it may be about a patient."""
    made: JsonValue = [call.tool + " (failed)" * call.failed for call in calls]
    rows = [row for call in calls if call.tool == "cases" and isinstance(call.data, list) for row in call.data]
    read: JsonValue = [row["case_id"] for row in rows if isinstance(row, dict)]
    home.audit.append(home.audit.event(who.name, "question asked", source, new={"calls": made, "cases_read": read}))
