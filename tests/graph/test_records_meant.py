"""A request is about the record that it names, and no other stands in unannounced."""

import pytest
from company import WANTS_TO_CANCEL, account, ago, refunds, said, say


def with_subscription(records, number, plan, age=5, *, paid=True):
    """Adds sub_<number>, with INV-<number> and its payment PP-<number>."""
    other = account(plan=plan, age=age)
    records["subscriptions"].append(other["subscriptions"][0] | {"id": f"sub_{number}"})
    records["invoices"].append(other["invoices"][0] | {"id": f"INV-{number}", "subscription_id": f"sub_{number}"})
    records["charges"] += [other["charges"][0] | {"id": f"PP-{number}", "invoice_id": f"INV-{number}"}] * paid
    return records


def with_order(records):
    return records | {"orders": [{"id": "404178", "customer_id": "C1", "placed_at": ago(4), "status": "shipped"}]}


def long_history(**changes):
    """An invoice and its payment on the 5th of each month, from July 2024 to September 2026."""
    records = account(**changes)
    for n in range(6, 33):
        month = f"{2024 + n // 12}-{n % 12 + 1:02}"
        at, invoice = f"{month}-05T10:00:00+00:00", f"INV-{month}"
        records["invoices"].append(records["invoices"][0] | {"id": invoice, "issued_at": at})
        records["charges"].append(
            records["charges"][0] | {"id": f"PP-{month}", "invoice_id": invoice, "created_at": at}
        )
    return records


def quoted(out):
    return [
        action["args"].get("charge_id") or action["args"]["subscription_id"] for action in out["question"]["actions"]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Please refund my Starter subscription",
        "Please refund sub_9001",
        "Please refund my Starter subscription, I am keeping the Team plan.",
        "I'd like my money back for Starter.",
        "Refund the Starter payment and cancel my subscription",
        "Refund my Starter plan please",
    ],
)
def test_a_refund_is_of_the_subscription_named(desk, text):
    desk.import_records(with_subscription(account(), 9001, "starter"))
    assert quoted(say(desk, text)) == ["PP-9001", "sub_9001"]


@pytest.mark.parametrize(
    "text",
    [
        "Please refund my Business subscription",
        "Please refund me, but I want to keep my Starter plan.",
        "Refund the latest payment, don't touch Starter",
        "I only use Starter now, refund the other subscription",
        "Please refund my latest charge. I already have Starter.",
        "I also have the Starter plan. Please refund the $49.00 charge.",
    ],
)
def test_a_plan_that_is_not_at_issue_does_not_pick_the_charge(desk, text):
    desk.import_records(with_subscription(account(), 9001, "starter"))
    assert quoted(say(desk, text)) == ["PP-C1-1", "sub_C1"]


def test_an_ended_plan_named_in_passing_does_not_pick_its_old_charge(desk):
    records = with_subscription(account(), 9001, "starter", age=300)
    records["subscriptions"][-1] |= {"status": "canceled", "ended_at": ago(270)}
    desk.import_records(records)
    assert quoted(say(desk, "I'd like a refund, I thought I was on Starter")) == ["PP-C1-1", "sub_C1"]


def test_cancelling_the_second_payment_is_no_wish_to_leave(desk):
    desk.import_records(account(doubled=True))
    out = say(desk, "I was double charged. Please refund one and cancel the other.")
    assert (out["status"], refunds(desk)) == ("resolved", [("PP-C1-2", "49.00")])
    assert "$49.00" in said(say(desk, "when will it arrive?")) and desk.tickets.get("T-1").status == "resolved"


@pytest.mark.parametrize("text", ["Please refund the $15.00 charge", "Please refund the charge from 3 March 2020"])
def test_a_charge_that_does_not_fit_the_message_is_refunded_only_on_a_yes(desk, text):
    desk.import_records(account(doubled=True))
    assert "can't see a payment that matches" in said(say(desk, text)) and refunds(desk) == []
    say(desk, "Yes")
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_a_date_that_the_bank_shows_two_days_late_fits(desk):
    desk.import_records(account(doubled=True))
    say(desk, "Please refund the $49 charge from 19 October")
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_with_one_subscription_a_mistaken_plan_name_does_no_harm(desk):
    desk.import_records(account())
    assert quoted(say(desk, "Please refund my Starter subscription")) == ["PP-C1-1", "sub_C1"]


