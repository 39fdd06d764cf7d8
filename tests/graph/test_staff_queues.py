import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, refunds, said, say, subscription, ticket, verdict

from tillkeeper import TillkeeperError


@pytest.fixture
def paused(desk):
    desk.import_records(account(plan="business", doubled=True))
    say(desk, CHARGED_TWICE)
    return desk.approvals.list()[0]


def test_a_large_refund_pauses_and_is_paid_by_a_desk_opened_later(paused, make_desk):
    later = make_desk()
    request = later.graph.get_state(ticket()).interrupts[0].value["action_requests"][0]
    assert (request["name"], request["args"]["amount"], refunds(later)) == ("issue_refund", "199.00", [])
    assert later.graph.invoke(verdict("approve"), ticket())["status"] == "resolved"
    assert (refunds(later), later.approvals.list()) == ([("PP-C1-2", "199.00")], [])


def test_a_reviewer_may_lower_an_amount_but_not_raise_it(desk, paused):
    with pytest.raises(TillkeeperError, match="never raised"):
        desk.approvals.approve(paused.id, reviewer="sam", amount="199.01")
    assert "$60.00" in said(desk.approvals.approve(paused.id, reviewer="sam", amount="60"))
    assert (say(desk, CHARGED_TWICE, "T-2")["status"], refunds(desk)) == ("handed_off", [("PP-C1-2", "60.00")])


def test_a_reviewers_reason_stays_with_staff(desk, paused):
    out = desk.approvals.reject(paused.id, reviewer="sam", message="looks like abuse")
    assert (out["status"], refunds(desk)) == ("resolved", [])
    assert "abuse" not in said(out)


def test_lowering_what_the_customer_agreed_to_asks_them_again(desk):
    desk.import_records(account(plan="business"))
    say(desk, WANTS_REFUND)
    say(desk, "Yes")
    out = desk.approvals.approve(desk.approvals.list()[0].id, reviewer="sam", amount="150.00")
    assert (out["question"]["actions"][0]["args"]["amount"], refunds(desk)) == ("150.00", [])
    say(desk, "Yes")
    assert (refunds(desk), subscription(desk)["status"]) == ([("PP-C1-1", "150.00")], "canceled")


def test_a_question_for_a_person_waits_for_the_review_and_is_then_handed_off(desk, paused):
    assert say(desk, "Do you offer a discount for charities?")["status"] == "waiting_approval"
    assert desk.approvals.approve(paused.id, reviewer="sam")["status"] == "handed_off"
    assert refunds(desk) == [("PP-C1-2", "199.00")]


def test_a_handed_off_ticket_is_left_to_its_person_until_they_give_it_back(desk):
    desk.import_records(account(doubled=True))
    say(desk, "I want to talk to a real person.")
    assert said(desk.handoffs.reply("T-1", "Hello, how can I help?", by="sam")) == "Hello, how can I help?"
    out = say(desk, CHARGED_TWICE)
    assert (out["status"], out["silent"], refunds(desk)) == ("handed_off", True, [])
    assert desk.handoffs.give_back("T-1", by="sam")["status"] == "resolved"
    assert (say(desk, CHARGED_TWICE)["silent"], len(refunds(desk))) == (False, 1)


def test_in_manual_billing_the_customer_hears_approved_until_staff_have_done_each_action(make_desk):
    desk = make_desk(billing="manual")
    desk.import_records(account())
    say(desk, WANTS_REFUND)
    out = say(desk, "Yes")
    assert (out["status"], refunds(desk)) == ("waiting_staff", [])
    assert "approved" in said(out)
    assert "refunded" not in said(out)
    (refund,) = desk.manual.list()
    assert "refunded $49.00" in said(desk.manual.done(refund.id, by="sam"))
    (cancellation,) = desk.manual.list()
    assert desk.manual.done(cancellation.id, by="sam")["status"] == "resolved"
    assert (refunds(desk), subscription(desk)["status"]) == ([("PP-C1-1", "49.00")], "canceled")
    with pytest.raises(TillkeeperError, match="not waiting"):
        desk.manual.done(refund.id, by="sam")


def test_a_manual_refund_that_failed_ends_no_subscription_and_goes_to_a_person(make_desk):
    desk = make_desk(billing="manual")
    desk.import_records(account())
    say(desk, WANTS_REFUND)
    say(desk, "Yes")
    assert desk.manual.failed(desk.manual.list()[0].id, by="sam", note="card closed")["status"] == "handed_off"
    assert (desk.manual.list(), subscription(desk)["status"]) == ([], "active")
