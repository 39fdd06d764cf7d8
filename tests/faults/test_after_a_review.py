"""What a review leaves behind: its verdict on later tickets, and the hand-offs that waited for it."""

import pytest
from company import WANTS_REFUND, WANTS_TO_CANCEL, account, said, say, ticket, verdict

UNANSWERED = "Do you offer a discount for charities?"


@pytest.fixture
def rejected(desk, provider):
    provider.add(account(plan="business"))
    say(desk, WANTS_REFUND)
    say(desk, "Yes")
    desk.graph.invoke(verdict("reject", "reject"), ticket())
    return desk


@pytest.mark.parametrize(
    ("text", "action"), [(WANTS_TO_CANCEL, "cancel_subscription"), ("Please move me to the Team plan.", "change_plan")]
)
def test_a_rejected_refund_leaves_the_customer_free_to_cancel_or_change_plan(rejected, provider, text, action):
    assert [entry.flagged for entry in rejected.ledger.past("C1")] == [True, True]  # as every version has stored it
    say(rejected, text, "T-2")
    assert say(rejected, "Yes", "T-2")["status"] == "resolved"
    assert [write.name for write in provider.writes] == [action]


def test_the_charge_of_a_rejected_refund_still_needs_a_person(rejected):
    assert say(rejected, WANTS_REFUND, "T-2")["status"] == "handed_off"


@pytest.mark.parametrize(
    ("first", "status"), [(WANTS_TO_CANCEL, "handed_off"), ("Please move me to the Starter plan.", "waiting_customer")]
)
def test_a_cancellation_needs_a_person_only_after_a_cancellation_was_rejected(desk, provider, first, status):
    provider.add(account())
    desk.automation.stop("sam")
    say(desk, first)
    say(desk, "Yes")
    desk.graph.invoke(verdict("reject"), ticket())
    assert say(desk, WANTS_TO_CANCEL, "T-2")["status"] == status


def test_a_withdrawal_keeps_the_hand_off_that_was_promised(paused):
    assert "as soon as that review is over" in said(say(paused, UNANSWERED))
    out = say(paused, "Please withdraw my request.")
    assert out["status"] == "handed_off" and "I've withdrawn" in said(out)
    assert "does not answer" in paused.handoffs.list()[0].reason


def test_an_alarm_takes_along_the_hand_off_that_was_promised(paused):
    say(paused, UNANSWERED)
    say(paused, "My card was stolen and I am going to file a chargeback.")
    (handoff,) = paused.handoffs.list()
    assert handoff.cause == "alarm" and "does not answer" in handoff.reason


def test_a_reason_given_twice_erases_no_other(paused):
    for text in ("Please change the email address on my account.", UNANSWERED, UNANSWERED):
        assert "as soon as that review is over" in said(say(paused, text))
    paused.graph.invoke(verdict("approve"), ticket())
    (handoff,) = paused.handoffs.list()
    assert handoff.cause == "other_request"
    assert "cannot do" in handoff.reason and handoff.reason.count("does not answer") == 1
