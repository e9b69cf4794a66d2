"""A writer's and an approver's steps in a real browser. Each page is logged in already."""

from playwright.sync_api import expect

from tests.support.console import PASSWORD


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def download(page, name):
    with page.expect_download() as arriving:
        follow(page, name)
    file = arriving.value.path()
    return file.rename(file.with_name(arriving.value.suggested_filename))


def write_and_submit(page, conclusion, rest=True):
    """From a report's page: write each conclusion, mark the other gaps, and submit it."""
    follow(page, "Write")
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_visible()
    for field in page.locator(".section:not(:has(select)) textarea").all():
        field.fill(conclusion)
    if rest:
        page.get_by_label("Reason for them all").fill("Nothing to report in this interval.")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved. No gap is left.")
    press(page, "Submit for approval")
    expect(page.get_by_role("status")).to_have_text("The draft now waits for approval.")


def approve(page, url, password=PASSWORD):
    page.goto(url)
    page.get_by_label("Meaning").select_option("approval")
    page.get_by_label("Your password").fill(password)
    press(page, "Sign")
    expect(page.get_by_role("status")).to_have_text("Your signature is recorded.")
    expect(page.get_by_text("To complete")).to_have_count(0)
