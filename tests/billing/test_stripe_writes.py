from dataclasses import replace

import pytest

from tillkeeper.domain.errors import BillingRefused, BillingUnavailable
from tillkeeper.domain.records import Plan
from tillkeeper.testing import (
    CANCEL,
    CANCEL_NOW,
    CREDIT,
    DOWNGRADE,
    NOW,
    REFUND,
    UPGRADE,
    WRITES,
    carry_out,
    read,
    subscription,
)

ANY_WRITE = r"(POST|DELETE) (?!/v1/invoices/create_preview).*"
each_write = pytest.mark.parametrize("action", WRITES, ids=lambda action: action.id)


def effects(billing):
    """What the customer can see."""
    account = read(billing)
    sums = [[record.amount for record in kind] for kind in (account.invoices, account.charges, account.refunds)]
    held = account.subscriptions[0]
    return sums, account.customer.balance, held.plan_id, held.next_plan_id, held.cancel_at_period_end, held.status


ONCE = {
    REFUND.id: ([[6000] * 3, [6000] * 4, [1500, 6000]], 0, "plan_medium", None, False, "active"),
    CREDIT.id: ([[6000] * 3, [6000] * 4, [1500]], 7.5, "plan_medium", None, False, "active"),
    DOWNGRADE.id: ([[6000] * 3, [6000] * 4, [1500]], 0, "plan_medium", "plan_small", False, "active"),
    UPGRADE.id: ([[*[6000] * 3, 4500], [*[6000] * 4, 4500], [1500]], 0, "plan_large", None, False, "active"),
    CANCEL.id: ([[6000] * 3, [6000] * 4, [1500]], 0, "plan_medium", None, True, "active"),
    CANCEL_NOW.id: ([[6000] * 3, [6000] * 4, [1500]], 0, "plan_medium", None, False, "canceled"),
}


def preview(billing, plan_id="plan_large"):
    return billing.preview_plan_change(subscription(billing), read(billing).get(Plan, plan_id), NOW)


