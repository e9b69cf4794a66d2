"""The outbox drill: runs that are killed or meet a fault, each followed by what cron would do next.

python -m tests.drills.outbox [--runs 200] [--seed 1] [--elasticsearch URL]
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import signal
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import requests

from pharos.agents import herald, pipeline
from pharos.agents.herald.tick import tick
from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.message import Bulletin
from pharos.records.notice import Notice, NoticedCase, NoticeProgress
from pharos.records.signal import Signal
from pharos.records.watch import Watch
from pharos.settings import Settings
from pharos.store.audit import verify
from tests.support import story
from tests.support.clock import FakeClock
from tests.support.services import LEAD, VP, Services

FAULTS = ("kill", "kill while sending", "kill", "kill while sending", "500", "429", "hang", "expired", "refused")
_WARM = ["tests.support.story", "pharos.agents.examination", "pharos.agents.after_pages", "jira", "slack_sdk"]
_WARM += ["matplotlib.figure", "matplotlib.backends.backend_agg", "elasticsearch", "tests.support.services"]


class Drill:
    def __init__(self, folder, elasticsearch, seed):
        self.path, self.chance, self.clock = folder, random.Random(seed), FakeClock()
        self.settings = {"products": story.PRODUCTS, "elasticsearch": elasticsearch}
        self.forks = multiprocessing.get_context("forkserver")
        self.forks.set_forkserver_preload(_WARM)
        (folder / "workflows").mkdir()
        story.up_to_the_news(home := self.home(self.settings), folder)
        self.before, self.tally, self.seconds = home.records.require(Watch, "fda"), Counter(), math.inf

    def home(self, settings):
        return Home(self.path, Settings.model_validate(settings), self.clock)

    def trial(self, fault):
        """With no fault, it times a run, for the kills to fall within."""
        services = Services(self.clock, cloud=self.chance.random() < 0.5)
        if self.chance.random() < 0.5:
            services.secrets |= {"PHAROS_SLACK_BOT_TOKEN": "", "PHAROS_SLACK_WEBHOOK_URL": f"{services.slack.url}/hook"}
        (self.path / "workflows/routing.yaml").write_text(f"summarise_above: {self.chance.choice([1, 5])}")
        settings = self.settings | services.settings
        home = self._rewound(settings)
        logged = int(home.audit.head().id)
        try:
            self._upset(fault, services, settings | {"alerts": {"timeout_seconds": 2 if fault == "hang" else 30}})
            with patch.dict(os.environ, services.secrets):
                self._recover(home, services)
            self._check(home, services, logged)
        finally:
            services.close()

    def _rewound(self, settings):
        home = self.home(settings)
        for model in (Signal, Bulletin, Notice, NoticedCase, NoticeProgress):
            for record in list(home.records.scan(model)):
                home.records.delete(record)
        home.records.save(home.records.require(Watch, "fda").model_copy(update=dict(self.before)))
        self.clock.now = FakeClock().now
        return home

    def _upset(self, fault, services, settings):
        slack, jira, mail = services.slack, services.jira, services.mail
        if fault == "expired":
            self.chance.choice([slack, jira]).expired = True
        elif fault == "refused":
            mail.refusing = {self.chance.choice([LEAD, VP]): self.chance.choice(["550 No such user", "450 Later"])}
        elif fault in ("500", "429", "hang"):
            service = self.chance.choice([slack, jira, mail])
            service.faults = [None] * self.chance.randrange(3 if service is jira else 1) + [fault]
        child = self.forks.Process(target=story.run, args=(self.path, settings, self.clock(), services.secrets))
        child.start()
        began = time.monotonic()
        if fault == "kill":
            child.join(self.chance.uniform(0, self.seconds))
        elif fault == "kill while sending":
            messages = self.chance.randint(1, 12)
            while child.is_alive() and slack.writes + jira.writes + len(mail.mails) < messages:
                time.sleep(0.0005)
            time.sleep(self.chance.choice([0, self.chance.uniform(0, 0.05)]))
        else:
            child.join()
            self.seconds = min(self.seconds * 1.2, time.monotonic() - began)
        child.kill()
        child.join()
        assert child.exitcode in (0, -signal.SIGKILL)
        if fault and (child.exitcode or "kill" not in fault):
            self.tally.update(["runs", fault])

    def _recover(self, home, services):
        """First at once, while Jira's search still lags; then with the fault mended."""
        pipeline.run(home)
        tick(home, at_once=True)
        services.slack.expired, services.jira.expired, services.mail.refusing = False, False, {}
        for minutes in (11, 50):
            self.clock.advance(minutes=minutes)
            herald.deliver(home)
        assert not herald.problems(home)

    def _check(self, home, services, logged):
        paged = list(home.records.scan(Signal, paged=True))
        assert sorted(signal.pages[-1].tier for signal in paged) == ["CRITICAL", "CRITICAL", "HIGH"]
        assert all(len(signal.pages) == 1 and not signal.pending_audit for signal in paged)
        heard = {"slack": [(post["text"], json.dumps(post)) for post in services.slack.posts], LEAD: [], VP: []}
        for mail in services.mail.mails:
            heard.get(mail["To"], []).append((mail["Subject"], mail.get_body(("plain",)).get_content()))
        heard = {to: [message for message in own if "Not delivered" not in message[0]] for to, own in heard.items()}
        self.tally["marked repeats"] += sum("(repeat)" in subject for own in heard.values() for subject, _ in own)
        (notice,) = home.records.scan(Notice)
        for to in ("slack", LEAD):
            self._count("notices owed", notice.id, heard[to])
        for each in paged:
            for to in ("slack", LEAD, *[VP] * (each.pages[-1].tier == "CRITICAL")):
                self._count("pages owed", each.id, heard[to])
            tickets = [i for i in services.jira.issues.values() if f"pharos-{each.id}" in i["fields"]["labels"]]
            self.tally["pages owed"] += 1
            self.tally["lost"] += not tickets
            self.tally["second tickets"] += len(tickets) > 1
            entries = [entry for entry in home.records.scan(AuditEntry, subject=each.id) if int(entry.id) > logged]
            actions = Counter(entry.action for entry in entries)
            assert (actions["page routed"], actions["delivery delivered"]) == (1, len(each.deliveries))

    def _count(self, owed, id, messages):
        subjects = [subject for subject, body in messages if id in body]
        self.tally[owed] += 1
        self.tally["lost"] += not subjects
        self.tally["arrived twice"] += len(subjects) > 1
        self.tally["unmarked repeats"] += sum("(repeat)" not in subject for subject in subjects[1:])

    def finish(self):
        verdict = verify.verify(self.home(self.settings).engine.records)
        return dict(self.tally) | {"audit entries": verdict.entries, "audit faults": len(verdict.faults)}


