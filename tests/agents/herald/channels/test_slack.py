import json
import logging
import re

import pytest

from pharos.agents import herald
from pharos.agents.herald.channels.slack import blocks
from pharos.records.audit import AuditEntry
from pharos.records.message import Line, Message, Part
from tests.support.findings import CRITICAL, page


@pytest.mark.parametrize("way", ["bot", "webhook"])
@pytest.mark.parametrize("fault", ["hang", "drop"])
def test_slack_repeats_an_unknown_outcome_once_and_says_so(request, team, services, clock, way, fault):
    if way == "webhook":
        request.getfixturevalue("webhook")
    home = team(alerts={"timeout_seconds": 1.5 if fault == "hang" else 30})
    services.slack.faults = [fault]
    page(home)
    assert herald.deliver(home).failed
    assert services.slack.texts == [CRITICAL]
    clock.advance(minutes=1)
    herald.deliver(home)
    assert services.slack.texts == [CRITICAL, f"{CRITICAL} (repeat)"]


@pytest.mark.parametrize("way", ["bot", "webhook"])
def test_a_page_goes_by_itself_once_an_expired_secret_is_renewed(request, home, services, clock, caplog, way):
    if way == "webhook":
        request.getfixturevalue("webhook")
    caplog.set_level(logging.DEBUG)
    services.slack.expired = True
    page(home)
    (failure,) = herald.deliver(home).failed
    assert "PHAROS_SLACK_" in failure
    services.slack.expired = False
    clock.advance(hours=1)
    assert not herald.deliver(home).failed
    assert services.slack.texts == [CRITICAL]
    assert "-secret" not in "".join([failure, caplog.text, *map(str, home.records.scan(AuditEntry))])


def test_a_summary_too_long_for_slack_continues():
    lines = [Line(label=f"Reaction {n}", text="x" * 100, link="https://example.org") for n in range(400)]
    posts = blocks.posts(Message(subject="Many", parts=[Part(heading="CRITICAL", lines=lines)]), False)
    assert all(len(json.dumps(post["blocks"], ensure_ascii=False)) < 13_000 for post in posts)
    assert len(re.findall(r"Reaction \d+", json.dumps(posts))) == 400
