"""A writer's and an approver's steps in a real browser. Each page is logged in already."""

from playwright.sync_api import expect

from tests.support.console import PASSWORD


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def write_and_submit(page, conclusion):
    """From a report's page: write each conclusion, mark the other gaps, and submit it."""
    page.get_by_role("link", name="Write", exact=True).click()
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_visible()
    for field in page.locator(".section:not(:has(select)) textarea").all():
        field.fill(conclusion)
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


def from_assessment_to_approved_psur(writer, approver, address, signal_id, product, source=None):
    """`writer` and `approver` are two people's pages. Returns the ids of the approved assessment and PSUR."""
    writer.goto(f"{address}/signals/{signal_id}")
    writer.get_by_label("New draft").select_option("assessment")
    press(writer, "Draft")
    write_and_submit(writer, "The product is the likeliest cause.")
    assessment = writer.url
    approve(approver, assessment)

    writer.goto(f"{address}/reports")
    writer.get_by_role("combobox", name="Product").select_option(product.upper())
    if source:
        writer.get_by_label("Cases from").select_option(source)
    press(writer, "Draft a PSUR")
    write_and_submit(writer, "The balance of benefit and risk is unchanged.")
    approve(approver, writer.url)
    return [url.rpartition("/")[2] for url in (assessment, writer.url)]
