import re

import pytest
from bs4 import BeautifulSoup
from company import CHARGED_TWICE, WANTS_REFUND, WANTS_TO_CANCEL, account, refunds, say, subscription
from fake_stripe import FakeStripe
from fastapi.testclient import TestClient
from served import Site, submit

from tillkeeper import testing
from tillkeeper.domain.billing import Action
from tillkeeper.domain.errors import BillingUnavailable
from tillkeeper.domain.records import Plan
from tillkeeper.stores.overview import Day, Overview
from tillkeeper.tools.actions import ActionKind

PAGES = ("/approvals", "/handoffs", "/manual", "/tickets", "/overview", "/try")
MARKUP = '<img src=x onerror="alert(1)"></textarea><script>alert(2)</script>{{ 7*7 }}'


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def words(response, selector="body"):
    return " ".join(soup(response).select_one(selector).text.split())


@pytest.fixture
def approval(site):
    site.say(CHARGED_TWICE, customer="BIG")
    return f"/approvals/{site.desk.approvals.list()[0].id}"


def test_every_page_leads_a_stranger_to_sign_in_and_back(site, approval):
    for path in (*PAGES, approval, "/tickets/T-1", "/handoffs/T-1"):
        assert site.stranger.get(path).url.path == site.helpdesk.get(path).url.path == "/sign-in"
    to = soup(site.stranger.get(approval)).select_one("[name=to]")["value"]
    assert site.stranger.post("/sign-in", data={"secret": site.secret("sam"), "to": to}).url.path == approval


@pytest.mark.parametrize("to", ["//other.example", "https://other.example", "/\\other.example", "/a\r\nb"])
def test_signing_in_never_leads_to_another_site(site, to):
    response = site.stranger.post("/sign-in", data={"secret": site.secret("sam"), "to": to}, follow_redirects=False)
    assert response.headers["location"] == "/approvals"
    assert "HttpOnly" in response.headers["set-cookie"] and site.secret("sam") not in response.headers["set-cookie"]


def test_the_integrations_secret_does_not_sign_in_and_a_cookie_does_not_call_the_api(site):
    assert site.stranger.post("/sign-in", data={"secret": site.secret("helpdesk")}).status_code == 401
    assert site.browser().get("/v1/approvals").status_code == 401


def test_a_sign_in_ends_by_time_by_signing_out_and_by_revoking(site, clock):
    def inside(browser):
        return browser.get("/approvals").url.path == "/approvals"

    timed, leaving, revoked = site.browser(), site.browser(), site.browser("kim")
    kept = TestClient(site.app, cookies=dict(leaving.cookies))
    assert inside(kept) and inside(revoked)
    submit(leaving, "/sign-out")
    site.credentials.revoke("kim")
    clock.advance(hours=11, minutes=59)
    assert (inside(timed), inside(kept), inside(revoked)) == (True, False, False)
    clock.advance(minutes=1)
    assert not inside(timed)


def test_no_form_works_without_its_own_token_or_from_another_site(site, approval):
    browser = site.browser()
    theirs = soup(site.browser("kim").get("/manual")).select_one("[name=csrf]")["value"]
    for path in (approval, "/handoffs/T-1", "/manual/a-0", "/tickets/T-1", "/overview/stop", "/try", "/sign-out"):
        for token in ({}, {"csrf": theirs}, {"csrf": "é"}):
            assert browser.post(path, data={"verdict": "approve", **token}).status_code == 403
    for header in ({"Origin": "http://testserver:81"}, {"Sec-Fetch-Site": "same-site"}):
        foreign = TestClient(site.app, cookies=dict(browser.cookies), headers=header)
        assert submit(foreign, approval, verdict="approve").status_code == 403
        assert foreign.post("/sign-in", data={"secret": site.secret("sam")}).status_code == 403
    assert site.desk.approvals.count() == 1


def test_one_screen_holds_all_that_a_verdict_needs(site, clock):
    site.say("When does my subscription renew?", "T-0", "BIG")
    site.say(CHARGED_TWICE, customer="BIG")
    site.desk.memory.add("BIG", "Pays from two offices.", by="kim", staff_only=True)
    clock.advance(hours=60)
    page = site.browser().get("/")
    assert words(page, "h1") == "Refund $199.00 12 h left"
    assert "PP-BIG-2" in words(page, ".at-stake") and "Duplicate" in words(page, ".at-stake")
    assert "180 days" in words(page, "blockquote") and CHARGED_TWICE in words(page, ".talk")
    assert "When does my subscription renew?" in words(page, ".narrow")
    assert "Pays from two offices. kim" in words(page, "dl")
    assert re.search("classify.*decide_eligibility.*reviewwaiting", words(page, ".path"))


@pytest.mark.parametrize(
    ("form", "paid", "told"),
    [
        ({"verdict": "approve"}, ["199.00"], "approved by sam"),
        ({"verdict": "lower", "amount": " 20.5 "}, ["20.50"], "Refund $20.50"),
        ({"verdict": "reject", "note": "Paid back by cheque."}, [], "Rejected by sam. Paid back by cheque."),
    ],
)
def test_a_verdict_is_carried_out_and_reported(site, approval, form, paid, told):
    assert told in words(submit(site.browser(), approval, **form), "[role=status]")
    assert [amount for _, amount in refunds(site.desk, "BIG")] == paid
    assert submit(site.browser("kim"), approval, verdict="approve").status_code == 409


