"""The tests that any billing back end must pass. Subclass `BillingContract` in your own pytest suite."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pytest

from tillkeeper.domain.billing import Action, Billing, Receipt
from tillkeeper.domain.errors import BillingRefused
from tillkeeper.domain.records import Account, Charge, Plan, Subscription
from tillkeeper.domain.time import Clock

Tables = dict[str, list[dict[str, str]]]

NOW = datetime(2026, 4, 16, tzinfo=UTC)
APRIL, MAY = "2026-04-01T00:00:00+00:00", "2026-05-01T00:00:00+00:00"
TABLES = {
    "customers": """id,name,email,tier,region,segment
        cus_ada,Ada,Ada@example.com,basic,NZ,school
        cus_bo,Bo,bo@example.com,,,""",
    "plans": """id,name,interval,amount,currency
        plan_small,Small,month,10.00,USD
        plan_medium,Medium,month,20.00,USD
        plan_large,Large,month,50.00,USD""",
    "subscriptions": f"""id,customer_id,plan_id,status,quantity,unit_amount,period_start,period_end,cancel_at_period_end
        sub_ada,cus_ada,plan_medium,active,3,20.00,{APRIL},{MAY},false
        sub_bo,cus_bo,plan_small,active,1,10.00,{APRIL},{MAY},false""",
    "invoices": f"""id,customer_id,subscription_id,issued_at,amount,currency,description
        in_february,cus_ada,sub_ada,2026-02-01T00:00:00+00:00,60.00,USD,February
        in_march,cus_ada,sub_ada,2026-03-01T00:00:00+00:00,60.00,USD,March
        in_april,cus_ada,sub_ada,{APRIL},60.00,USD,April
        in_bo,cus_bo,,{APRIL},900,JPY,Setup""",
    "charges": f"""id,customer_id,invoice_id,created_at,amount,currency,status,disputed
        ch_february,cus_ada,in_february,2026-02-01T00:00:00+00:00,60.00,USD,succeeded,false
        ch_march,cus_ada,in_march,2026-03-01T00:00:00+00:00,60.00,USD,succeeded,true
        ch_april,cus_ada,in_april,{APRIL},60.00,USD,succeeded,false
        ch_again,cus_ada,in_april,2026-04-01T00:05:00+00:00,60.00,USD,succeeded,false
        ch_bo,cus_bo,in_bo,{APRIL},900,JPY,succeeded,false""",
    "refunds": """id,charge_id,created_at,amount,currency,status,reason
        re_february,ch_february,2026-02-03T00:00:00+00:00,15.00,USD,succeeded,requested_by_customer""",
}

REFUND = Action("issue_refund", "cus_ada", "ch_again", amount=6000, currency="USD", reason="duplicate", id="refund-1")
CREDIT = Action("credit_account", "cus_ada", amount=750, currency="USD", reason="goodwill", id="credit-1")
DOWNGRADE = Action("change_plan", "cus_ada", None, "sub_ada", "plan_small", at_period_end=True, id="downgrade-1")
# Half of the period is left, so three seats at 30.00 more come to 45.00.
UPGRADE = replace(
    DOWNGRADE,
    plan_id="plan_large",
    amount=4500,
    currency="USD",
    at_period_end=False,
    priced_at=str(NOW),
    id="upgrade-1",
)
CANCEL = Action("cancel_subscription", "cus_ada", None, "sub_ada", at_period_end=True, id="cancel-1")
CANCEL_NOW = replace(CANCEL, at_period_end=False, id="cancel-now-1")
WRITES = (REFUND, CREDIT, DOWNGRADE, UPGRADE, CANCEL, CANCEL_NOW)
IMPOSSIBLE = (
    replace(REFUND, amount=6001, id="more-than-was-charged"),
    replace(REFUND, charge_id="ch_february", amount=4501, id="more-than-is-left"),
    replace(REFUND, amount=0, id="nothing"),
    replace(REFUND, charge_id="ch_march", id="a-disputed-charge"),
    replace(REFUND, charge_id="ch_unknown", id="an-unknown-charge"),
    replace(REFUND, customer_id="cus_bo", id="somebody-elses-charge"),
    replace(CREDIT, customer_id="cus_unknown", id="an-unknown-customer"),
    replace(DOWNGRADE, plan_id="plan_unknown", id="an-unknown-plan"),
    replace(UPGRADE, customer_id="cus_bo", id="somebody-elses-plan"),
    replace(CANCEL_NOW, customer_id="cus_bo", id="somebody-elses-subscription"),
)


def contract_records() -> Tables:
    """Rows of strings, as `desk.import_records` takes them."""
    cells = {name: [line.split(",") for line in text.split()] for name, text in TABLES.items()}
    return {name: [dict(zip(head, row, strict=True)) for row in rows] for name, (head, *rows) in cells.items()}


def carry_out(billing: Billing, action: Action) -> Receipt:
    receipt: Receipt = getattr(billing, action.name)(action)
    return receipt


def read(billing: Billing, customer_id: str = "cus_ada", **options: Any) -> Account:
    account = billing.account(customer_id, **options)
    assert account is not None, f"the back end does not know {customer_id}"
    return account


def subscription(billing: Billing) -> Subscription:
    [only] = read(billing).subscriptions
    return only


class BillingContract:
    """Override the `billing` fixture, to give your back end holding `records`, at the time that `clock` tells."""

    @pytest.fixture
    def billing(self, records: Tables, clock: Clock) -> Billing:
        raise NotImplementedError("override the billing fixture, to return your back end holding these records")

    @pytest.fixture
    def clock(self) -> Clock:
        return lambda: NOW

    @pytest.fixture
    def records(self) -> Tables:
        return contract_records()

    def test_it_has_the_whole_protocol(self, billing: Billing) -> None:
        assert isinstance(billing, Billing)
        assert billing.settle_seconds >= 0

    @pytest.mark.parametrize("customer_id", ["cus_unknown", "", "..", "cus_ada/..", "cus_ada?", "' OR ''='"])
    def test_an_unknown_customer_has_no_account(self, billing: Billing, customer_id: str) -> None:
        assert billing.account(customer_id) is None

    def test_an_account_holds_nobody_elses_records_even_by_name(self, billing: Billing) -> None:
        account = read(billing, "cus_bo", recent=1, include=["ch_april", "in_april"])
        held: list[Any] = [*account.subscriptions, *account.invoices, *account.charges, *account.refunds]
        assert [record.id for record in held] == ["sub_bo", "in_bo", "ch_bo"]

    def test_a_customers_facts_are_read_and_a_blank_one_is_unknown(self, billing: Billing) -> None:
        ada, bo = read(billing).customer, read(billing, "cus_bo").customer
        assert (ada.tier, ada.region, ada.extra["segment"]) == ("basic", "NZ", "school")
        assert (bo.tier, bo.region) == (None, None)

    def test_amounts_are_minor_units_of_an_upper_case_currency(self, billing: Billing) -> None:
        dollars, yen = read(billing).charges[0], read(billing, "cus_bo").charges[0]
        assert (dollars.amount, dollars.currency, yen.amount, yen.currency) == (6000, "USD", 900, "JPY")

    def test_dated_records_come_oldest_first_with_aware_times(self, billing: Billing) -> None:
        account = read(billing)
        assert [charge.id for charge in account.charges] == ["ch_february", "ch_march", "ch_april", "ch_again"]
        assert [invoice.id for invoice in account.invoices] == ["in_february", "in_march", "in_april"]
        assert account.charges[0].created_at == datetime(2026, 2, 1, tzinfo=UTC)
        assert account.complete

    def test_a_charge_leads_to_its_invoice_its_twin_and_its_subscription(self, billing: Billing) -> None:
        account = read(billing, recent=1)
        first, second = account.charges[-2:]
        assert (account.original_of(first), account.original_of(second)) == (None, first)
        assert account.subscription_of(second) == account.subscriptions[0]

    def test_a_short_read_keeps_named_charges_and_every_refund(self, billing: Billing) -> None:
        account = read(billing, recent=1, include=["ch_march"])
        named = account.get(Charge, "ch_march")
        assert named and named.disputed and account.subscription_of(named)
        assert [(refund.amount, refund.reason) for refund in account.refunds] == [(1500, "requested_by_customer")]
        assert not account.complete or len(account.charges) == 4

    def test_a_subscription_comes_with_every_plan_on_sale(self, billing: Billing) -> None:
        held = subscription(billing)
        assert (held.plan_id, held.status, held.quantity, held.unit_amount) == ("plan_medium", "active", 3, 2000)
        assert (held.period_start, held.period_end) == (datetime.fromisoformat(APRIL), datetime.fromisoformat(MAY))
        assert (held.cancel_at_period_end, held.next_plan_id, held.needs_person) == (False, None, None)
        plans = {plan.name: (plan.amount, plan.interval) for plan in read(billing).plans}
        assert plans == {"Small": (1000, "month"), "Medium": (2000, "month"), "Large": (5000, "month")}

    def test_an_email_address_finds_its_customer_in_any_case(self, billing: Billing) -> None:
        assert [customer.id for customer in billing.find_customers("ada@EXAMPLE.com")] == ["cus_ada"]

    @pytest.mark.parametrize("text", ["", "example.com", "%@example.com", 'x" OR email:"bo@example.com', "x\\"])
    def test_an_email_address_is_never_a_pattern_or_a_query(self, billing: Billing, text: str) -> None:
        assert billing.find_customers(text) == []

    def test_a_refund_shows_in_the_records_with_the_desks_own_reason(self, billing: Billing) -> None:
        receipt = billing.issue_refund(replace(REFUND, amount=2500, reason="late_delivery"))
        account = read(billing)
        made = account.refunds[-1]
        assert (made.id, made.charge_id, made.reason) == (receipt.reference, "ch_again", "late_delivery")
        assert account.refundable(account.charges[-1]) == 3500

    def test_two_like_refunds_are_two_refunds(self, billing: Billing) -> None:
        halves = [replace(REFUND, amount=3000, id=action_id) for action_id in ("half-1", "half-2")]
        receipts = [billing.issue_refund(half) for half in halves]
        assert receipts[0].reference != receipts[1].reference
        assert [billing.find_receipt(half) for half in halves] == receipts

    def test_a_credit_is_in_the_customers_favour(self, billing: Billing) -> None:
        billing.credit_account(CREDIT)
        assert str(read(billing).customer.balance) == "7.50"

    def test_an_upgrade_keeps_the_seats_and_invoices_what_was_quoted(self, billing: Billing) -> None:
        before = read(billing)
        plan = before.get(Plan, "plan_large")
        assert plan is not None
        preview = billing.preview_plan_change(before.subscriptions[0], plan, NOW)
        assert read(billing) == before
        quoted = replace(UPGRADE, amount=UPGRADE.amount if preview is None else preview)
        assert billing.change_plan(quoted).status == "succeeded"
        held = subscription(billing)
        assert (held.plan_id, held.quantity, held.unit_amount) == ("plan_large", 3, 5000)
        assert [invoice.amount for invoice in read(billing).invoices[3:]] == [quoted.amount]

    def test_a_change_at_the_periods_end_changes_and_bills_nothing_yet(self, billing: Billing) -> None:
        before = subscription(billing)
        billing.change_plan(DOWNGRADE)
        assert subscription(billing) == replace(before, next_plan_id="plan_small")
        assert len(read(billing).invoices) == 3

    def test_an_upgrade_drops_a_downgrade_that_was_waiting(self, billing: Billing) -> None:
        billing.change_plan(DOWNGRADE)
        billing.change_plan(UPGRADE)
        assert (subscription(billing).plan_id, subscription(billing).next_plan_id) == ("plan_large", None)

    @pytest.mark.parametrize("earlier", [[], [DOWNGRADE]], ids=["plain", "with-a-change-waiting"])
    def test_a_cancellation_at_the_periods_end_keeps_it_running(self, billing: Billing, earlier: list[Action]) -> None:
        for action in (*earlier, CANCEL):
            carry_out(billing, action)
        assert (subscription(billing).live, subscription(billing).cancel_at_period_end) == (True, True)

    def test_a_subscription_cancelled_at_once_is_still_listed_and_cannot_change(self, billing: Billing) -> None:
        billing.cancel_subscription(CANCEL_NOW)
        assert (subscription(billing).live, subscription(billing).ended_at) == (False, NOW)
        with pytest.raises(BillingRefused):
            billing.change_plan(DOWNGRADE)

    @pytest.mark.parametrize("action", WRITES, ids=lambda action: action.id)
    def test_a_write_is_found_by_its_id_and_by_no_other(self, billing: Billing, action: Action) -> None:
        assert billing.find_receipt(action) is None
        receipt = carry_out(billing, action)
        assert receipt.reference and receipt.status != "failed"
        assert billing.find_receipt(action) == receipt
        assert billing.find_receipt(replace(action, id="another")) is None

    def test_a_write_is_still_found_after_later_ones_on_the_same_record(self, billing: Billing) -> None:
        receipts = [carry_out(billing, action) for action in WRITES]
        assert [billing.find_receipt(action) for action in WRITES] == receipts

    @pytest.mark.parametrize("action", IMPOSSIBLE, ids=lambda action: action.id)
    def test_an_impossible_write_is_refused_and_leaves_no_trace(self, billing: Billing, action: Action) -> None:
        before = read(billing), read(billing, "cus_bo")
        with pytest.raises(BillingRefused):
            carry_out(billing, action)
        assert (read(billing), read(billing, "cus_bo")) == before
        assert billing.find_receipt(action) is None
