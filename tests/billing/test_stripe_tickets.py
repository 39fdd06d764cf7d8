"""Tickets through `desk.graph`, under the sample handbook, with the real SDK and the fake Stripe."""

import pytest
from fake_stripe import KEY

from tillkeeper import Desk
from tillkeeper.domain.errors import BillingUnavailable, InvalidInput
from tillkeeper.stores.stripe.billing import StripeBilling

TICKET = {"configurable": {"thread_id": "T-1"}}
DOUBLE = "I was charged twice this month"


@pytest.fixture
def environment(monkeypatch, stripe):
    monkeypatch.setenv("STRIPE_API_KEY", KEY)
    monkeypatch.setenv("STRIPE_API_BASE", stripe.url)
    stripe.get("customer", "cus_ada")["metadata"].update(tier="standard", region="US")
    stripe.get("charge", "ch_march")["disputed"] = False
    for size, name in {"Small": "Starter", "Medium": "Team", "Large": "Business"}.items():
        stripe.get("product", f"prod_{size}")["name"] = name


@pytest.fixture
def desk(environment, clock, tmp_path):
    with Desk.create(tmp_path / "acme", billing="stripe", clock=clock) as desk:
        yield desk


def say(desk, text):
    return desk.graph.invoke({"customer_id": "cus_ada", "messages": [("user", text)]}, TICKET)


def now(desk):
    return desk.graph.get_state(TICKET).values


def reply(out):
    return out["messages"][-1].content


def refunded(stripe):
    return [refund["amount"] for refund in stripe.all("refund") if refund["id"] != "re_february"]


def test_a_double_charge_is_refunded_once_however_often_it_is_reported(desk, stripe):
    out = say(desk, DOUBLE)
    assert (out["status"], "$60.00" in reply(out)) == ("resolved", True)
    assert len(stripe.requests) <= 11
    say(desk, DOUBLE)
    assert [refund["reason"] for refund in stripe.all("refund", charge="ch_again")] == ["duplicate"]
    assert refunded(stripe) == [6000]


@pytest.mark.parametrize("how", ["timeout", "drop", 500])
def test_a_refund_whose_answer_was_lost_is_found_and_reported_done(environment, stripe, clock, tmp_path, how):
    stripe.fail("POST /v1/refunds", how, after_commit=True)
    with Desk.create(tmp_path / "acme", billing=stripe.billing(timeout=1), clock=clock) as desk:
        assert say(desk, DOUBLE)["status"] == "resolved"
    assert (refunded(stripe), len(stripe.sent("POST /v1/refunds"))) == ([6000], 1)


def test_a_refund_is_not_repeated_after_stripe_has_forgotten_its_key(desk, stripe, clock):
    stripe.fail("POST /v1/refunds", "drop", after_commit=True)
    stripe.fail("GET /v1/charges/ch_again", 503, times=4, skip=1)
    assert say(desk, DOUBLE)["status"] != "resolved"
    clock.advance(hours=25)
    desk.tick()
    assert (now(desk)["status"], refunded(stripe), len(stripe.sent("POST /v1/refunds"))) == ("resolved", [6000], 1)


@pytest.mark.parametrize(("how", "times", "wait"), [(429, 4, {"minutes": 6}), (500, 1, {"hours": 25})])
def test_a_refund_that_did_not_get_through_is_sent_by_a_later_tick(desk, stripe, clock, how, times, wait):
    stripe.fail("POST /v1/refunds", how, times=times)
    assert say(desk, DOUBLE)["status"] != "resolved"
    desk.tick()
    assert refunded(stripe) == []
    clock.advance(**wait)
    desk.tick()
    assert (now(desk)["status"], refunded(stripe)) == ("resolved", [6000])


def test_a_busy_stripe_with_short_pages_changes_nothing(desk, stripe):
    stripe.page_size = 1
    stripe.fail("GET /v1/charges", 429, times=2)
    stripe.fail("GET /v1/invoices", 500)
    stripe.fail("POST /v1/refunds", 429)
    assert (say(desk, DOUBLE)["status"], refunded(stripe)) == ("resolved", [6000])


@pytest.mark.parametrize("reads_before", [0, 1], ids=["at-the-door", "at-the-gate"])
def test_a_message_that_met_an_outage_can_be_sent_again(desk, stripe, reads_before):
    stripe.fail("GET /v1/charges", 500, times=4, skip=reads_before)
    with pytest.raises(BillingUnavailable):
        say(desk, DOUBLE)
    assert refunded(stripe) == []
    assert (say(desk, DOUBLE)["status"], refunded(stripe)) == ("resolved", [6000])


def test_a_refund_in_the_window_ends_the_subscription_on_its_receipt(desk, stripe):
    del stripe.records["charge"]["ch_again"], stripe.records["charge"]["ch_february"]
    say(desk, "I would like a refund, please")
    stripe.fail("DELETE .*", "drop", after_commit=True)
    assert say(desk, "yes")["status"] == "resolved"
    assert (refunded(stripe), stripe.get("subscription", "sub_ada")["status"]) == ([6000], "canceled")


