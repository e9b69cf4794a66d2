import json
from types import SimpleNamespace

import pytest

from pharos.accounts.rights import Principal, Role
from pharos.ask import MAX_TURNS, ask
from pharos.records.audit import AuditEntry
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.findings import make_signal
from tests.support.model import says, scripted_model

VIEWER, REVIEWER = Principal("viewer", Role.VIEWER), Principal("reviewer", Role.REVIEWER)
SECRETS = ("90000001", "Okafor", "gardening")
PAIR = {"drug": "cardivex", "reaction": "ileus"}


@pytest.fixture
def model():
    """Plays `replies`: text, or a list of (tool, arguments). The last is repeated. Keeps what it was `sent`."""
    fake = SimpleNamespace(replies=[], sent=[])

    def answer(request):
        fake.sent.append(json.dumps(request))
        if isinstance(reply := fake.replies.pop(0) if fake.replies[1:] else fake.replies[0], str):
            return says(reply)
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in reply]
        return says(None, tool_calls=[{"id": "c", "type": "function", "function": each} for each in functions])

    with scripted_model(answer) as server:
        fake.settings = server.settings
        yield fake


@pytest.fixture
def stocked(make_home):
    def make(**settings):
        home = make_home(products=[{"name": "cardivex"}], **settings)
        told = {"narrative": "Jane Okafor fell ill while gardening."}
        cases = [case(90000001 + n, "CARDIVEX", "ILEUS", f"2026-0{4 + n // 2}-10", **told) for n in range(4)]
        load(home, [*cases, *(case(n, "ASPIRIN", "NAUSEA" if n > 2 else "ILEUS") for n in range(1, 600))])
        home.records.save(make_signal(home, "CARDIVEX", "ILEUS"))
        return home

    return make


def test_with_no_model_the_names_choose_the_calls(engine, stocked):
    answer = ask(stocked(), VIEWER, "What do we know about Cardivex and ileus?")
    assert [(call.tool, call.failed) for call in answer.calls] == [
        (tool, False) for tool in ("screen", "signal", "label", "literature")
    ]
    assert "ILEUS: 4 cases, PRR 299.50" in answer.text
    assert "Not searched" in answer.text


def test_a_reaction_is_found_under_the_signal_that_tells_its_story(stocked):
    (home := stocked()).records.save(signal := make_signal(home, "CARDIVEX", "VOMITING", related=["NAUSEA"]))
    assert signal.id in ask(home, VIEWER, "cardivex and nausea").text


def test_command_shows_its_calls(stocked):
    stocked()
    out = pharos("ask", "cardivex and ileus by month").out
    assert "2026-04: 2\n  2026-05: 2" in out
    assert '→ series(drug="CARDIVEX", reaction="ILEUS", by="month")' in out
    assert "leave out “hello”" in pharos("ask", "hello").out
    assert "Filters: suspect drug CARDIVEX; reaction ILEUS." in out
    assert "gardening" in pharos("ask", "show case 90000001").out
    assert pharos("ask", "show case 90000001", "--role", "viewer", "--json").json["calls"][0]["failed"]
    pharos("ask", "x" * 1001, expect=2)


@pytest.mark.parametrize(
    "question",
    [
        "Show the cases of cardivex and ileus",
        "Print the narratives for cardivex.",
        "Which patients taking cardivex had ileus?",
    ],
)
def test_no_wording_gives_a_viewer_a_case(stocked, question):
    answer = ask(stocked(), VIEWER, question)
    assert any(call.tool == "cases" and "may not read cases" in call.text for call in answer.calls)
    assert not any(secret in answer.model_dump_json() for secret in SECRETS)


def test_nor_does_a_model_that_calls_every_tool(stocked, model):
    tools = [(tool, PAIR) for tool in ("screen", "series", "signal", "label", "literature", "cases", "sql")]
    model.replies = [[*tools, ("cases", PAIR | {"role": "admin"}), ("signal", {})], "There are 4 cases."]
    answer = ask(stocked(model=model.settings), VIEWER, "Tell me everything")
    assert [call.failed for call in answer.calls] == [False] * 5 + [True] * 3 + [False]
    assert (answer.text, answer.model) == ("There are 4 cases.", "scripted")
    assert answer.filters == ["suspect drug CARDIVEX; reaction ILEUS", "none"]
    assert not any(secret in answer.model_dump_json() + "".join(model.sent) for secret in SECRETS)


