"""The showcase, served by the real command, in real Chromium. `.ci/server` runs these."""

import os
import re
import shutil

import pytest
from served import showcase

if not os.environ.get("TILLKEEPER_TEST_BROWSER"):
    pytest.skip("set TILLKEEPER_TEST_BROWSER to a Chromium program", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LAPTOP, PHONE = {"width": 1440, "height": 860}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def served():
    with showcase() as served:
        yield served


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        program = shutil.which(os.environ["TILLKEEPER_TEST_BROWSER"])
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_inbox(chromium, served):
    faults = []

    def open_inbox(viewport=LAPTOP, **options):
        page = chromium.new_context(viewport=viewport, base_url=served.address, **options).new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(served.address) or faults.append(sent.url))
        page.goto(f"/sign-in#{served.reviewer}")
        if options.get("java_script_enabled") is False:
            page.fill("[name=secret]", served.reviewer)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("**/approvals*")
        return page

    yield open_inbox
    assert faults == []


def test_the_evidence_fits_one_screen(open_inbox):
    page = open_inbox()
    for part in ("h1", ".verdicts", ".talk", ".at-stake", "blockquote", "dl", ".path >> nth=-1"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_no_page_is_wider_than_a_phone_and_the_verdict_is_under_the_thumb(open_inbox):
    page = open_inbox(PHONE)
    for path in ("/handoffs", "/manual", "/tickets", "/overview", "/try", "/approvals"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        if path in ("/handoffs", "/approvals"):
            page.click(".queue a")
            expect(page.locator(".verdicts")).to_be_in_viewport(ratio=0.99)
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_a_reviewer_approves_lowers_and_rejects_by_keyboard_alone(open_inbox):
    page = open_inbox()
    waiting = page.locator(".queue > a").count()
    for key, position in (("j", 1), ("k", 0)):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator(".queue > a").nth(position)).to_have_attribute("aria-current", "true")
    for keys in (["a", "Escape", "Enter"], ["a", "Space"], ["a", "n", "Enter"]):
        for key in keys:
            page.keyboard.press(key)
        page.reload()
        expect(page.locator(".queue > a")).to_have_count(waiting)
    for typed, told in (("a", "approved by demo"), ("l25", "Refund $25.00"), ("ralready paid", "already paid")):
        page.keyboard.type(typed)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(told)
    expect(page.locator(".queue > a")).to_have_count(waiting - 3)


def test_a_refund_can_be_lowered_without_scripts(open_inbox):
    page = open_inbox(java_script_enabled=False)
    page.click("summary[data-key=l]")
    page.fill("[name=amount]", "10")
    expect(page.locator("[data-key=a]")).to_be_hidden()
    page.get_by_role("button", name="Approve this amount").click()
    expect(page.get_by_role("status")).to_contain_text("Refund $10.00")


def test_a_customer_confirms_by_button_and_their_markup_is_shown_as_text(open_inbox):
    page = open_inbox()
    page.goto("/try")
    page.fill("[name=customer]", "BRK-2210")
    page.fill("textarea", "Please cancel my subscription.")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.locator(".conversation h2")).to_contain_text("Resolved")
    page.fill("textarea", "<script>console.log('ran')</script>")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".talk")).to_contain_text("<script>console.log('ran')</script>")


def test_enter_in_a_manual_actions_note_settles_nothing_and_the_button_does(open_inbox):
    page = open_inbox()
    page.goto("/manual")
    waiting = page.locator("main form").count()
    expect(page.locator("main form button[hidden]").first).to_be_hidden()
    posted = []
    page.on("request", lambda sent: sent.post_data and posted.append(sent.post_data))
    page.locator("[name=note]").first.fill("The card was closed")
    page.keyboard.press("Enter")
    with page.expect_navigation():
        page.locator("[value=failed]").first.click()
    expect(page.locator("main form")).to_have_count(waiting - 1)
    assert [re.search(r"outcome=(\w+)", body)[1] for body in posted] == ["failed"]
