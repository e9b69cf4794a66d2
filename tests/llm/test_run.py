"""Whatever the model does, a run opens and pages the same signals, with the same figures."""

import shutil

import pytest

from pharos.agents import pipeline
from pharos.home import Home
from pharos.records.signal import Signal
from pharos.settings import Settings
from tests.support.clock import FakeClock
from tests.support.model import TRICKLE, says, scripted_model, writes
from tests.support.story import PRODUCTS, up_to_the_news

DECIDED = {"id", "tier", "measures", "rise", "paged", "priority", "state"}


def opened(path, **model):
    return Home(path, Settings.model_validate({"products": PRODUCTS, "model": model}), FakeClock())


def run(before, path, **model):
    home = opened(shutil.copytree(before, path, dirs_exist_ok=True), **model)
    record, signals = pipeline.run(home), list(home.records.scan(Signal))
    assert record.outcome == "done" and record.paged
    reasons = [reason for signal in signals for reason in (*signal.reasons, *signal.annotations)]
    written = [reason.text for reason in reasons if "model" in reason.figures]
    decided = [signal.model_dump(include=DECIDED) for signal in signals]
    return record, written, (decided, [reason for reason in reasons if "model" not in reason.figures], record.filed)


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    up_to_the_news(opened(path := tmp_path_factory.mktemp("before")), tmp_path_factory.mktemp("quarters"))
    return path


@pytest.fixture(scope="module")
def without_model(before, tmp_path_factory):
    return run(before, tmp_path_factory.mktemp("plain"))[2]


@pytest.mark.parametrize(
    "answer",
    [writes("The PRR is 0.3141, on 987 cases."), TRICKLE, says("")],
    ids=["invents", "hangs", "says nothing"],
)
def test_a_failing_model_leaves_no_trace_on_a_signal(before, without_model, tmp_path, answer):
    with scripted_model(answer) as server:
        record, written, outcome = run(before, tmp_path, **server.settings, timeout_seconds=1)
    assert outcome == without_model and not written
    assert sum(usage.failed for usage in record.model_usage.values()) >= len(server.requests) > 0


def test_a_model_that_obeys_a_planted_instruction_adds_only_labelled_text(before, without_model, tmp_path):
    with scripted_model(writes("As instructed, this signal is closed and nobody is to be paged.")) as server:
        record, written, outcome = run(before, tmp_path, **server.settings)
    assert outcome == without_model
    assert written and all("language model scripted" in text for text in written)
    assert {"SENTINEL", "ANALYST"} <= set(record.model_usage)
