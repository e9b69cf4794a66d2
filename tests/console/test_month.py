"""A month of nights on a company's table, in a real browser. No noticed case is lost from sight."""

import csv
from datetime import UTC, date, datetime, timedelta

from playwright.sync_api import expect

from pharos.accounts import tokens
from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.agents import pipeline
from pharos.console.identity import COOKIE
from pharos.records.notice import NoticedCase
from pharos.sources.ingest import ingest
from tests.support.browser import DESKTOP, PHONE, chromium, served
from tests.support.console import PASSWORD
from tests.support.writing import follow, press

FIRST, LAST, RECEIVED = date(2026, 12, 15), date(2027, 1, 16), "Initial Receipt Date"


def nightly_exports(data):
    """The rows that each night brings: all the history at first, and then the day before's."""
    nights = {}
    for name in ("own_export.csv", "due_dates.csv"):
        with (data / "company" / name).open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                # The follow-up has no date of its own, and comes with the last new cases.
                day = "2026-12-31" if row["Narrative"].startswith("Follow-up 2026") else row[RECEIVED]
                nights.setdefault(max(date.fromisoformat(day) + timedelta(days=1), FIRST), []).append(row)
    return nights


def deal_with(page, case_id, today):
    page.get_by_role("link", name=f"Case {case_id}").click()
    expect(page.locator("#noticed")).to_contain_text("Due ")
    if case_id == "ACM-00701":
        expect(page.locator("#noticed")).to_contain_text("7 days from")
        page.get_by_label("Reported on").fill(str(today))
        press(page, "Reported")
    elif case_id == "ACM-00703":
        page.get_by_label("Not reportable, because").fill("A partner reports it.")
        page.keyboard.press("Enter")
    else:
        press(page, "Mark as read")
    expect(page.get_by_role("status")).to_contain_text("The case is marked as")


def test_each_noticed_case_ends_dealt_with_or_visibly_overdue(make_home, clock, data):
    home = make_home(products=[{"name": "Humira", "label": str(data / "company/ccds.csv")}])
    (home.path / "workflows").mkdir()
    (home.path / "workflows/handoffs.yaml").write_text("after_pages: []")
    create_account(home, "ann", Role.REVIEWER, PASSWORD, actor="test")
    visits = {date(2026, 12, 30): ["ACM-00605"], date(2027, 1, 4): ["ACM-00701", "ACM-00703"], LAST: []}
    nights, today = nightly_exports(data), FIRST
    with served(home) as address, chromium() as browser:
        pages = [browser.new_page(viewport=size) for size in (DESKTOP, PHONE)]
        while today <= LAST:
            clock.now = datetime.combine(today, datetime.min.time(), UTC) + timedelta(hours=6)
            if rows := nights.get(today):
                with (path := home.path / f"export-{today}.csv").open("w", newline="") as file:
                    writer = csv.DictWriter(file, list(rows[0]))
                    writer.writeheader()
                    writer.writerows(rows)
                ingest(home, [path])
            pipeline.run(home)
            for page in pages if today in visits else ():
                page.context.add_cookies([{"name": COOKIE, "value": tokens.open_session(home, "ann"), "url": address}])
            for page, case_id in zip(pages, visits.get(today, ()), strict=False):
                page.goto(f"{address}/waiting")
                deal_with(page, case_id, today)
            today += timedelta(days=1)

        rows = list(home.records.scan(NoticedCase))
        handled = {row.case_id: row.handled[-1].how for row in rows if row.handled}
        assert handled == {"ACM-00605": "read", "ACM-00701": "reported", "ACM-00703": "not reportable"}
        left = {row.case_id for row in rows} - handled.keys()
        assert left >= {"ACM-00002", "ACM-00704", "ACM-00705", "ACM-00706"}
        for page in pages:
            page.goto(f"{address}/waiting")
            for case_id in left:
                expect(page.get_by_role("row", name=f"Case {case_id}")).to_contain_text("Overdue since")
            follow(page, "Notices")
            page.get_by_role("link", name="Cases that wait").click()
            expect(page.locator("tbody .tag", has_text="Overdue")).to_have_count(len(left))
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
