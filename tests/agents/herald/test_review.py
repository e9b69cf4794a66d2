"""The life cycle, and the Slack button that enters it."""

import base64
import hashlib
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from slack_sdk.signature import SignatureVerifier

from pharos.agents import herald
from pharos.agents.herald import buttons
from pharos.common.errors import Conflict, UsageError
from pharos.records.audit import AuditEntry
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.review import decisions
from tests.support.findings import page, paged, store
from tests.support.waiting import until


def test_each_step_is_audited_with_who_old_new_and_the_data_cut(engine, make_home):
    home = make_home()
    id = page(home)
    decisions.decide(home, id.lower(), State.ACKNOWLEDGED, "reviewer", "")
    decisions.Comment("Asked for follow-up.").record(home, id, "reviewer")
    decisions.decide(home, id, State.VALIDATED, "safety-lead", "Two rechallenges.")
    signal = decisions.decide(home, id, State.REFUTED, "safety-lead", "The trial data show no excess.")
    assert (signal.state, signal.owner, signal.due) == ("refuted", "reviewer", None)
    *_, last = entries = list(home.records.scan(AuditEntry, subject=id))
    assert [entry.actor for entry in entries[1:]] == ["reviewer", "reviewer", "safety-lead", "safety-lead"]
    assert (last.old, last.cutoff, last.settings) == (
        {"state": "validated"},
        signal.cutoff,
        home.settings.fingerprint(),
    )
    assert last.new == {"state": "refuted", "reason": "The trial data show no excess.", "data_cut": signal.data_cut}


def test_a_decision_waiting_for_the_next_tick_is_no_problem(home, clock):
    id = page(home)
    herald.deliver(home)
    decisions.decide(home, id, State.ACKNOWLEDGED, "reviewer", "")
    assert not herald.problems(home)
    clock.advance(hours=1)
    assert [problem.subject for problem in herald.problems(home)] == ["slack #safety", "jira PV"]


def test_whoever_comes_second_is_told_who_came_first(make_home):
    home = make_home()
    id = page(home)
    seen = home.records.get(Signal, id).revision
    herald.deliver(home)
    decisions.decide(home, id, State.CLOSED, "reviewer", "Known.", seen=seen)
    with pytest.raises(Conflict, match="closed, by reviewer"):
        decisions.decide(home, id, State.VALIDATED, "safety-lead", "New.", seen=seen)


def test_a_new_page_on_a_signal_in_hand_needs_a_new_answer(make_home):
    home = make_home()
    signal = decisions.decide(home, page(home), State.VALIDATED, "reviewer", "Plausible.")
    store(home, paged(home, signal, "The first death."))
    assert signal.escalate_at
    signal = decisions.decide(home, signal.id, State.ACKNOWLEDGED, "safety-lead", "")
    assert (signal.state, signal.escalate_at, signal.unanswered_since) == ("validated", None, None)


@given(
    steps=st.lists(st.tuples(st.sampled_from(State), st.sampled_from(["", " ", "Why."])), max_size=8), name=st.uuids()
)
def test_no_path_reaches_a_judgement_without_a_reason(make_home, steps, name):
    home = make_home()
    id = page(home, str(name), str(time.monotonic_ns()))
    for state, reason in steps:
        before = home.records.get(Signal, id)
        try:
            decisions.decide(home, id, state, "reviewer", reason)
        except UsageError:
            assert home.records.get(Signal, id) == before
    old = State.NEW
    for step in home.records.get(Signal, id).history:
        assert step.old is old
        assert step.reason or not (step.state.ended or old.ended or step.state is State.VALIDATED)
        assert step.state is not State.REFUTED or old is State.VALIDATED
        old = step.state


def press(services, user="U1"):
    """What Slack sends when someone presses the button of the first post."""
    (button,) = next(block for block in services.slack.posts[0]["blocks"] if block["type"] == "actions")["elements"]
    who, url = {"id": user, "name": "safety.lead"}, f"{services.slack.url}/respond"
    return {"type": "block_actions", "user": who, "actions": [button], "response_url": url}


def signed(payload, key="signing-secret", age=0):
    body, stamp = urlencode({"payload": json.dumps(payload)}).encode(), str(int(time.time()) - age)
    signature = SignatureVerifier(key).generate_signature(timestamp=stamp, body=body)
    return body, {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}


@pytest.fixture
def posted(home, monkeypatch):
    monkeypatch.setenv("PHAROS_SLACK_SIGNING_SECRET", "signing-secret")
    id = page(home)
    herald.deliver(home)
    return id


def test_a_signed_press_acknowledges_once_in_the_persons_name(home, services, posted):
    for _ in range(2):
        buttons.signed_request(home, *signed(press(services)))()
    assert [step.actor for step in home.records.get(Signal, posted).history] == ["safety.lead (Slack U1)"]
    assert "You have acknowledged" in services.slack.replies[0]
    assert "needs no answer" in services.slack.replies[1]
    assert "Acknowledged by safety.lead" in json.dumps(services.slack.posts[1])


def test_a_press_that_is_unsigned_late_unlisted_or_outdated_records_nothing(team, services, posted):
    home, payload = team(slack={"users": {"U1": "Safety Lead"}}), press(services)
    for request in (signed(payload, key="another"), signed(payload, age=400), (signed(payload)[0], {})):
        with pytest.raises(buttons.NotFromSlack):
            buttons.signed_request(home, *request)
    buttons.signed_request(home, *signed(press(services, "U2")))()
    store(home, paged(home, home.records.get(Signal, posted), "The first death."))
    buttons.signed_request(home, *signed(payload))()
    assert [reply.startswith("Nothing was recorded") for reply in services.slack.replies] == [True, True]
    assert not home.records.get(Signal, posted).history


def test_a_press_arrives_by_socket_mode(team, services, posted, monkeypatch):
    monkeypatch.setenv("PHAROS_SLACK_APP_TOKEN", "xapp-secret")

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(30)
        services.slack.socket_url = f"ws://127.0.0.1:{server.getsockname()[1]}/link"
        connecting = pool.submit(buttons.listen, team)
        with server.accept()[0] as link:
            link.settimeout(30)
            key = re.search(rb"Sec-WebSocket-Key: (\S+)", link.recv(4096))[1]
            proof = base64.b64encode(hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
            link.sendall(b"HTTP/1.1 101 Switching Protocols\r\nSec-WebSocket-Accept: " + proof + b"\r\n\r\n")
            client = connecting.result()
            frame = json.dumps({"type": "interactive", "envelope_id": "E1", "payload": press(services)}).encode()
            link.sendall(b"\x81\x7e" + len(frame).to_bytes(2) + frame)
            receipt = b""
            with link.makefile("rb") as frames:
                while b"envelope_id" not in receipt:
                    head = frames.read(6)
                    receipt = bytes(byte ^ head[2 + n % 4] for n, byte in enumerate(frames.read(head[1] & 127)))
            until(lambda: len(services.slack.posts) == 2)
        client.close()
    assert json.loads(receipt) == {"envelope_id": "E1"}
    assert team().records.get(Signal, posted).state is State.ACKNOWLEDGED