@each_write
@pytest.mark.parametrize("after_commit", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("how", [500, "drop"])
def test_a_write_that_broke_is_unknown_and_happens_once_when_sent_a_day_later(
    stripe, billing, clock, action, after_commit, how
):
    stripe.fail(ANY_WRITE, how, after_commit=after_commit)
    with pytest.raises(BillingUnavailable):
        carry_out(billing, action)
    clock.advance(hours=25)
    assert (billing.find_receipt(action) is not None) == (effects(billing) == ONCE[action.id])
    receipt = carry_out(billing, action)
    clock.advance(hours=25)
    assert carry_out(billing, action) == billing.find_receipt(action) == receipt
    assert effects(billing) == ONCE[action.id]


@each_write
def test_a_write_is_sent_again_after_a_429(stripe, billing, action):
    stripe.fail(ANY_WRITE, 429, times=2)
    assert carry_out(billing, action).status == "succeeded"
    assert effects(billing) == ONCE[action.id]


@each_write
def test_a_write_that_stripe_rejects_is_refused(stripe, billing, action):
    before = effects(billing)
    stripe.fail(ANY_WRITE, 403)
    with pytest.raises(BillingRefused):
        carry_out(billing, action)
    assert (effects(billing), billing.find_receipt(action)) == (before, None)


@each_write
def test_no_receipt_is_reported_missing_while_stripe_cannot_be_read(stripe, billing, action):
    carry_out(billing, action)
    stripe.fail("GET .*", 500, times=9)
    with pytest.raises(BillingUnavailable):
        billing.find_receipt(action)


def test_a_refund_that_timed_out_after_committing_is_found(stripe, billing):
    stripe.fail("POST /v1/refunds", "timeout", after_commit=True)
    with pytest.raises(BillingUnavailable, match="did not answer"):
        stripe.billing(timeout=0.5).issue_refund(REFUND)
    assert billing.find_receipt(REFUND).status == "succeeded"
    assert len(stripe.sent("POST /v1/refunds")) == 1


def test_a_refund_keeps_its_key_after_a_500_because_stripe_may_yet_finish_it(stripe, billing):
    stripe.fail("POST /v1/refunds", 500)
    for _ in range(2):
        with pytest.raises(BillingUnavailable, match="answered 500"):
            billing.issue_refund(REFUND)
    assert stripe.all("refund", charge="ch_again") == []


def test_a_clash_of_keys_is_not_taken_for_a_refusal(stripe, billing):
    stripe.fail("POST /v1/refunds", 500)
    for amount in (6000, 5000):
        with pytest.raises(BillingUnavailable):
            billing.issue_refund(replace(REFUND, amount=amount))


def test_a_pending_refund_is_pending_until_it_fails(stripe, billing):
    stripe.refunds_start_as = "pending"
    receipt = billing.issue_refund(REFUND)
    assert receipt.status == "pending"
    stripe.fail_refund(receipt.reference)
    assert billing.find_receipt(REFUND) == replace(receipt, status="failed", detail="expired_or_canceled_card")


def test_stripe_is_never_told_that_a_refund_is_for_fraud(stripe, billing):
    billing.issue_refund(replace(REFUND, reason="fraudulent"))
    assert "reason" not in stripe.sent("POST /v1/refunds")[0]
    assert read(billing).refunds[-1].reason == "fraudulent"


def test_a_refund_in_another_currency_than_the_charges_is_refused(billing):
    with pytest.raises(BillingRefused):
        billing.issue_refund(replace(REFUND, currency="JPY"))


def test_an_upgrade_bills_its_preview_with_tax_even_days_after_the_quote(stripe, billing, clock):
    stripe.tax_percent = 20
    assert preview(billing) == 5400
    clock.advance(days=2)
    billing.change_plan(replace(UPGRADE, amount=5400))
    assert read(billing).charges[-1].amount == 5400


@pytest.mark.parametrize("change", [{"amount": 4499}, {"priced_at": "2026-03-16T00:00:00+00:00"}])
def test_an_upgrade_that_would_not_cost_what_was_quoted_is_refused(stripe, billing, change):
    with pytest.raises(BillingRefused):
        billing.change_plan(replace(UPGRADE, **change))
    assert stripe.sent(ANY_WRITE) == []


def test_a_quote_from_before_a_renewal_is_priced_for_the_whole_new_period(stripe, billing):
    stripe.renew("sub_ada")
    assert preview(billing) == 9000


def test_a_change_with_no_amount_bills_nothing(billing):
    billing.change_plan(replace(UPGRADE, amount=None))
    assert (subscription(billing).plan_id, len(read(billing).invoices)) == ("plan_large", 3)


def test_a_change_with_no_amount_is_refused_if_stripe_would_bill_a_new_period(stripe, billing):
    stripe.add_price("plan_yearly", "Large", 50000, interval="year")
    with pytest.raises(BillingRefused, match="another amount"):
        billing.change_plan(replace(UPGRADE, plan_id="plan_yearly", amount=None))


def test_an_upgrade_in_a_trial_costs_nothing_now(stripe, billing):
    stripe.get("subscription", "sub_ada")["status"] = "trialing"
    assert preview(billing) == 0


def test_a_customer_who_pays_by_invoice_is_upgraded_before_paying(stripe, billing):
    stripe.get("subscription", "sub_ada")["collection_method"] = "send_invoice"
    assert billing.change_plan(UPGRADE).status == "succeeded"
    assert (subscription(billing).plan_id, read(billing).invoices[-1].amount_due) == ("plan_large", 4500)


def test_a_declined_upgrade_fails_for_good_and_keeps_the_waiting_downgrade(stripe, billing, clock):
    billing.change_plan(DOWNGRADE)
    before, stripe.card_works = subscription(billing), False
    receipt = billing.change_plan(UPGRADE)
    stripe.card_works = True
    stripe.pay(receipt.reference)
    clock.advance(hours=25)
    assert receipt.status == "failed"
    assert billing.change_plan(UPGRADE) == billing.find_receipt(UPGRADE) == receipt
    assert (subscription(billing), len(read(billing).charges)) == (before, 4)


@pytest.mark.parametrize(
    ("broken", "how", "after_commit"),
    [
        ("POST /v1/subscriptions/.*", "drop", True),
        (r"POST /v1/invoices/invoice_\d+", "drop", False),
        ("POST .*/void", 400, False),
        ("POST .*/void", "drop", True),
    ],
)
def test_a_declined_upgrade_is_unknown_until_its_invoice_is_void(stripe, billing, broken, how, after_commit):
    stripe.card_works = False
    stripe.fail(broken, how, after_commit=after_commit)
    with pytest.raises(BillingUnavailable):
        billing.change_plan(UPGRADE)
    assert billing.find_receipt(UPGRADE).status == "failed"
    assert read(billing).invoices[-1].status == "void"


def test_an_upgrade_that_was_paid_before_it_could_be_voided_has_succeeded(stripe, billing):
    stripe.card_works = False
    stripe.fail("POST .*/void", "drop")
    with pytest.raises(BillingUnavailable):
        billing.change_plan(UPGRADE)
    stripe.pay(read(billing).invoices[-1].id)
    assert (billing.find_receipt(UPGRADE).status, subscription(billing).plan_id) == ("succeeded", "plan_large")


@pytest.mark.parametrize("how", [403, "drop"])
def test_an_interrupted_upgrade_still_drops_the_waiting_downgrade(stripe, billing, how):
    billing.change_plan(DOWNGRADE)
    stripe.fail("POST .*/release", how)
    with pytest.raises(BillingUnavailable):
        billing.change_plan(UPGRADE)
    assert billing.find_receipt(UPGRADE).status == "succeeded"
    stripe.renew("sub_ada")
    assert subscription(billing).plan_id == "plan_large"


def test_asking_about_an_old_upgrade_leaves_a_newer_downgrade_alone(billing):
    for action in (DOWNGRADE, UPGRADE, replace(DOWNGRADE, id="downgrade-2")):
        billing.change_plan(action)
    billing.find_receipt(UPGRADE)
    assert subscription(billing).next_plan_id == "plan_small"


def test_a_downgrade_keeps_the_seats_the_discount_and_the_tax_rates(stripe, billing):
    held = stripe.get("subscription", "sub_ada")
    held.update(discounts=["di_1"], default_tax_rates=[{"id": "txr_1", "object": "tax_rate", "percentage": 20}])
    billing.change_plan(DOWNGRADE)
    stripe.renew("sub_ada")
    now = subscription(billing)
    assert (now.plan_id, now.quantity, now.next_plan_id, now.needs_person) == ("plan_small", 3, None, None)
    assert (held["discounts"], held["default_tax_rates"]) == (["di_1"], ["txr_1"])


def test_a_downgrade_whose_phases_are_rejected_leaves_no_schedule(stripe, billing):
    stripe.fail(r"POST /v1/subscription_schedules/\w+", 400)
    with pytest.raises(BillingRefused):
        billing.change_plan(DOWNGRADE)
    assert stripe.get("subscription", "sub_ada")["schedule"] is None


def test_a_downgrade_never_revives_a_cancelled_subscription(billing):
    billing.cancel_subscription(CANCEL)
    with pytest.raises(BillingRefused, match="ends before"):
        billing.change_plan(DOWNGRADE)


def test_a_cancellation_after_a_downgrade_ends_it_with_this_period_even_if_upgraded(stripe, billing):
    for action in (DOWNGRADE, CANCEL, UPGRADE):
        carry_out(billing, action)
    stripe.renew("sub_ada")
    assert subscription(billing).status == "canceled"


def test_somebody_elses_schedule_is_left_to_a_person(stripe, billing):
    billing.change_plan(DOWNGRADE)
    stripe.all("subscription_schedule")[0]["metadata"].clear()
    assert subscription(billing).next_plan_id == "plan_small"
    with pytest.raises(BillingRefused, match="set up in Stripe"):
        billing.change_plan(UPGRADE)


def test_a_subscription_remembers_its_last_29_changes_within_stripes_limit(billing):
    changes = [replace(CANCEL, id=f"cancel-{number}") for number in range(31)]
    for change in changes:
        billing.cancel_subscription(change)
    assert billing.find_receipt(changes[-29]) is not None
