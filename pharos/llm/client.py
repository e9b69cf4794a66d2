"""Talking to the language model. Every call is checked against the budget, metered and audited."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from jinja2 import TemplateError
from pydantic import BaseModel, JsonValue

from pharos.common.templating import environment
from pharos.home import Home
from pharos.llm.endpoint import ModelError, RequestRefused, request
from pharos.llm.extraction import ExtractionError, extract_json
from pharos.llm.meter import current_meter
from pharos.records.base import Value

if TYPE_CHECKING:
    from openai import OpenAI

__all__ = ["ChatMessage", "Client", "ModelError", "ModelReply", "Tool", "ToolCall", "Unusable"]

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
ChatMessage = Mapping[str, Any]
"""A message in the chat API's form: `role`, `content` and so on."""

# For estimating tokens before a call, or if a server reports none. Figures take more tokens than prose.
_BYTES_PER_TOKEN = 3
_MAX_REPLY = 100_000

_log = logging.getLogger(__name__)
# Some models take no temperature but their own, and Mistral knows the limit on tokens only by its older name.
_OPTIONAL_PARAMETERS = {"temperature", "max_completion_tokens"}
_refused_parameters: defaultdict[tuple[str | None, str | None], set[str]] = defaultdict(set)


class Unusable(ModelError):
    """A reply came, and failed a check. `advice` may quote it, so it is for the model alone."""

    def __init__(self, why: str, advice: str = "") -> None:
        super().__init__(why)
        self.advice = advice or why


class Tool(NamedTuple):
    name: str
    description: str
    arguments: type[BaseModel]


class ToolCall(Value):
    id: str
    name: str
    # As the model wrote them: read them with `extract_json`.
    arguments: str
    # Gemini signs its reasoning here, and refuses the next turn unless this comes back unchanged.
    extra_content: JsonValue = None

    @property
    def as_sent(self) -> ChatMessage:
        call = {"id": self.id, "type": "function", "function": {"name": self.name, "arguments": self.arguments}}
        return call if self.extra_content is None else call | {"extra_content": self.extra_content}

    def result(self, content: str) -> ChatMessage:
        return {"role": "tool", "tool_call_id": self.id, "content": content}


class ModelReply(Value):
    text: str
    calls: list[ToolCall]
    cut_off: bool
    input_tokens: int
    output_tokens: int

    @property
    def message(self) -> ChatMessage:
        """The reply as a turn of the conversation."""
        calls = [call.as_sent for call in self.calls]
        return {"role": "assistant", "content": self.text} | ({"tool_calls": calls} if calls else {})


