from decimal import Decimal

import pytest

from tillkeeper.domain.billing import Action
from tillkeeper.domain.errors import BillingRefused, BillingUnavailable
from tillkeeper.domain.records import Charge, Invoice, Plan
from tillkeeper.testing import CANCEL, REFUND, read, subscription

METERED = {"interval": "month", "interval_count": 1, "usage_type": "metered"}


def on_sale(billing):
    return {plan.id for plan in read(billing).plans}


def test_an_account_takes_four_requests_once_the_prices_are_known(stripe, billing):
    read(billing, recent=40)
    assert len(stripe.requests) == 5
    read(billing, recent=40)
    assert len(stripe.requests) == 9


def test_a_new_price_is_on_sale_after_a_minute(stripe, billing, clock):
    read(billing)
    stripe.add_price("plan_huge", "Huge", 9000)
    assert "plan_huge" not in on_sale(billing)
    clock.advance(seconds=61)
    assert "plan_huge" in on_sale(billing)


def test_every_page_is_read_even_inside_a_charge_or_an_invoice(stripe):
    for _ in range(3):
        stripe.add_refund(None, "ch_again", 100)
    whole = read(stripe.billing())
    stripe.page_size = 1
    assert read(stripe.billing()) == whole
    assert len(whole.refunds) == 4


def test_a_refund_behind_250_newer_charges_is_still_seen(stripe, billing):
    for _ in range(250):
        stripe.add_charge(None, "cus_ada", None, 100, "usd")
    account = read(billing, recent=40)
    assert (len(account.charges), [refund.id for refund in account.refunds]) == (254, ["re_february"])


@pytest.mark.parametrize("how", [429, 500, 503, "drop"])
def test_a_read_outlasts_three_faults_but_not_four(stripe, billing, how):
    stripe.fail("GET /v1/charges", how, times=3)
    assert len(read(billing).charges) == 4
    stripe.fail("GET /v1/charges", how, times=4)
    with pytest.raises(BillingUnavailable, match="GET /v1/charges"):
        read(billing)


def test_a_key_without_a_permission_does_not_make_the_customer_unknown(stripe, billing):
    stripe.fail("GET /v1/customers/.*", 403)
    with pytest.raises(BillingUnavailable):
        billing.account("cus_ada")


def test_a_deleted_customer_and_the_word_search_are_unknown(stripe, billing):
    stripe.get("customer", "cus_bo")["deleted"] = True
    assert (billing.account("cus_bo"), billing.account("search")) == (None, None)


def test_an_exact_address_is_found_where_search_is_not_offered(stripe, billing):
    stripe.fail("GET /v1/customers/search", 400)
    assert [customer.id for customer in billing.find_customers(" bo@example.com ")] == ["cus_bo"]


def test_quotes_and_backslashes_in_an_address_are_escaped(stripe, billing):
    billing.find_customers('a\\" OR email:"b')
    assert stripe.sent("GET /v1/customers/search")[0]["query"] == r'email:"a\\\" OR email:\"b"'


@pytest.mark.parametrize(
    ("currency", "in_stripe", "ours"),
    [*((c, 500000, 5000) for c in ("isk", "ugx", "huf", "cop", "idr")), *((c, 5000, 5000) for c in ("jpy", "kwd"))],
)
def test_stripes_decimals_are_converted_both_ways(stripe, billing, currency, in_stripe, ours):
    stripe.add_charge("ch_abroad", "cus_ada", None, in_stripe, currency)
    assert read(billing).get(Charge, "ch_abroad").amount == ours
    billing.issue_refund(Action("issue_refund", "cus_ada", "ch_abroad", amount=ours, id="abroad"))
    assert stripe.get("charge", "ch_abroad")["amount_refunded"] == in_stripe


def test_a_fraction_of_a_forint_is_never_rounded_into_an_over_refund(stripe, billing):
    stripe.add_charge("ch_abroad", "cus_ada", None, 100050, "huf")
    stripe.add_refund(None, "ch_abroad", 10075)
    account = read(billing)
    assert account.refundable(account.get(Charge, "ch_abroad")) == 899


def test_only_what_was_captured_counts_as_paid(stripe, billing):
    stripe.get("charge", "ch_april").update(amount_captured=4000)
    stripe.get("charge", "ch_again").update(captured=False, amount_captured=0)
    part, hold = read(billing).charges[-2:]
    assert (part.amount, part.status, hold.amount, hold.status) == (4000, "succeeded", 6000, "pending")
    with pytest.raises(BillingRefused, match="never collected"):
        billing.issue_refund(REFUND)


def test_a_released_hold_is_not_a_refund(stripe, billing):
    stripe.get("charge", "ch_again").update(captured=False, amount_captured=0)
    stripe.add_refund(None, "ch_again", 6000)
    account = read(billing)
    assert (account.charges[-1].status, len(account.refunds)) == ("failed", 1)


