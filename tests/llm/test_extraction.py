import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, RootModel

from pharos import ExtractionError, extract_json


class Verdict(BaseModel):
    text: str
    cases: list[int]
    serious: bool | None = None


GOOD = '{"text": "ok", "cases": [1]}'
OTHER = '{"text": "example", "cases": []}'
texts = st.text(st.sampled_from("{}[]\"',:\\`<>/ \nthink日") | st.characters(codec="utf-8"), max_size=30)
verdicts = st.builds(
    Verdict,
    text=texts | st.just(f"</think> {OTHER} <think>"),
    cases=st.lists(st.integers(), max_size=3),
    serious=st.none() | st.booleans(),
)
SPELLINGS = st.sampled_from(
    [
        json.dumps,
        lambda value: json.dumps(value, indent=2, ensure_ascii=False),
        lambda value: json.dumps(value)[:-1] + ", }",
    ]
)
BEFORE = st.sampled_from(
    [
        "",
        "Here's the answer:\n```json\n",
        f"<think>Perhaps {OTHER}, or {{'te</think>",
        f"Perhaps {OTHER}.</think>\n",
        "The set {a, b} and f(x) { return; } } {{ ",
        'As in {"text": "...", "cases": [...]}: ',
        'You asked for {"text": "<prose>", "cases": "<ids>"}. ',
        'The schema is {"type": "object", "properties": {"text": {"type": "string"}}}. ',
    ]
)
AFTER = st.sampled_from(["", "\n```", " That's all {sic}.", ' It has the form {"text": ..., "cases": ...}', " {} }"])


@given(verdicts, SPELLINGS, BEFORE, AFTER)
def test_the_value_is_found_however_it_is_wrapped(verdict, spell, before, after):
    assert extract_json(before + spell(verdict.model_dump()) + after, Verdict) == verdict


@given(st.text(st.sampled_from("ab'\"\\{}:, \né"), max_size=12), st.none() | st.booleans())
def test_a_python_dict_is_read(text, serious):
    value = {"text": text, "cases": [1, 2], "serious": serious}
    assert extract_json(f"It's {value!r}", Verdict).model_dump() == value


@given(verdicts, SPELLINGS, st.sampled_from(["", f"For example {OTHER}. Mine: "]), st.data())
def test_a_reply_cut_anywhere_after_its_first_quote_is_an_error(verdict, spell, before, data):
    whole = spell(verdict.model_dump())
    end = data.draw(st.integers(whole.index('"') + 1, len(whole) - 1))
    with pytest.raises(ExtractionError, match="cut off"):
        extract_json(before + whole[:end], Verdict)


@given(verdicts, verdicts)
def test_two_values_must_agree(first, second):
    assert extract_json(f"{first.model_dump_json()} I repeat: {first.model_dump_json(indent=1)}", Verdict) == first
    if first != second:
        with pytest.raises(ExtractionError, match="two different"):
            extract_json(f"{first.model_dump_json()} or {second.model_dump_json()}", Verdict)


@given(
    st.lists(st.sampled_from([*"{}[]\"',:\\ ", '"text"', '"cases"', "<think>", "</think>", "1", "NaN"]), max_size=25)
)
def test_noise_gives_an_extraction_error_and_nothing_else(pieces):
    with pytest.raises(ExtractionError):
        extract_json("".join(pieces), Verdict)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "no JSON"),
        (f"<think>{GOOD}", "cut off"),
        (f"[{GOOD},", "cut off"),
        (f'{{"answer": {GOOD}, "but', "cut off"),
        (f'{{"example": {GOOD}}}', "text: Field required"),
        (f'{{"a": oops, "example": {GOOD}}}', "malformed"),
        (f'Like {OTHER}. So: {{"text": "he said "no" twice", "cases": [1]}}', "malformed"),
        (f'Like {OTHER}. So: {{"text": "a" "cases": [1]}}', "malformed"),
        ('{"text": "a", "text": "b", "cases": []}', "two different"),
        ('{"text": "a", "cases": [1 2]}', "malformed"),
        ('{"text": "a", "cases": [NaN]}', "not a number"),
        ('{"text": "a", "cases": ["many"]}', "cases.0"),
        ('{"a":' * 200, "nested"),
    ],
)
def test_doubt_is_an_error(reply, cause):
    with pytest.raises(ExtractionError, match=cause):
        extract_json(reply, Verdict)


def test_a_model_of_defaults_does_not_take_any_object():
    class Options(BaseModel):
        limit: int = 5

    assert extract_json('Use {} or {"other": 1}, so {"limit": 2}', Options).limit == 2
    assert extract_json("{}", Options).limit == 5


def test_lists_of_objects():
    assert extract_json(f"[{GOOD}]", Verdict).text == "ok"
    assert len(extract_json(f"Both: [{GOOD}, {OTHER},]", RootModel[list[Verdict]]).root) == 2


@pytest.mark.parametrize("noise", ["{", "{ ", "[ ", "}", "<think></think>", "'", '"', "\\", " "])
def test_a_megabyte_of_noise_is_passed_over(noise):
    """Quadratic time would take hours."""
    assert extract_json(f"{noise * (1_000_000 // len(noise))} so {GOOD}", Verdict).text == "ok"