class Client:
    """One agent's use of the model. Its methods raise `ModelError`.

    Unless the caller vouches that what it sends is `aggregate`, with nothing about any one patient, nothing is sent
    to an endpoint that may not have case text.
    """

    def __init__(self, home: Home, agent: str, *, aggregate: bool = False, subject: str = "") -> None:
        self._home, self._agent, self._subject = home, agent.upper(), subject
        self._settings = home.settings.model
        self._meter = current_meter(self._settings)
        self.allowed = self._settings.enabled and (aggregate or self._settings.takes_cases)

    def chat(self, messages: Sequence[ChatMessage], tools: Sequence[Tool] = ()) -> ModelReply:
        """One whole reply, with text or tool calls."""
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.arguments.model_json_schema()}
            for tool in tools
        ]
        options = {"tools": [{"type": "function", "function": each} for each in functions]} if tools else {}
        return self._call(messages, options, lambda reply: reply)

    def extract(
        self, messages: Sequence[ChatMessage], model: type[M], check: Callable[[M], None] = lambda _: None
    ) -> M:
        """A value that fits `model`, and for which `check` does not raise `Unusable`. Asks twice at most."""
        turns = list(messages)
        schema = {"name": model.__name__.strip("_"), "schema": model.model_json_schema()}
        options = {"response_format": {"type": "json_schema", "json_schema": schema}}

        def read(reply: ModelReply) -> M:
            turns.append({"role": "assistant", "content": reply.text})
            try:
                value = extract_json(reply.text, model)
            except ExtractionError as error:
                raise Unusable("the reply held no single value that fits", str(error)) from None
            check(value)
            return value

        try:
            return self._call(messages, options, read)
        except RequestRefused:
            # Not every server takes a schema.
            return self._call(messages, {}, read)
        except Unusable as fault:
            # Chat templates want the roles to alternate.
            turns += [] if len(turns) > len(messages) else [{"role": "assistant", "content": "…"}]
            again = {"role": "user", "content": f"That reply was rejected: {fault.advice}\nAnswer once more."}
            return self._call([*turns, again], options, read)

    def _call(self, messages: Sequence[ChatMessage], options: Mapping[str, Any], read: Callable[[ModelReply], T]) -> T:
        """Send the request. If the server refuses an optional parameter, remember that and send it again without."""
        settings = self._settings
        refused = _refused_parameters[settings.url, settings.name]
        while True:
            limit = "max_tokens" if "max_completion_tokens" in refused else "max_completion_tokens"
            parameters = {limit: settings.max_tokens, **options}
            if "temperature" not in refused:
                parameters["temperature"] = dict(settings.temperature).get(self._agent.lower(), 0.0)
            try:
                return self._send(messages, parameters, read)
            except RequestRefused as refusal:
                if refusal.parameter in ("max_tokens", "max_completion_tokens") and limit == "max_tokens":
                    # The server objected to the limit's size, and not to its name.
                    refused.discard("max_completion_tokens")
                    raise
                if refusal.parameter not in _OPTIONAL_PARAMETERS - refused:
                    raise
                refused.add(refusal.parameter)
                _log.warning("%s. From now on it is asked without that.", refusal)

    def _send(self, messages: Sequence[ChatMessage], options: Mapping[str, Any], read: Callable[[ModelReply], T]) -> T:
        """Make one call, if the settings and the budget allow it, and meter and audit it."""
        settings = self._settings
        if not settings.url:
            raise ModelError("no model is set up: see [model] in pharos.toml")
        if not self.allowed:
            raise ModelError("case text may not go to this model (model.send_cases)")
        body = {"model": settings.name, "messages": list(messages), **options}
        sent = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        estimate = len(sent) // _BYTES_PER_TOKEN
        if refusal := self._meter.refusal(estimate):
            raise ModelError(refusal)
        reply = None
        try:
            reply = request(
                settings.url, "MODEL_API_KEY", settings.timeout_seconds, lambda to: _ask(to, body, estimate)
            )
            _require_whole(reply)
            value = read(reply)
        except ModelError as error:
            self._record(sent, reply, error)
            raise
        self._record(sent, reply, None)
        return value

    def _record(self, sent: bytes, reply: ModelReply | None, error: ModelError | None) -> None:
        tokens = (reply.input_tokens, reply.output_tokens) if reply else (0, 0)
        self._meter.record(
            self._agent, *tokens, answered=bool(reply) or isinstance(error, RequestRefused), used=not error
        )
        # Hashes stand for the texts, which may be about a patient.
        entry: JsonValue = {
            "model": self._settings.name,
            "outcome": str(error or "used"),
            "request": hashlib.sha256(sent).hexdigest(),
            "reply": hashlib.sha256(json.dumps(reply.message).encode()).hexdigest() if reply else None,
            "input_tokens": tokens[0],
            "output_tokens": tokens[1],
            "cost": self._meter.cost(*tokens),
        }
        self._home.audit.append(self._home.audit.event(self._agent, "model called", self._subject, new=entry))


def _require_whole(reply: ModelReply) -> None:
    if reply.cut_off:
        raise Unusable("the reply was cut off", "It was cut off. Be much shorter.")
    if not (reply.text.strip() or reply.calls):
        raise Unusable("the reply was empty")


def _ask(client: "OpenAI", body: Mapping[str, Any], estimate: int) -> ModelReply:
    completion = client.chat.completions.create(**body)
    choice, usage = completion.choices[0], completion.usage
    content: Any = choice.message.content or ""
    if isinstance(content, list):
        # Mistral's reasoning models answer in parts, some of which are their thinking.
        content = "".join(part["text"] for part in content if part["type"] == "text")
    # Half of a surrogate pair could be neither stored nor sent back.
    text = content.encode(errors="replace").decode()
    calls = [
        ToolCall(
            id=call.id,
            name=call.function.name,
            arguments=call.function.arguments,
            extra_content=getattr(call, "extra_content", None),
        )
        for call in choice.message.tool_calls or ()
    ]
    written = len(text.encode()) + sum(len(call.arguments) for call in calls)
    return ModelReply(
        text=text,
        calls=calls,
        cut_off=choice.finish_reason in ("length", "content_filter") or written > _MAX_REPLY,
        input_tokens=(usage and usage.prompt_tokens) or estimate,
        output_tokens=(usage and usage.completion_tokens) or written // _BYTES_PER_TOKEN,
    )


def prompt(home: Home, agent: str) -> str:
    name = f"{agent.lower()}.txt"
    try:
        return environment(home.path, "prompts").get_template(name).render()
    except (TemplateError, UnicodeDecodeError) as error:
        raise ModelError(f"templates/prompts/{name} cannot be used: {error}") from None
