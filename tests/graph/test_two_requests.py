"""No request is dropped because another stands beside it."""

import pytest
from company import WANTS_TO_CANCEL, account, refunds, said, say, subscription


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ("Yes, and please send me my latest invoice.", "INV-C1"),
        ("yes + can you send the last invoice", "INV-C1"),
        ("Go ahead and cancel it. Please also send my invoice.", "INV-C1"),
        ("Yes, go ahead. Also, which cards do you accept?", "Visa"),
    ],
)
def test_a_yes_may_ask_for_something_harmless_too(desk, answer, told):
    desk.import_records(account())
    say(desk, WANTS_TO_CANCEL)
    out = say(desk, answer)
    assert (out["status"], subscription(desk)["cancel_at_period_end"]) == ("resolved", "true")
    assert told in said(out)


@pytest.mark.parametrize(
    "answer",
    [
        "Yes, but send me my latest invoice first.",
        "Yes, and send me my latest invoice before you do.",
        "Yes, and only once you have sent my invoice.",
        "OK, and can you send my latest invoice?",
        "Yes, and what happens to my data?",
        "Go ahead. Will I lose my data?",
        "Yes, and refund my last invoice.",
        "Yes. Send me the invoice so I can decide",
        "Yes, and send my invoice before cancelling",
        "Yes, and send the invoice for approval",
        "Go ahead and send me the invoice",
        "Go on and tell me how long data is kept",
        "Yes please, and can I pay yearly?",
        "Yes please, and how about $10 a month?",
        "Go ahead. And how much is it?",
        "ok understood",
        "OK, I have read it",
        "The invoice is approved",
    ],
)
def test_a_yes_that_may_hang_on_the_rest_is_no_yes(desk, answer):
    desk.import_records(account())
    say(desk, WANTS_TO_CANCEL)
    say(desk, answer)
    assert (subscription(desk)["cancel_at_period_end"], refunds(desk)) == ("false", [])


def test_the_invoice_asked_for_beside_a_yes_is_the_one_that_the_action_makes(desk):
    desk.import_records(account())
    say(desk, "Please upgrade us to the Business plan.")
    assert "is for $135.00" in said(say(desk, "Yes, and send me the invoice"))


@pytest.mark.parametrize(
    "text",
    [
        "Can I get a refund on a yearly plan? And how many days do I have?",
        "Can I downgrade? And when does the change take effect?",
    ],
)
def test_a_question_that_leans_on_the_one_before_is_not_handed_off(desk, text):
    desk.import_records(account())
    assert say(desk, text)["status"] != "handed_off"


def test_an_invoice_asked_for_beside_a_hedge_is_sent(desk):
    desk.import_records(account())
    say(desk, WANTS_TO_CANCEL)
    out = say(desk, "Send me my latest invoice first.")
    assert ("INV-C1" in said(out), out["question"]["kind"]) == (True, "confirm")


def test_two_questions_get_two_answers(desk):
    desk.import_records(account())
    out = say(desk, "Which cards do you accept? And how long do you keep my data after the end?")
    assert [cited["section"] for cited in out["citations"]] == ["payment-methods", "data-retention"]


@pytest.mark.parametrize("doubled", [True, False])
def test_a_double_charge_named_in_passing_counts_if_the_records_show_one(desk, doubled):
    desk.import_records(account(doubled=doubled))
    out = say(desk, "Please terminate my subscription. Besides was the last bill double booked.")
    assert (len(refunds(desk)), out["question"]["actions"][0]["name"]) == (doubled, "cancel_subscription")