def test_staff_settle_a_refund_whose_500_stripe_keeps_replaying(desk, stripe, clock):
    stripe.fail("POST /v1/refunds", 500)
    say(desk, DOUBLE)
    for _ in range(10):
        clock.advance(minutes=6)
        desk.tick()
    [task] = desk.manual.list()
    assert (task.unknown, len(stripe.sent("POST /v1/refunds"))) == (True, 8)
    assert (desk.manual.failed(task.id, by="sam")["status"], refunded(stripe)) == ("handed_off", [])


def test_a_refund_that_fails_later_reopens_the_ticket(desk, stripe, clock):
    stripe.refunds_start_as = "pending"
    assert say(desk, DOUBLE)["status"] == "resolved"
    stripe.fail_refund(stripe.all("refund", charge="ch_again")[0]["id"])
    clock.advance(days=3)
    desk.tick()
    assert (now(desk)["status"], len(stripe.sent("POST /v1/refunds"))) == ("handed_off", 1)


def test_an_upgrade_is_quoted_and_billed_at_stripes_own_preview(desk, stripe, clock):
    stripe.tax_percent = 20
    assert "$54.00" in reply(say(desk, "Please upgrade us to the Business plan"))
    clock.advance(hours=5)
    assert say(desk, "yes")["status"] == "resolved"
    item = stripe.item("sub_ada")
    assert (item["price"]["id"], item["quantity"], stripe.all("charge")[-1]["amount"]) == ("plan_large", 3, 5400)


def test_an_upgrade_whose_price_moved_after_the_quote_is_quoted_again(desk, stripe):
    say(desk, "Please upgrade us to the Business plan")
    stripe.tax_percent = 20
    out = say(desk, "yes")
    assert (out["status"], "$54.00" in reply(out)) == ("waiting_customer", True)
    assert stripe.item("sub_ada")["price"]["id"] == "plan_medium"


def test_an_upgrade_on_a_declined_card_goes_to_a_person_with_nothing_owed(desk, stripe):
    stripe.card_works = False
    say(desk, "Please upgrade us to the Business plan")
    assert say(desk, "yes")["status"] == "handed_off"
    assert (stripe.item("sub_ada")["price"]["id"], stripe.all("invoice")[-1]["status"]) == ("plan_medium", "void")


def test_a_downgrade_starts_with_the_next_period(desk, stripe):
    say(desk, "Please downgrade us to the Starter plan")
    assert (say(desk, "yes")["status"], stripe.item("sub_ada")["price"]["id"]) == ("resolved", "plan_medium")
    stripe.renew("sub_ada")
    assert stripe.item("sub_ada")["price"]["id"] == "plan_small"


def test_a_cancellation_waits_for_a_yes_and_for_the_periods_end(desk, stripe):
    held = stripe.get("subscription", "sub_ada")
    say(desk, "Please cancel my subscription")
    assert not held["cancel_at_period_end"]
    assert (say(desk, "yes")["status"], held["cancel_at_period_end"], held["status"]) == ("resolved", True, "active")


@pytest.mark.parametrize("text", ["Please cancel my subscription", "Please upgrade us to the Business plan"])
@pytest.mark.parametrize("oddity", ["metered", "several items"])
def test_a_metered_or_multi_item_subscription_goes_to_a_person(desk, stripe, text, oddity):
    if oddity == "metered":
        stripe.get("price", "plan_medium")["recurring"]["usage_type"] = "metered"
    else:
        stripe.get("subscription", "sub_ada")["items"]["data"].append(stripe.item("sub_bo"))
    assert (say(desk, text)["status"], stripe.sent("(POST|DELETE) .*")) == ("handed_off", [])


def test_a_tier_in_stripes_metadata_decides_the_rule(desk, stripe):
    stripe.get("customer", "cus_ada")["metadata"]["tier"] = "Enterprise"
    out = say(desk, "Please cancel my subscription")
    assert (out["status"], [c["section"] for c in out["citations"]]) == ("handed_off", ["enterprise-accounts"])


def test_a_live_key_is_refused_until_the_sample_rules_are_gone(desk, monkeypatch, stripe, tmp_path):
    monkeypatch.setenv("STRIPE_API_KEY", "rk_live_abc")
    with pytest.raises(InvalidInput, match="live key"):
        Desk.open(tmp_path / "acme")
    for document in (tmp_path / "acme" / "policies").rglob("*.md"):
        document.unlink()
    with Desk.open(tmp_path / "acme") as own:
        assert own.billing.live
    assert stripe.requests == []


def test_a_live_back_end_passed_as_an_object_is_refused_too(environment, stripe, tmp_path):
    with pytest.raises(InvalidInput, match="live billing"):
        Desk.create(tmp_path / "acme", billing=StripeBilling("sk_live_abc", api_base=stripe.url))