def drill(folder, elasticsearch, faults, seed):
    session = Drill(folder, elasticsearch, seed)
    session.trial(None)
    for number, fault in enumerate(faults, 1):
        # A run that ended before its kill came does not count.
        while session.tally["runs"] < number:
            session.trial(fault)
    return session.finish()


def passed(tally):
    return not any(tally[harm] for harm in ("lost", "second tickets", "unmarked repeats", "audit faults"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--elasticsearch", metavar="URL")
    options = parser.parse_args()
    url, prefix = options.elasticsearch, f"drill-{uuid.uuid4().hex[:12]}"
    faults = random.Random(options.seed).choices(FAULTS, k=options.runs)
    # The drill must reach no real channel or cluster.
    for name in [name for name in os.environ if name.startswith("PHAROS_")]:
        del os.environ[name]
    try:
        with tempfile.TemporaryDirectory() as folder:
            tally = drill(Path(folder), {"url": url, "index_prefix": prefix} if url else {}, faults, options.seed)
    finally:
        if url and (indices := requests.get(f"{url}/{prefix}-*/_alias", timeout=60).json()):
            requests.delete(f"{url}/{','.join(indices)}", timeout=60)
    print(json.dumps(tally, indent=2))
    raise SystemExit(not passed(tally))


if __name__ == "__main__":
    main()