def test_a_named_subscriptions_charge_is_found_behind_a_long_history(desk):
    desk.import_records(with_subscription(long_history(), 9001, "starter", age=900))
    assert "PP-9001" in said(say(desk, "Please refund my Starter subscription"))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Please refund invoice INV-9002", "can't see a payment for invoice INV-9002"),
        ("Please refund my Starter subscription", "can't see a payment for your Starter subscription"),
        ("Please refund sub_9002", "can't see a payment for your Starter subscription"),
        ("Please refund order 404178", "can't see a payment for order 404178"),
        ("Please refund order 505999", "can't find 505999"),
        ("Please refund sub_7777", "can't find sub_7777"),
    ],
)
def test_no_other_charge_stands_in_for_a_record_that_has_none(desk, text, answer):
    desk.import_records(with_order(with_subscription(account(doubled=True), 9002, "starter", paid=False)))
    out = say(desk, text)
    assert answer in said(out)
    assert (out["question"]["kind"], refunds(desk)) == ("charge", [])
    assert (say(desk, "I don't know")["status"], refunds(desk)) == ("handed_off", [])


def test_the_customer_can_then_name_the_payment(desk):
    desk.import_records(with_order(with_subscription(account(), 9001, "starter")))
    say(desk, "Please refund order 404178")
    assert quoted(say(desk, "PP-9001"))[0] == "PP-9001"


def test_refund_it_after_an_order_is_about_that_order(desk):
    desk.import_records(with_order(account(doubled=True)))
    say(desk, "Where is my order 404178?")
    assert "order 404178" in said(say(desk, "Please refund it."))
    assert refunds(desk) == []


@pytest.mark.parametrize("text", ["I was charged twice for order 404178.", "Refund please. Our purchase order 777123."])
def test_an_order_number_in_passing_does_not_hold_up_the_refund_of_a_duplicate(desk, text):
    desk.import_records(with_order(account(doubled=True)))
    say(desk, text)
    assert refunds(desk) == [("PP-C1-2", "49.00")]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Please send me the invoice for January 2025", "Invoice INV-2025-01 of"),
        ("Please send me the invoice for August 2024", "Invoice INV-2024-08 of"),
        ("Did my payment of 5 September 2024 go through?", "(PP-2024-09) went through"),
        ("What was the charge in August 2024 for?", "(PP-2024-08)"),
    ],
)
def test_a_look_up_reaches_past_the_recent_records(desk, text, answer):
    desk.import_records(long_history(doubled=True))
    reply = said(say(desk, text))
    assert answer in reply and "can't see" not in reply
    assert refunds(desk) == []


@pytest.mark.parametrize(
    ("text", "missing", "nearest"),
    [
        ("Please send me the invoice for March 2023", "an invoice dated March 2023", "INV-2024-07"),
        ("Did my payment of 7 September 2024 go through?", "a payment dated 7 September 2024", "PP-2024-09"),
    ],
)
def test_the_reply_says_when_no_record_is_of_the_date(desk, text, missing, nearest):
    desk.import_records(long_history())
    reply = said(say(desk, text))
    assert f"can't see {missing}" in reply and nearest in reply


@pytest.mark.parametrize("name", ["my Starter subscription", "sub_9001"])
def test_an_invoice_is_that_of_the_subscription_named(desk, name):
    desk.import_records(with_subscription(account(), 9001, "starter"))
    assert "Invoice INV-9001" in said(say(desk, f"Please send me the invoice for {name}"))


def test_each_subscription_is_stated_in_full_though_their_sentences_are_alike(desk):
    desk.import_records(with_subscription(with_subscription(account(), 9001, "business", 3), 9002, "team", 3))
    reply = said(say(desk, "When does my subscription renew?"))
    assert (reply.count("It renews on 16 November 2026"), reply.count("the Team plan")) == (3, 2)
    assert "sub_9002" in reply and "sub_C1" in reply


def test_a_reply_says_how_many_records_it_leaves_out(desk):
    records = account()
    for number in range(9001, 9007):
        with_subscription(records, number, "team")
    desk.import_records(records)
    assert "left out 2 more" in said(say(desk, "When does my subscription renew?"))


@pytest.mark.parametrize(
    ("answer", "picked"),
    [
        ("second", "sub_C1"),
        ("The second, please", "sub_C1"),
        ("Cancel the first one", "sub_9001"),
        ("the last one", "sub_C1"),
        ("my Starter", "sub_9001"),
        ("SUB 9001", "sub_9001"),
        ("Give me a second", None),
        ("One second please", None),
        ("Let me check first", None),
        ("First, what do they cost?", None),
        ("On second thoughts", None),
        ("sub_90012", None),
        ("Asking my team", None),
    ],
)
def test_an_option_is_picked_only_by_words_that_mean_it(desk, answer, picked):
    desk.import_records(with_subscription(account(), 9001, "starter"))
    say(desk, WANTS_TO_CANCEL)
    say(desk, answer)
    assert [p.actions[0].subscription_id for p in desk.ledger.of_ticket("T-1")] == [picked] * bool(picked)
