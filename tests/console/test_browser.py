"""The console as people use it, in Chromium."""

import re
from urllib.parse import urlencode

import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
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
from tests.support.browser import DESKTOP, PHONE, chromium, served
from tests.support.cases import case as case_of
from tests.support.cases import load
from tests.support.console import CASE_ID, DRUG, NARRATIVE, PASSWORD, SCRIPT
from tests.support.routes import page_addresses

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Any script error, failed request or unexpected dialog fails the test."""
    with browser.new_context() as context:
        page, complaints = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("response", lambda reply: reply.status >= 400 and complaints.append(f"{reply.status} {reply.url}"))
        # A download, and a request that the next page cuts short, count as aborted.
        page.on("requestfailed", lambda request: "ABORTED" in request.failure or complaints.append(request.url))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        yield page
        assert not complaints


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def log_in(page, home, address):
    create_account(home, "lead", Role.ADMIN, PASSWORD, actor="test")
    page.context.add_cookies([{"name": COOKIE, "value": tokens.open_session(home, "lead"), "url": address}])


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

        page.get_by_label("This signal").get_by_role("link", name="Cases").click()
        case_id = page.locator("tbody a").first.inner_text()
        page.get_by_role("link", name=case_id).click()
        expect(page.get_by_text("83 years")).to_be_visible()
        page.go_back()
        press(page, "Acknowledge")
        page.get_by_role("link", name="Decide").click()
        page.get_by_label("Decision").select_option("validated")
        page.get_by_label("Reason").fill("Consistent onset, and no other cause.")
        press(page, "Record the decision")
        expect(page.get_by_text("Validated by lead")).to_be_visible()

        page.get_by_label("New draft").select_option("summary")
        press(page, "Draft")
        page.get_by_label("Your password").fill(PASSWORD)
        press(page, "Sign")
        expect(page.get_by_role("status")).to_have_text("Your signature is recorded.")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download PDF").click()
        printed = pypdfium2.PdfDocument(download.value.path())[0].get_textpage().get_text_range()
        assert "APPROVED" in printed and "Signed by Safety Lead (lead)" in printed

        page.goto(f"{address}/audit?actor=lead")
        steps = iter(page.locator("tbody b").all_inner_texts()[::-1])
        wanted = ["Session opened", "Cases listed", "Case read", "Signal decided", "Signal decided"]
        assert all(step in steps for step in [*wanted, "Report signed", "Report read"])
    assert [entry.actor for entry in home.records.scan(AuditEntry, subject=case_id)] == ["lead"]
    assert not verify(home.records.store).faults


def test_saving_one_form_keeps_the_others_and_select_all_shows_its_list(home, scene, page):
    with served(home) as address:
        log_in(page, home, address)
        page.goto(f"{address}/signals/{scene.signal}")
        page.get_by_label("Decision").select_option("validated")
        page.get_by_label("Reason", exact=True).fill("Clear onset.")
        page.locator("#review [name=owner]").select_option("assessor")
        page.get_by_label("Due", exact=True).fill("2030-01-31")
        page.get_by_label("What is to be done").fill("Ask for scans.")
        page.get_by_role("textbox", name="Comment").fill("First thought.")
        press(page, "Comment")
        expect(page.get_by_role("status")).to_have_text("Your comment is saved.")
        press(page, "Record the decision")
        expect(page.get_by_role("status")).to_contain_text("Your decision is recorded.")
        expect(page.get_by_label("What is to be done")).to_have_value("Ask for scans.")
        expect(page.get_by_text("Not saved yet.")).to_have_count(1)
        signal = home.records.require(Signal, scene.signal)
        assert (signal.state, signal.owner, str(signal.due)) == ("validated", "assessor", "2030-01-31")

        page.goto(address)
        page.get_by_label("Select all").check()
        expect(page.locator("[name=signal]:checked")).to_have_count(2)
        page.get_by_label("Mark the selected as").select_option("under review")
        press(page, "Record the decisions")
        expect(page.get_by_role("heading", level=1)).to_have_text("Mark 2 signals as under review?")
        assert not list(home.records.scan(Signal, state="under review"))
        page.get_by_role("checkbox").first.uncheck()
        press(page, "Record the decisions")
        expect(page.get_by_role("status")).to_have_text("Your decision is recorded for 1 signal.")
    assert [each.reaction for each in home.records.scan(Signal, state="under review")] in (["COUGH"], ["RASH"])


def test_on_a_phone_text_stays_text(home, scene, page):
    case, signal = f"/case?{urlencode({'id': CASE_ID})}", f"/signals/{scene.signal}"
    drug = urlencode({"drug": DRUG})
    with served(home) as address:
        log_in(page, home, address)
        page.set_viewport_size(PHONE)
        reports = ("/reports", f"/reports/{scene.assessment}")
        for path in ("/", signal, f"{signal}/cases", f"/explore?{drug}", f"/explore/cases?{drug}", *reports, case):
            page.goto(address + path)
            assert SCRIPT in page.inner_text("main"), path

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
        assert page.get_by_label("Received from").get_attribute("max") == "9999-12-31"

        load(home, [case_of(1, "NEUROZAN", "Gastrointestinal haemorrhage")], "own")
        page.goto(f"{address}/raise")
        page.get_by_label("Reaction").fill("gastrointestinal hemo")
        expect(page.locator("[name=reaction] + datalist option")).to_have_text(["GASTROINTESTINAL HAEMORRHAGE"])


def test_every_page_is_accessible_and_fits_at_both_widths(home, scene, page):
    create_account(home, "colleague", Role.VIEWER, None, actor="test")
    faults, options = [], {"resultTypes": ["violations"]}
    with served(home) as address:
        log_in(page, home, address)
        for path in page_addresses(scene):
            assert page.goto(address + path).ok, path
            page.evaluate(Axe().axe_script)
            for size in (DESKTOP, PHONE):
                page.set_viewport_size(size)
                found = page.evaluate("options => axe.run(options).then(result => result.violations)", options)
                serious = [each for each in found if each["impact"] in ("serious", "critical")]
                faults += [(path, size["width"], each["id"], each["nodes"][0]["html"]) for each in serious]
                if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                    faults.append((path, size["width"], "spills"))
    assert not faults, "\n".join(map(str, faults))


def test_the_queue_and_its_signals_from_the_keyboard(home, scene, page, clock):
    def keys(*each):
        with page.expect_navigation():
            for key in each:
                page.keyboard.press(key)

    with served(home) as address:
        log_in(page, home, address)
        page.goto(address)
        keys("/", *"blind", "Enter")
        keys("j", "j", "k", "Enter")
        keys("a")
        assert home.records.require(Signal, scene.signal).state == "acknowledged"
        keys("n")
        expect(page.get_by_role("heading", level=1)).to_contain_text("NEUROZAN")
        keys("p")
        keys("c")
        keys("j", "Enter")
        expect(page.get_by_role("heading", level=1)).to_contain_text("Case")
        for _ in range(2):
            keys("u")
        assert page.url == f"{address}/?q=blind"
        page.keyboard.press("?")
        expect(page.get_by_role("dialog")).to_contain_text("Down a row")

        page.goto(f"{address}/signals/{scene.signal}")
        page.get_by_role("textbox", name="Comment").fill("After lunch.")
        clock.advance(hours=2)
        keys("Control+Enter")
        page.get_by_label("Name").fill("lead")
        keys("Tab", *PASSWORD, "Enter")
        expect(page.get_by_role("textbox", name="Comment")).to_have_value("After lunch.")
        page.get_by_role("button", name="Comment", exact=True).dblclick()
        expect(page.get_by_role("status")).to_be_visible()
    assert [each.text for each in home.records.require(Signal, scene.signal).comments].count("After lunch.") == 1