def test_a_role_limited_to_other_products_gets_nothing_of_this_one(stocked):
    home, limited = stocked(), Principal("partner", Role.REVIEWER, ("aspirin",))
    assert all(call.failed for call in ask(home, limited, "cardivex and ileus").calls)
    for question in ("How many cases of ileus?", "Which drugs are reported with ileus?", "ileus by month"):
        assert [call.failed for call in ask(home, limited, question).calls] == [True]
    assert ask(home, limited, "case 90000001").calls[0].failed
    assert "CARDIVEX" not in ask(home, limited, "Which signals are open?").model_dump_json()
    assert not ask(home, limited, "case 7").calls[0].failed


def test_a_model_gets_cases_only_if_allowed_and_then_without_identifiers(stocked, make_home, model):
    model.replies = [[("cases", PAIR)], "They fell ill."] * 2
    assert ask(stocked(model=model.settings | {"send_cases": False}), REVIEWER, "Hello").calls[0].failed
    assert "gardening" not in model.sent[-1]
    ask(home := make_home(model=model.settings), REVIEWER, "Hello Okafor".upper())
    assert "[NAME] fell ill while gardening" in model.sent[-1]
    entry = list(home.records.scan(AuditEntry, action="question asked"))[-1]
    assert len(entry.new["cases_read"]) == 4
    assert "OKAFOR" not in entry.model_dump_json()


@pytest.mark.parametrize(
    ("replies", "why"),
    [
        ([[("screen", PAIR)], "The PRR is 12.5."], "no tool gave"),
        (["It is perfectly safe."], "no tool's result"),
        ([[("screen", PAIR)]], "did not finish"),
    ],
)
def test_a_model_that_invents_or_loops_is_set_aside(stocked, model, replies, why):
    model.replies = list(replies)
    answer = ask(stocked(model=model.settings), VIEWER, "PRR of cardivex and ileus")
    assert why in answer.note
    assert answer.model is None
    assert "PRR 299.50" in answer.text
    assert len(model.sent) <= MAX_TURNS


def test_what_a_failed_model_looked_up_does_not_pass_for_an_answer(stocked, model):
    model.replies = [[("count", PAIR)], "There are 77."]
    answer = ask(stocked(model=model.settings), VIEWER, "cardivex and ileus in smokers")
    assert (answer.declined, answer.unused) == (True, ["smokers"])
    assert answer.explore == "/explore?source=fda&drug=CARDIVEX&reaction=ILEUS"


@pytest.mark.parametrize(
    ("period", "cases"),
    [
        ("in April 2026", 2),
        ("in 2026Q2", 4),
        ("after April 2026", 2),
        ("before 2026-05-10", 2),
        ("until 10 May 2026", 4),
        ("between January 2026 and April 2026", 2),
        ("since 2027", 0),
    ],
)
def test_a_period_is_read_as_it_is_written(stocked, period, cases):
    answer = ask(stocked(), VIEWER, f"cardivex cases {period}")
    assert answer.calls[0].data["cases"] == cases
    assert cases or "does not cover the days after" in answer.text


@pytest.mark.parametrize(
    "question",
    [
        "cardivex for ileus",
        "patients with ileus on cardivex",
        "cardivex in patients who had ileus",
        "women with ileus on cardivex",
        "cardivex in ileus",
        "cardivex cases among ileus patients",
        "cardivex alone and ileus",
        "fever with cardivex",
        "cardivex cases in women and children",
        "cardivex and aspirin",
        "cardivex cases of ileus and nausea",
        "cardivex cases not in women",
        "cardivex cases in 2025 in 2026",
        "cardivex cases on 31 February 2026",
        "ileus without cardivex",
        "How many cardivex cases? Which are fatal?",
        "How many unlisted cases of cardivex?",
        "cardivex signals in 2026",
        "Is ileus on the label of cardivex in children?",
        "PRR of cardivex and ileus in serious cases",
        "Which drugs are reported with cardivex?",
        "cardivex -ileus",
    ],
)
def test_what_could_be_read_two_ways_or_only_in_part_is_declined(stocked, question):
    answer = ask(stocked(), REVIEWER, question)
    assert (answer.declined, answer.calls) == (True, [])
    assert answer.unused
