"""`pharos tick`: reads Jira, and sends due escalations, reminders, tasks, the digest and retries."""

from collections.abc import Callable
from datetime import timedelta

from pharos.agents.herald import escalation, jobs, tasks
from pharos.agents.herald.bulletins import alert_operator
from pharos.agents.herald.channels.base import DeliveryRefused, Undelivered
from pharos.agents.herald.digest import post_digest
from pharos.agents.herald.health import awaiting_escalation
from pharos.agents.herald.notices import chasing
from pharos.agents.herald.outbox import DeliveryResult, deliver
from pharos.agents.herald.routes import Router
from pharos.agents.herald.tickets import read_moves
from pharos.agents.herald.watchdog import alerting_on_failure, heartbeat
from pharos.common.errors import EngineError, cause
from pharos.evidence import literature
from pharos.home import Home
from pharos.records.account import Account
from pharos.records.attachment import Attachment
from pharos.records.case_review import CaseReview
from pharos.records.draft import Draft
from pharos.records.link import LinkReview
from pharos.records.literature import LoggedArticle
from pharos.records.narrative import NarrativeReview
from pharos.records.notice import Notice, NoticedCase
from pharos.records.periodic_review import PeriodicReview

# The records whose audit events a crash can leave unlogged. `deliver` recovers signals and bulletins, and runs sources.
_AUDITED = (
    *(Draft, NarrativeReview, CaseReview, LinkReview, Attachment),
    *(PeriodicReview, Notice, NoticedCase, LoggedArticle, Account),
)


def tick(home: Home, *, at_once: bool = False, digest: bool = False) -> DeliveryResult:
    """Safe to run at any time, beside a run or another tick. `digest` sends one now, besides the weekly one."""
    with alerting_on_failure(home.path, "tick", home), jobs.recording(home, "tick"):
        router = Router(home)
        faults = _each(
            home,
            {
                "Checking the store and the clock": lambda: _check(home),
                "Reading Jira": lambda: _poll(router, at_once),
                "Escalating": lambda: _escalate(router),
                "The daily reminder": lambda: _remind(router),
                "Chasing approvals": lambda: tasks.chase_approvals(router),
                "Telling writers": lambda: tasks.post_returns(router),
                "Chasing actions": lambda: tasks.chase_actions(router),
                "Chasing noticed cases": lambda: chasing.escalate_overdue(router),
                "The digest": lambda: _digest(router, digest),
            },
        )
        home.audit.recover(*_AUDITED)
        report = deliver(home, at_once=at_once, wait=False)
        report.failed += faults
        if router.workflows.handoffs.weekly_literature:
            literature.catch_up(home)
    if not report.failed:
        report.failed += heartbeat("HEARTBEAT_URL", home.settings.alerts.timeout_seconds)
    return report


def _each(home: Home, steps: dict[str, Callable[[], None]]) -> list[str]:
    """Run every step even if one fails, and return the failures."""
    faults = []
    for name, step in steps.items():
        try:
            step()
        except EngineError:
            raise
        except Exception as error:
            faults.append(f"{name} failed. {cause(error)}")
            if isinstance(error, DeliveryRefused) or not isinstance(error, Undelivered):
                alert_operator(home, f"{name} {home.clock().date()}", faults[-1])
    return faults


def _check(home: Home) -> None:
    """Alert the operator to damaged cases or a wrong clock. Neither stops the tick."""
    for text in home.damage():
        alert_operator(home, f"damage {home.clock().date()} {text}", text)
    if jobs.reset_future_times(home):
        for text in jobs.clock_faults(home):
            alert_operator(home, f"clock {home.clock().date()}", text)


def _poll(router: Router, at_once: bool) -> None:
    home, policy, now = router.home, router.workflows.escalation, router.home.clock()
    if router.channels["jira"].set_up and (
        at_once
        or now - jobs.last_done(home, "jira") >= timedelta(minutes=policy.jira_poll_minutes)
        or awaiting_escalation(home, now)
        or jobs.due(home, "reminder", policy.reminder)
    ):
        with jobs.recording(home, "jira"):
            read_moves(router)


def _escalate(router: Router) -> None:
    for signal in awaiting_escalation(router.home, router.home.clock()):
        escalation.escalate(router, signal.id)


def _remind(router: Router) -> None:
    if turn := jobs.due(router.home, "reminder", router.workflows.escalation.reminder):
        with jobs.recording(router.home, "reminder"):
            escalation.remind(router, turn)


def _digest(router: Router, asked: bool) -> None:
    home = router.home
    if turn := jobs.due(home, "digest", router.workflows.digest):
        with jobs.recording(home, "digest"):
            post_digest(router, turn.since, turn.key)
    elif asked:
        post_digest(router, jobs.last_done(home, "digest"), f"asked {home.clock()}")
