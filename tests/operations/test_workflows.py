"""The exported Elastic Workflows, step by step as Kibana would run them: on the real node and a real console."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import timedelta

import pytest
import requests
import yaml
from jinja2 import Template

from pharos.accounts.rights import Role
from pharos.accounts.tokens import create_token
from pharos.accounts.users import create_account
from pharos.agents.herald.jobs import JobRecord
from pharos.common.clock import utc_now
from pharos.home import Home
from pharos.records.run import Run
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.waiting import until


@pytest.fixture
def home(elasticsearch, monkeypatch, tmp_path):
    for key, value in elasticsearch.items():
        monkeypatch.setenv(f"PHAROS_ELASTICSEARCH_{key.upper()}", value)
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "pharos.toml").write_text('[[products]]\nname = "A"\n')
    return Home()


def exported(home, *options):
    pharos("kibana", "export", "--out", home.path / "out", *options)
    files = (home.path / "out" / "workflows").iterdir()
    return {file.stem.rpartition("-")[2]: yaml.safe_load(file.read_text()) for file in files}


def said(watchdog, node):
    """What the watchdog would send. Jinja fills in these few values as Liquid does."""
    query, branch = watchdog["steps"]
    assert (query["type"], branch["condition"]) == (
        "elasticsearch.esql.query",
        "steps.silence.output.values.length > 0",
    )
    answer = requests.post(f"{node}/_query", json={"query": query["with"]["query"]}, timeout=60)
    if not answer.ok:
        return [step["with"]["message"] for step in query["on-failure"]["fallback"]]
    assert "Warning" not in answer.headers
    output = type("Output", (), {"values": answer.json()["values"]})
    steps = branch["steps"] if output.values else []
    return [Template(step["with"]["message"]).render(steps={"silence": {"output": output}}) for step in steps]


@contextmanager
def console():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/healthz", timeout=60).ok

    with subprocess.Popen([sys.executable, "-m", "pharos", "serve", "--port", str(port)], env=os.environ) as server:
        try:
            until(answers)
            yield url
        finally:
            server.terminate()


def test_they_start_the_jobs_with_a_token_that_can_do_nothing_else(home, elasticsearch):
    load(home, [case(n, "A", "Rash", utc_now().date()) for n in range(5)])
    create_account(home, "workflows", Role.SCHEDULER, None, actor="test")
    token = create_token(home, "workflows", "Kibana", actor="test")
    with console() as url:
        workflows = exported(home, "--console-url", url)
        assert "Last tick: never. Last night: never." in said(workflows["watchdog"], elasticsearch["url"])[0]
        for job in ("nightly", "tick"):
            consts, (step,) = workflows[job]["consts"] | {"token": token}, workflows[job]["steps"]
            request = yaml.safe_load(Template(yaml.dump(step["with"], width=999)).render(consts=consts))
            for started in (True, False):
                answer = requests.request(**request, timeout=60)
                assert (answer.status_code, answer.json()) == (202, {"job": job, "started": started})
        assert requests.post(f"{url}/api/v1/jobs/tick", timeout=60).status_code == 401
        for path in ("/api/v1/signals", "/metrics", "/api/openapi.json", "/", "/account"):
            assert requests.get(url + path, headers=request["headers"], timeout=60).status_code == 403, path
        until(lambda: not said(workflows["watchdog"], elasticsearch["url"]))
    assert home.records.last(Run).outcome == "done"


def test_the_watchdog_speaks_when_either_job_has_stopped_or_the_records_are_gone(home, elasticsearch):
    watchdog = exported(home, "--connector", "smtp", "--mail-to", "ops@example.org")["watchdog"]
    (mail,) = watchdog["steps"][1]["steps"]
    assert (mail["type"], mail["connector-id"], mail["with"]["to"]) == ("email", "smtp", ["ops@example.org"])
    assert "cannot be read" in said(watchdog, elasticsearch["url"])[0]
    for tick, nightly, silent in ((0.5, 29, False), (1.5, 2, True), (0.1, 31, True), (-9000, 2, True)):
        for name, hours_ago in (("tick", tick), ("nightly", nightly)):
            done_at = utc_now() - timedelta(hours=hours_ago)
            duty = home.records.get(JobRecord, name) or JobRecord(id=name, done_at=done_at)
            home.records.save(duty.model_copy(update={"done_at": done_at}))
        assert len(said(watchdog, elasticsearch["url"])) == silent


def test_the_nightly_one_keeps_the_homes_own_days_and_hour(tmp_path):
    (folder := tmp_path / "home" / "workflows").mkdir(parents=True)
    (folder / "nightly.yaml").write_text('days: [mon, tue, fri]\nat: "03:30"\ntimezone: Europe/Paris\nsteps: [run]\n')
    workflows = exported(Home())
    assert workflows["nightly"]["triggers"][0]["with"]["rrule"] == {
        "freq": "WEEKLY",
        "interval": 1,
        "byweekday": ["MO", "TU", "FR"],
        "byhour": [3],
        "byminute": [30],
        "tzid": "Europe/Paris",
    }
    assert "< 78" in workflows["watchdog"]["steps"][0]["with"]["query"]
