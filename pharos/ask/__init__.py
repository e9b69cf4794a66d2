"""Answering a question from read-only tools, with the calls behind the answer."""

import json
from urllib.parse import urlencode

from pydantic import JsonValue

from pharos.accounts.rights import Principal, Right
from pharos.ask import wording
from pharos.ask.arguments import TOOLS
from pharos.ask.planning import plan
from pharos.ask.tools import Toolbox
from pharos.common.errors import UsageError
from pharos.home import Home
from pharos.llm.client import ChatMessage, Client, ModelError, Tool, Unusable, prompt
from pharos.llm.extraction import ExtractionError, extract_json
from pharos.llm.grounding import unsupported
from pharos.records.base import Value
from pharos.store.dataset import Dataset

MAX_QUESTION = 1000
MAX_TURNS = 5
MAX_CALLS = 12
_IN_EXPLORE = ("drug", "brand_only", "reaction", "since", "until", "country", "sex", "age_group", "outcome")


class Call(Value):
    tool: str
    arguments: dict[str, JsonValue] = {}
    # The arguments in words.
    filters: list[str] = []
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
    # Each set of filters that a call used, in words.
    filters: list[str] = []
    # If it is declined: the parts of the question that would have been left out, and where in the console to go on.
    declined: bool = False
    unused: list[str] = []
    explore: str | None = None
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
        answer = _by_rule(home, who, dataset, question)
        answer.calls, answer.note = [*earlier, *answer.calls], note
    _audit(home, who, dataset.source.id, answer.calls)
    return answer


def _by_rule(home: Home, who: Principal, dataset: Dataset, question: str) -> Answer:
    """Declines unless it understood the whole question, since a partial answer would look like a complete one."""
    planned, toolbox = plan(question, dataset, home.settings), Toolbox(home, who, dataset, for_model=False)
    if not planned.calls:
        understood = {name: value for name, value in planned.understood.items() if name in _IN_EXPLORE}
        explore = f"/explore?{urlencode({'source': dataset.source.id} | understood)}"
        text = wording.declined(planned.unused, home.settings.alerts.console_url + explore)
        return Answer(text=text, calls=[], declined=True, unused=planned.unused, explore=explore)
    calls = [_call(toolbox, tool, json.dumps(given)) for tool, given in planned.calls]
    filters = _filters(calls)
    texts = [*(f"Filters: {each}." for each in filters), *dict.fromkeys(call.text for call in calls)]
    return Answer(text="\n\n".join(texts), calls=calls, filters=filters)


def _filters(calls: list[Call]) -> list[str]:
    return list(dict.fromkeys("; ".join(call.filters) or "none" for call in calls if not call.failed))


def _converse(home: Home, toolbox: Toolbox, question: str, calls: list[Call]) -> Answer:
    """Adds to `calls`, so that they are on record even if the model then fails."""
    # Only the `cases` tool gives patient-level data, and it refuses where the model may not have any.
    client = Client(home, "ask", aggregate=True)
    tools = [Tool(name, getattr(toolbox, name).__doc__, arguments) for name, arguments in TOOLS.items()]
    instructions = prompt(home, "ask")
    messages: list[ChatMessage] = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
    for _ in range(MAX_TURNS):
        reply = client.chat(messages, tools)
        if not reply.calls:
            if all(call.failed for call in calls):
                raise Unusable("its answer rested on no tool's result")
            if unsupported(reply.text, [[call.text, call.data, *call.filters] for call in calls if not call.failed]):
                raise Unusable("its answer stated a number, date or id that no tool gave")
            return Answer(text=reply.text.strip(), calls=calls, filters=_filters(calls), model=home.settings.model.name)
        if len(calls) + len(reply.calls) > MAX_CALLS:
            break
        messages.append(reply.message)
        for wanted in reply.calls:
            calls.append(call := _call(toolbox, wanted.name, wanted.arguments))
            result = {"error": call.text} if call.failed else call.data or call.text
            messages.append(wanted.result(json.dumps(result, ensure_ascii=False)))
    raise Unusable(f"it did not finish within {MAX_TURNS} turns and {MAX_CALLS} calls")


def _call(toolbox: Toolbox, tool: str, written: str) -> Call:
    if tool not in TOOLS:
        return Call(tool="unknown", text=f"There is no such tool. There are: {', '.join(TOOLS)}.", failed=True)
    given = {}
    try:
        arguments = extract_json(written or "{}", TOOLS[tool])
        given = arguments.model_dump(mode="json", exclude_none=True)
        text, data = toolbox.run(tool, arguments)
    except (ExtractionError, UsageError) as error:
        return Call(tool=tool, arguments=given, text=toolbox.who.redacted(str(error)), failed=True)
    return Call(tool=tool, arguments=given, filters=arguments.in_words, text=text, data=data)


def _audit(home: Home, who: Principal, source: str, calls: list[Call]) -> None:
    """The question stays out of the log, since it may be about a patient."""
    made: JsonValue = [call.tool + " (failed)" * call.failed for call in calls]
    rows = [row for call in calls if call.tool == "cases" and isinstance(call.data, list) for row in call.data]
    read: JsonValue = [row["case_id"] for row in rows if isinstance(row, dict)]
    home.audit.append(home.audit.event(who.name, "question asked", source, new={"calls": made, "cases_read": read}))
