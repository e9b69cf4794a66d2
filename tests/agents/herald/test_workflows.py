from datetime import UTC, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.agents import herald
from pharos.common.errors import InputError
from pharos.records.signal import Signal
from pharos.settings.workflows import DAYS, When, load_workflows
from tests.support.findings import page
from tests.support.services import VP


def test_one_key_in_the_homes_file_changes_that_and_no_more(home, services, workflow, clock):
    workflow("routing.yml", "\ufeffpages:\r\n  CRITICAL:\r\n    to: VP\r\n")
    workflow("escalation.yaml", "after_hours: {CRITICAL: 0.5}")
    workflow("digest.yaml", "at: 12:30\ndays: Friday\ntimezone: asia/tokyo")
    id = page(home)
    assert [sent.recipient for sent in herald.deliver(home).delivered] == [VP]
    assert home.records.get(Signal, id).escalate_at == clock() + timedelta(minutes=30)
    workflows = load_workflows(home.path)
    assert (workflows.digest.at, workflows.digest.days, workflows.digest.lines) == (time(12, 30), ("fri",), 10)
    assert workflows.routing.pages["HIGH"] == load_workflows(None).routing.pages["HIGH"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("handoffs.yaml", "\naudit: false", "line 2: `audit`: the audit log cannot be switched off"),
        ("audit.yaml", "enabled: false", "no such workflow"),
        ("routing.yaml", "pages:\n  CRITICAL:\n    to: []", "line 3: `pages.CRITICAL.to`"),
        ("routing.yaml", "pages:\n  HIGH:\n    to: [slak]", "line 3: .*'slack'"),
        ("digest.yaml", "to: [jira]", "Jira takes only pages"),
        ("digest.yaml", "timezone: Mars/Base", "line 1: `timezone`"),
        ("digest.yaml", "lines: 5\nlines: 6", "line 2: .*twice"),
        ("nightly.yaml", "at: 25:00", "line 1: `at`"),
        ("nightly.yaml", "at: 02:00+01:00", "line 1: `at`"),
        ("nightly.yaml", "steps:\n\t- run", "line 2: this is not valid YAML"),
        ("nightly.yaml", "- run", "key: value"),
        ("nightly.yaml", "[" * 5000, "not plain YAML"),
    ],
)
def test_a_wrong_workflow_is_refused_with_its_place(tmp_path, workflow, name, text, message):
    workflow(name, text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_workflows(tmp_path / "home")


@given(
    start=st.sampled_from([datetime(2026, 3, 4, tzinfo=UTC), datetime(2026, 10, 28, tzinfo=UTC)]),
    at=st.sampled_from(["01:30", "02:30", "7:00", "23:59"]),
    zone=st.sampled_from(["America/New_York", "UTC", "Pacific/Auckland"]),
    days=st.lists(st.sampled_from(DAYS), min_size=1, unique=True),
)
def test_each_named_day_comes_once_a_week_across_a_clock_change(start, at, zone, days):
    when = When(at=at, timezone=zone, days=days)
    slots = sorted({when.latest(start + timedelta(minutes=30 * n)) for n in range(48 * 14)})
    dates = [slot.astimezone(when.timezone).date() for slot in slots]
    between = (dates[0] + timedelta(days=n) for n in range((dates[-1] - dates[0]).days + 1))
    assert dates == [day for day in between if DAYS[day.weekday()] in days]
