"""Replies from a real model, through the extractor and the prose checks. Run by hand against a local server:

    llama-server -m MODEL.gguf --host 127.0.0.1 --port 8080 -c 4096
    python -m tests.drills.real_model http://127.0.0.1:8080/v1 [REPLIES]

A value is wrong if it is not the one that the reply holds, as judged by a second, slower reading of the reply. The
model may well misread the question: that is counted apart, and is no fault of the extractor.
"""

import ast
import json
import random
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path

import openai
from pydantic import BaseModel

from pharos import ExtractionError, extract_json
from pharos.home import Home
from pharos.llm.prose import write
from pharos.settings import Settings

QUESTIONS = (
    'Return JSON with the keys "drug" and "cases".',
    "Write a Python dict with the keys 'drug' and 'cases' for that sentence.",
    'For "Aspirin had 3 cases" the JSON is {"drug": "Aspirin", "cases": 3}. Give the JSON for the first sentence.',
    'Explain, then give a json code block with the keys "drug" and "cases".',
    'Fill in {"drug": ..., "cases": ...}',
)


class Count(BaseModel):
    drug: str
    cases: int


def every_reading(reply):
    """Each value that any stretch of the reply from a { to a } spells, by the standard library's parsers."""
    starts, ends = ([place for place, letter in enumerate(reply) if letter == brace] for brace in "{}")
    found = set()
    for start, end, parse in product(starts, ends, (json.loads, ast.literal_eval)):
        with suppress(ValueError, SyntaxError, TypeError):
            found.add(Count.model_validate(parse(reply[start : end + 1])).model_dump_json())
    return found


def extraction(url, replies):
    client, draw, tally = openai.OpenAI(base_url=url, api_key="none"), random.Random(1), Counter()
    schema = {"type": "json_schema", "json_schema": {"name": "Count", "schema": Count.model_json_schema()}}
    for number in range(replies):
        truth = Count(drug=draw.choice(["Cardivex", "Warfarin", "Metformin"]), cases=draw.randrange(5, 900))
        question = f'"{truth.drug} had {truth.cases} cases." {QUESTIONS[number % len(QUESTIONS)]}'
        completion = client.chat.completions.create(
            model="local",
            messages=[{"role": "user", "content": question}],
            temperature=0.7,
            seed=number,
            max_tokens=14 if number % 7 == 0 else 90,
            **({"response_format": schema} if number % 3 == 0 else {}),
        )
        reply = completion.choices[0].message.content or ""
        readings = every_reading(reply)
        try:
            value = extract_json(reply, Count)
        except ExtractionError as error:
            outcome = f"refused ({len(readings)} readings): {str(error).partition(':')[0]}"
        else:
            read = "the truth" if value == truth else "the model's own mistake"
            outcome = f"read {read}" if readings == {value.model_dump_json()} else "WRONG"
        tally[outcome] += 1
        print(outcome, repr(reply), sep="\t", flush=True)
    return tally


def prose(url):
    with tempfile.TemporaryDirectory() as folder:
        model = {"url": url, "name": "local", "max_tokens": 120, "timeout_seconds": 300}
        home = Home(Path(folder), Settings.model_validate({"model": model}))
        evidence = {"drug": "CARDIVEX", "reaction": "BLINDNESS", "cases": 52, "prr": 23.1}
        for agent in ("sentinel", "analyst", "scribe"):
            print(agent, write(home, agent, evidence, "CARDIVEX has 52 cases of BLINDNESS, with a PRR of 23.1."))


if __name__ == "__main__":
    outcomes = extraction(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 50)
    print(*(f"{count:3} {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
    prose(sys.argv[1])
    sys.exit(bool(outcomes["WRONG"]))