@pytest.mark.parametrize("amount", ["199.01", "0", "-5", "1,50", "", "NaN", "1.001", ["1", "2"]])
def test_a_bad_amount_is_explained_and_leaves_the_approval_waiting(site, approval, amount):
    page = submit(site.browser(), approval, verdict="lower", amount=amount)
    assert (page.status_code, site.desk.approvals.count()) == (422, 1)
    assert "Not done" in words(page, "[role=alert]")


def test_customers_text_stays_text_on_every_page(site):
    records = account("EVIL", plan="business", doubled=True)
    records["customers"][0] |= {"name": MARKUP, "note": MARKUP}
    site.desk.import_records(records)
    site.say(CHARGED_TWICE, MARKUP, "EVIL")
    site.say(f"I want to speak to a person. {MARKUP}", "T-2", "EVIL")
    browser = site.browser()
    link = soup(browser.get("/approvals")).select_one(".whose a")["href"]
    for path in ("/approvals", "/handoffs", "/tickets", link):
        page = browser.get(path)
        assert page.status_code == 200 and MARKUP in soup(page).body.text
        assert len(soup(page).select("script")) == 1 and not soup(page).select("[onerror]")
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert page.headers["cache-control"] == "no-store"


def test_an_approval_can_be_read_while_billing_is_down(site, approval, monkeypatch):
    def down(*_, **__):
        raise BillingUnavailable("no answer")

    monkeypatch.setattr(site.desk.billing, "account", down)
    assert "billing system is not answering" in words(site.browser().get(approval))


def test_a_hand_off_is_answered_once_and_closing_sends_what_was_typed(site):
    site.say("I want to speak to a person.")
    browser = site.browser()
    for _ in range(2):
        submit(browser, "/handoffs/T-1", do="reply", text="Hello.\r\nHow can I help?", key="k1")
    assert "No tickets need a person" in words(submit(browser, "/handoffs/T-1", do="close", text="Goodbye.", key="k2"))
    said = [(m.text, m.detail["staff"]) for m in site.desk.tickets.messages("T-1") if m.role == "staff"]
    assert said == [("Hello.\nHow can I help?", "sam"), ("Goodbye.", "sam")]
    late = submit(browser, f"/handoffs/{site.desk.parts.gate.handoffs.of_ticket('T-1')[0].id}", do="reply", text="Wait")
    assert late.status_code == 409 and soup(late).textarea.text == "Wait"


def test_a_ticket_is_found_by_its_id_its_customer_or_an_address_and_taken_over(site):
    site.say(CHARGED_TWICE)
    site.say(WANTS_TO_CANCEL, "T-2", "C2")
    browser = site.browser()
    for find, found in (("T-2", 1), ("C2", 1), ("C2@example.com", 1), ("", 2), ("%", 0)):
        assert len(soup(browser.get("/tickets", params={"find": find})).select(".table a")) == found
    assert "With sam" in words(submit(browser, "/tickets/T-2"), ".queue")


def test_a_manual_action_is_marked_done(make_desk):
    site = Site(make_desk(billing="manual"))
    site.desk.import_records(account(doubled=True))
    site.say(CHARGED_TWICE)
    browser = site.browser()
    page = browser.get("/manual")
    assert words(page, "nav [aria-current] b") == "1"
    submit(browser, soup(page).select_one("main form")["action"], outcome="done", note="re_1")
    assert site.desk.tickets.get("T-1").status == "resolved"
    assert Overview(site.desk.db, site.desk.clock().date()).days().popitem()[1] == Day(tickets=1, reviewed=1)


def test_the_overview_counts_each_ticket_once_and_keeps_to_its_period(site, approval, clock):
    site.say(CHARGED_TWICE, "T-2")
    site.say(WANTS_TO_CANCEL, "T-3", "C2")
    site.say("Do you offer a discount for charities?", "T-4", "C2")
    site.desk.tickets.add_usage("T-4", 2, 1500)
    clock.advance(hours=2)
    site.decide("sam", "approve")
    site.desk.handoffs.close("T-4", by="sam")
    page = site.browser().get("/overview")
    tiles = [tile.text for tile in soup(page).select(".tiles strong")]
    assert tiles == ["25%", "$248.00", "2 h", "1,500 tokens"]
    assert [count.text for count in soup(page).select(".legend b")] == ["1", "1", "1", "1"]
    assert "Do you offer a discount for charities?" in words(page, ".rows")
    (rule,) = Overview(site.desk.db, clock().date()).refunds()
    assert (rule.section, rule.amount, rule.automatic) == ("duplicate-charges", 24800, 4900)
    for days, tickets in ((6, "1 of 4"), (1, "0 of 0")):
        clock.advance(days=days)
        assert tickets in words(site.browser().get("/overview?days=7"), ".tiles")


