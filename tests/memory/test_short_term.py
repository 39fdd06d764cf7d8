import json

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, refunds, say

LOOK_UP = "Did payment PP-700 go through?"


def quoted(out):
    return [a["args"]["charge_id"] for a in out["question"]["actions"] if a["name"] == "issue_refund"]


def test_that_one_is_the_charge_looked_up_forty_turns_ago(two_charges):
    say(two_charges, LOOK_UP)
    for _ in range(20):
        say(two_charges, "Which plan am I on?")
        out = say(two_charges, "thanks")
    assert not any("PP-700" in message.text for message in out["messages"])
    assert quoted(say(two_charges, "refund that one")) == ["PP-700"]
    say(two_charges, "yes")
    assert refunds(two_charges) == [("PP-700", "49.00")]


@pytest.mark.parametrize(
    ("text", "charge"),
    [
        ("Please refund it.", "PP-700"),
        ("I want a refund for that $49 charge.", "PP-700"),
        ("Can you refund the payment we talked about?", "PP-700"),
        ("I'd like a refund of that invoice.", "PP-700"),
        (WANTS_REFUND, "PP-C1-1"),
        ("I want a refund for this month.", "PP-C1-1"),
        ("Refund my latest charge, not that one.", "PP-C1-1"),
        ("Refund that charge from 17 October.", "PP-C1-1"),
        ("Refund that charge, PP-C1-1.", "PP-C1-1"),
    ],
)
def test_a_pin_counts_only_when_the_message_points_at_it(two_charges, text, charge):
    say(two_charges, LOOK_UP)
    assert quoted(say(two_charges, text)) == [charge]


def test_the_latest_look_up_replaces_the_pin(two_charges):
    say(two_charges, "Did payment PP-C1-1 go through?")
    say(two_charges, "Can I see invoice INV-700?")
    assert quoted(say(two_charges, "refund that one")) == ["PP-700"]


def test_a_pin_stays_on_its_own_ticket(two_charges):
    say(two_charges, LOOK_UP)
    say(two_charges, "Which plan am I on?", "T-2")
    assert quoted(say(two_charges, "refund that one", "T-2")) == ["PP-C1-1"]


@pytest.mark.parametrize("answer", ["PP-700", "the first"])
def test_that_one_after_two_charges_asks_which(two_charges, answer):
    say(two_charges, "Did payments PP-700 and PP-C1-1 go through?")
    assert say(two_charges, "refund that one")["question"]["kind"] == "charge"
    assert quoted(say(two_charges, answer)) == ["PP-700"]


def test_a_double_charge_is_not_mistaken_for_the_pinned_one(two_charges):
    two_charges.import_records(account(doubled=True))
    say(two_charges, LOOK_UP)
    say(two_charges, "I was charged twice this month, please refund it.")
    assert refunds(two_charges) == [("PP-C1-2", "49.00")]


def test_cancel_it_is_the_subscription_that_was_looked_up(desk):
    records = account()
    records["subscriptions"].append(records["subscriptions"][0] | {"id": "sub_77123", "plan_id": "starter"})
    desk.import_records(records)
    say(desk, "When does subscription sub_77123 renew?")
    assert say(desk, "Please cancel it.")["question"]["actions"][0]["args"]["subscription_id"] == "sub_77123"


def test_the_context_is_plain_data_that_outlasts_the_window(desk):
    desk.import_records(account(doubled=True))
    say(desk, CHARGED_TWICE)
    for _ in range(8):
        say(desk, "Which plan am I on?")
    context = desk.memory.context("T-1", "my refund")
    assert json.loads(json.dumps(context)) == context
    assert context["pins"] == {"charge": ["PP-C1-2"], "subscription": ["sub_C1"]}
    assert context["summary"].splitlines() == [
        f'Opened on 2026-10-20 with: "{CHARGED_TWICE}"',
        "Topics: duplicate charge, subscription status.",
        "Done: refund of $49.00 for charge PP-C1-2 (duplicate).",
    ]
    assert [fact["source"] for fact in context["facts"]] == ["desk"]


def test_the_summary_stops_growing_and_keeps_what_was_done(desk):
    desk.import_records(account(doubled=True))
    say(desk, CHARGED_TWICE + " It is most annoying." * 200)
    summaries = []
    for _ in range(6):
        say(desk, "Please move me to Business.")
        say(desk, "no")
        summaries.append(desk.memory.context("T-1")["summary"])
    assert summaries[2] == summaries[-1] and len(summaries[-1]) < 700
    assert "Done: refund of $49.00" in summaries[-1]


def test_the_summary_hides_an_exception_that_staff_have_only_proposed(desk):
    desk.import_records(account())
    say(desk, "Which plan am I on?")
    args = {"charge_id": "PP-C1-1", "amount": "7.00"}
    desk.approvals.propose("C1", "issue_refund", args, by="kim", reason="goodwill", ticket_id="T-1")
    assert "7.00" not in desk.memory.context("T-1")["summary"]


def test_an_unidentified_customer_has_a_summary_and_no_facts(desk):
    say(desk, "Let me talk to a human.", customer=None)
    context = desk.memory.context("T-1", "human")
    assert (context["pins"], context["facts"]) == ({}, []) and "A colleague has the ticket." in context["summary"]