def test_two_equal_instalments_are_not_a_double_charge(stripe, billing):
    stripe.get("invoice", "in_april").update(total=12000, amount_due=12000)
    account = read(billing)
    assert account.original_of(account.get(Charge, "ch_again")) is None


@pytest.mark.parametrize(("theirs", "ours"), [("requires_action", "pending"), ("canceled", "failed")])
def test_stripes_further_refund_statuses_become_ours(stripe, billing, theirs, ours):
    stripe.get("refund", "re_february")["status"] = theirs
    assert read(billing).refunds[0].status == ours


def test_an_invoice_has_its_details_and_a_draft_is_not_shown(stripe, billing):
    stripe.get("invoice", "in_march")["status"] = "draft"
    stripe.get("invoice", "in_april").update(number="A-7", total_taxes=[{"amount": 700}, {"amount": 300}])
    account = read(billing)
    assert (account.get(Invoice, "A-7").tax, account.get(Invoice, "in_march")) == (1000, None)


def test_a_tier_or_region_typed_in_another_case_still_meets_its_rules(stripe, billing):
    stripe.get("customer", "cus_ada")["metadata"].update(tier="Enterprise ", region="eu")
    assert (read(billing).customer.tier, read(billing).customer.region) == ("enterprise", "EU")


def test_a_debt_is_a_negative_balance(stripe, billing):
    stripe.get("customer", "cus_ada").update(balance=1250, currency="usd")
    assert read(billing).customer.balance == Decimal("-12.50")


def test_the_desks_own_marks_are_not_facts(stripe, billing):
    stripe.get("subscription", "sub_ada")["metadata"]["contract"] = "annual"
    billing.cancel_subscription(CANCEL)
    assert subscription(billing).extra == {"contract": "annual"}


@pytest.mark.parametrize(
    ("kind", "record_id", "change", "reason"),
    [
        ("price", "plan_medium", {"billing_scheme": "tiered", "unit_amount": None}, "tiered"),
        ("price", "plan_medium", {"transform_quantity": {"divide_by": 5}}, "by the seat"),
        ("price", "plan_medium", {"recurring": METERED}, "metered"),
        ("subscription", "sub_ada", {"currency": "eur"}, "another currency"),
        ("subscription", "sub_ada", {"pause_collection": {"behavior": "void"}}, "paused"),
        ("subscription", "sub_ada", {"pending_update": {"metadata": {}}}, "waiting for payment"),
        ("subscription", "sub_ada", {"cancel_at": 1900000000}, "fixed date"),
    ],
)
def test_an_unusual_subscription_needs_a_person_and_is_never_changed(stripe, billing, kind, record_id, change, reason):
    stripe.get(kind, record_id).update(change)
    assert reason in subscription(billing).needs_person
    with pytest.raises(BillingRefused, match=reason):
        billing.cancel_subscription(CANCEL)


def test_a_subscription_with_several_items_needs_a_person(stripe, billing):
    stripe.get("subscription", "sub_ada")["items"]["data"].append(stripe.item("sub_bo"))
    assert (subscription(billing).needs_person, subscription(billing).unit_amount) == ("it has several items", None)


@pytest.mark.parametrize("change", [("subscription", "sub_ada", "discounts"), ("customer", "cus_ada", "discount")])
def test_under_a_discount_the_list_price_is_not_given_as_what_a_seat_costs(stripe, billing, change):
    kind, record_id, field = change
    stripe.get(kind, record_id)[field] = ["di_1"]
    assert (subscription(billing).unit_amount, subscription(billing).needs_person) == (None, None)


def test_a_retired_price_is_known_only_to_the_customer_who_is_on_it(stripe, billing):
    stripe.get("price", "plan_medium")["active"] = False
    assert read(billing).get(Plan, "plan_medium").name == "Medium"
    assert read(billing, "cus_bo").get(Plan, "plan_medium") is None


def test_a_quarterly_price_is_not_a_monthly_one(stripe, billing):
    stripe.get("price", "plan_large")["recurring"]["interval_count"] = 3
    assert read(billing).get(Plan, "plan_large").interval == "3 months"


def test_of_two_prices_for_one_plan_only_the_chosen_one_is_on_sale(stripe):
    deal = stripe.add_price("plan_large_deal", "Large", 2500)
    assert on_sale(stripe.billing()) == {"plan_small", "plan_medium"}
    stripe.get("product", "prod_Large")["default_price"] = "plan_large"
    assert on_sale(stripe.billing()) == {"plan_small", "plan_medium", "plan_large"}
    deal["metadata"]["tillkeeper_on_sale"] = "true"
    stripe.get("product", "prod_Small")["metadata"]["tillkeeper_on_sale"] = "false"
    assert on_sale(stripe.billing()) == {"plan_medium", "plan_large_deal"}