def test_a_reviewer_can_stop_automatic_actions(site):
    assert "Automatic actions are stopped" in words(submit(site.browser(), "/overview/stop"))
    assert site.say(CHARGED_TWICE).json()["status"] == "waiting_approval"


def test_trying_it_moves_no_money_and_leaves_no_ticket(site):
    before, browser = site.desk.export_records(), site.browser()
    for key in ("first", "second"):  # each conversation starts from the real records
        page = submit(browser, "/try", customer="C2", text=WANTS_REFUND, key=key)
        button = {field["name"]: field["value"] for field in soup(page).select(".choices input")}
        page = browser.post("/try", data=button | {"text": "Yes"})
        assert "$49.00 refunded" in words(page)
    assert site.desk.export_records() == before and site.desk.tickets.of_customer("C2") == []
    assert subscription(site.desk, "C2")["status"] == "active"
    assert "unknown customer" in words(submit(browser, "/try", customer="nobody", text="Hello", key="third"))


def test_trying_it_as_a_stripe_customer_refunds_nothing_in_stripe(make_desk, clock):
    clock.now = testing.NOW
    with FakeStripe(clock) as stripe:
        stripe.load(testing.contract_records())
        stripe.get("charge", "ch_march")["disputed"] = False
        browser = Site(make_desk(billing=stripe.billing())).browser()
        assert "$60.00 refunded" in words(submit(browser, "/try", customer="cus_ada", text=CHARGED_TWICE, key="k"))
        assert stripe.sent("POST /v1/refunds") == []


def test_trying_it_sees_stripes_records_and_prices_and_hands_off_what_the_real_desk_would(make_desk, clock):
    clock.now = testing.NOW
    with FakeStripe(clock) as stripe:
        stripe.load(testing.contract_records())
        stripe.get("subscription", "sub_ada")["items"]["data"].append(stripe.item("sub_bo"))
        stripe.get("charge", "ch_april")["metadata"] = {"Amount Refunded": "60"}
        site = Site(make_desk(billing=stripe.billing()))
        submit(site.browser(), "/try", customer="cus_ada", text=WANTS_TO_CANCEL, key="k")
        rehearsal = site.app.state.service.rehearsals.of("sam")
        with rehearsal.desk_for("try-2", "cus_bo") as copy:
            assert "several items" in copy.handoffs.get("try-k").reason
            for customer in ("cus_ada", "cus_bo"):
                copied, real = copy.billing.account(customer), site.desk.billing.account(customer)
                assert (copied.customer, copied.records) == (real.customer, real.records)
            upgrade = copied.subscriptions[0], copied.get(Plan, "plan_large"), clock()
            assert copy.billing.preview_plan_change(*upgrade) == site.desk.billing.preview_plan_change(*upgrade) > 0


def test_one_reviewers_try_leaves_anothers_conversation_alone(site):
    sam, kim = site.browser(), site.browser("kim")
    quoted = submit(sam, "/try", customer="C2", text=WANTS_REFUND, key="sams")
    for key in ("first", "second"):
        submit(kim, "/try", customer="C2", text=WANTS_REFUND, key=key)
    button = {field["name"]: field["value"] for field in soup(quoted).select(".choices input")}
    assert "$49.00 refunded" in words(sam.post("/try", data=button | {"text": "Yes"}))
    assert "$49.00 refunded" not in words(kim.get("/try?ticket=try-second"))


def test_enter_in_a_field_never_chooses_between_buttons(site, make_desk, approval):
    site.say("I want to speak to a person.", "T-2", "C2")
    say(make_desk(billing="manual"), CHARGED_TWICE, "T-3")
    browser, guarded = site.browser(), []
    for path in (*PAGES, approval, "/tickets/T-1"):
        page = soup(browser.get(path))
        for form in page.select("form[method=post]"):
            fields = form.select("input:not([type=hidden])")
            buttons = [b for b in page.select("button") if b in form.descendants or b.get("form", 0) == form.get("id")]
            if fields and len(fields) + len(buttons) > 2:
                assert buttons[0].has_attr("disabled"), path
                guarded.append(path)
    assert guarded == ["/manual"]


def test_trying_it_never_runs_a_tool_of_the_users_own(make_desk):
    ran = []
    site = Site(make_desk(tools=[ActionKind("extend_trial", ran.append)]))
    site.desk.import_records(account())
    with site.app.state.service.rehearsals.of("sam").desk_for("try-1", "C1") as copy:
        assert copy.parts.gate.till.registry["extend_trial"].carry_out(Action("extend_trial", "C1", id="a")).reference
    assert ran == []


def test_every_page_of_an_empty_workspace_shows(desk):
    browser = Site(desk).browser()
    assert [browser.get(path).status_code for path in PAGES] == [200] * len(PAGES)
    assert browser.get("/approvals/none").status_code == browser.get("/nowhere").status_code == 404


@pytest.mark.parametrize("name", ["inbox.css", "inbox.js", "mark.svg"])
def test_the_pages_own_files_are_served_however_it_is_installed(site, name):
    assert TestClient(site.app, base_url="http://127.0.0.1").get(f"/static/{name}").status_code == 200
