"""An agent's prose: the model's where it passes every check, and otherwise the template's."""

import json
import logging
import re
from typing import NamedTuple

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from pharos.home import Home
from pharos.records.base import Value

_log = logging.getLogger(__name__)


class Prose(NamedTuple):
    text: str
    # The model that wrote it, to be named wherever the text is shown. None for the template's text.
    model: str | None = None


class _Answer(Value):
    text: str


def write(
    home: Home, agent: str, evidence: object, fallback: str, *, aggregate: bool = False, subject: str = ""
) -> Prose:
    """Prose about `evidence` (records, or anything that JSON can hold), by `templates/prompts/<agent>.txt`.

    Pass `aggregate` only if neither it nor `fallback` tells of any one patient: a remote model gets nothing else by
    default. `subject` names the signal or report in the audit log.
    """
    if not home.settings.model.enabled:
        return Prose(fallback)
    # Most runs have no model, and start sooner without these.
    from pharos.llm.client import Client, ModelError, Unusable, prompt
    from pharos.llm.grounding import unsupported

    client = Client(home, agent, aggregate=aggregate, subject=subject)
    if not client.allowed:
        return Prose(fallback)
    data: JsonValue = {"evidence": to_jsonable_python(evidence, inf_nan_mode="null"), "draft": fallback}

    def check(answer: _Answer) -> None:
        if len(answer.text.split()) < 3 or re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", answer.text):
            raise Unusable("the text was not prose")
        if invented := unsupported(answer.text, data):
            advice = f"These are not in the evidence: {', '.join(invented[:10])}."
            raise Unusable("the text stated a number, date or id that is not in the evidence", advice)

    # As JSON in a turn of its own, no narrative can pass for a part of the instructions.
    question = {"role": "user", "content": json.dumps(data, ensure_ascii=False)}
    try:
        messages = [{"role": "system", "content": prompt(home, agent)}, question]
        return Prose(client.extract(messages, _Answer, check).text.strip(), home.settings.model.name)
    except ModelError as error:
        _log.warning("%s uses the template's text: %s.", agent.upper(), error)
        return Prose(fallback)
