"""The console as people use it, in Chromium."""

import re
from urllib.parse import urlencode

import pypdfium2
import pytest
from playwright.sync_api import expect

from pharos.accounts import tokens
from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.agents import pipeline
from pharos.console.identity import COOKIE
from pharos.records.audit import AuditEntry
from pharos.records.signal import Signal
from pharos.store.audit.verify import verify
from tests.support import story
from tests.support.browser import PHONE, chromium, served
from tests.support.console import CASE_ID, DRUG, NARRATIVE, PASSWORD, SCRIPT

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    with chromium() as browser:
        page, complaints = browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        yield page
        assert not complaints


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_from_a_page_to_a_signed_draft(engine, make_home, page, tmp_path):
    home = make_home(products=story.PRODUCTS, people={"safety_lead": "lead@example.org"})
    story.up_to_the_news(home, tmp_path)
    pipeline.run(home)
    create_account(home, "lead", Role.ADMIN, PASSWORD, actor="test", full_name="Safety Lead")
    messages = "".join(path.read_text() for path in sorted((home.path / "outbox").rglob("*")) if path.is_file())
    link, signal = re.search(r"http://localhost:8000(/signals/(S-\w{10}))", messages).groups()

    with served(home) as address:
        page.goto(address + link)
        page.get_by_label("Name").fill("lead")
        page.keyboard.press("Tab")
        page.keyboard.type(f"{PASSWORD}\n")
        expect(page.get_by_role("heading", name="Why this is a signal")).to_be_visible()
        assert home.records.require(Signal, signal).state == "new"
        page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")

        page.get_by_role("link", name="Cases").click()
        case_id = page.locator("tbody a").first.inner_text()
        page.get_by_role("link", name=case_id).click()
        expect(page.get_by_text("83 years")).to_be_visible()
        page.go_back()
        press(page, "Acknowledge")
        page.get_by_label("Decision").select_option("validated")
        page.get_by_label("Reason").fill("Consistent onset, and no other cause.")
        press(page, "Record the decision")
        expect(page.get_by_text("Validated by lead")).to_be_visible()

        press(page, "Draft")
        expect(page.get_by_text("Consistent onset, and no other cause.")).to_be_visible()
        page.get_by_label("Your password").fill(PASSWORD)
        press(page, "Sign")
        expect(page.get_by_role("status")).to_have_text("Your signature is recorded.")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download PDF").click()
        printed = pypdfium2.PdfDocument(download.value.path())[0].get_textpage().get_text_range()
        assert "APPROVED" in printed and "Signed by Safety Lead (lead)" in printed

        page.goto(f"{address}/audit?actor=lead")
        steps = iter(page.locator("tbody b").all_inner_texts()[::-1])
        wanted = ["Session opened", "Cases listed", "Case read", "Signal decided", "Signal decided", "Report drafted"]
        assert all(step in steps for step in [*wanted, "Report signed", "Report read"])
    assert [entry.actor for entry in home.records.scan(AuditEntry, subject=case_id)] == ["lead"]
    assert not verify(home.records.store).faults


def test_on_a_phone_text_stays_text_and_nothing_spills(home, scene, page):
    create_account(home, "lead", Role.ADMIN, None, actor="test")
    case, signal = f"/case?{urlencode({'id': CASE_ID})}", f"/signals/{scene.signal}"
    drug = urlencode({"drug": DRUG})
    with served(home) as address:
        page.context.add_cookies([{"name": COOKIE, "value": tokens.open_session(home, "lead"), "url": address}])
        page.set_viewport_size(PHONE)
        reports = ("/reports", f"/reports/{scene.assessment}")
        for path in ("/", signal, f"{signal}/cases", f"/explore?{drug}", f"/explore/cases?{drug}", *reports, case):
            page.goto(address + path)
            assert SCRIPT in page.inner_text("main"), path
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path

        assert page.locator(".narrative").text_content() == NARRATIVE
        expect(page.locator("mark.reaction").first).to_have_text("nausea")
        press(page, "Accept")
        expect(page.get_by_text("By lead")).to_be_visible()

        page.goto(address + signal)
        page.get_by_role("heading", name="Similar signals").scroll_into_view_if_needed()
        expect(page.get_by_role("link", name="NEUROZAN · BLINDNESS")).to_be_visible()

        page.goto(f"{address}/explore")
        page.get_by_label("Drug", exact=True).fill("neu")
        expect(page.locator("datalist option")).to_have_text(["NEUROZAN"])
