import pytest
from company import WANTS_TO_CANCEL, account, refunds, said, say, subscription, ticket, verdict
from langchain_core.messages import HumanMessage


def invoiced(desk):
    return [row["amount"] for row in desk.export_records("C1")["invoices"] if row["id"] != "INV-C1"]


def test_an_upgrade_invoices_the_days_left_for_every_seat_from_the_price_really_paid(desk):
    desk.import_records(account(age=10, quantity="3", unit_amount="40.00"))
    assert "$318.00" in said(say(desk, "Please upgrade us to the Business plan."))
    say(desk, "Yes")
    assert (subscription(desk)["plan_id"], invoiced(desk)) == ("business", ["318.00"])


@pytest.mark.parametrize(
    "answer",
    ["no, just cancel at the end of the month", "no, just cancel", "No refund, just cancel.", "no just cancel it"],
)
def test_turning_down_a_refund_for_a_plain_cancellation_gets_that_quote(desk, answer):
    desk.import_records(account())
    say(desk, "Cancel my subscription and refund me.")
    out = say(desk, answer)
    assert [action["name"] for action in out["question"]["actions"]] == ["cancel_subscription"]


def test_a_yes_is_classified_as_the_request_that_it_agrees_to(desk):
    desk.import_records(account())
    say(desk, WANTS_TO_CANCEL)
    assert say(desk, "ok do it")["classification"]["intents"] == ["cancel_subscription"]


def test_a_downgrade_waits_for_the_end_of_the_period(desk):
    desk.import_records(account())
    say(desk, "Please downgrade me to the Starter plan.")
    say(desk, "Yes")
    assert (subscription(desk)["plan_id"], subscription(desk)["next_plan_id"], invoiced(desk)) == (
        "team",
        "starter",
        [],
    )


def test_the_customer_is_asked_which_plan(desk):
    desk.import_records(account())
    assert say(desk, "I want to change my plan.")["question"]["kind"] == "plan"
    assert say(desk, "Starter")["question"]["actions"][0]["args"]["plan_id"] == "starter"


def test_a_quote_whose_price_has_changed_is_quoted_again(desk):
    desk.import_records(account())
    say(desk, "Please upgrade us to the Business plan.")
    desk.import_records({"plans": [{"id": "business", "amount": "249.00", "currency": "USD"}]})
    out = say(desk, "Yes")
    assert (out["status"], invoiced(desk)) == ("waiting_customer", [])
    assert "$180.00" in said(out)


def test_a_plan_does_not_change_while_a_payment_is_overdue(desk):
    desk.import_records(account(status="past_due"))
    out = say(desk, "Please upgrade us to the Business plan.")
    assert (out["status"], subscription(desk)["plan_id"]) == ("resolved", "team")
    assert "overdue" in said(out)


def test_with_two_subscriptions_only_the_chosen_one_is_cancelled(desk):
    records = account()
    records["subscriptions"].append(records["subscriptions"][0] | {"id": "sub_other", "plan_id": "starter"})
    desk.import_records(records)
    assert say(desk, WANTS_TO_CANCEL)["question"]["kind"] == "subscription"
    say(desk, "the Starter one")
    say(desk, "Yes")
    ending = {row["id"]: row["cancel_at_period_end"] for row in desk.export_records("C1")["subscriptions"]}
    assert ending == {"sub_C1": "false", "sub_other": "true"}


def test_a_cancelled_subscription_is_not_cancelled_again(desk):
    desk.import_records(account(cancel_at_period_end="true"))
    out = say(desk, WANTS_TO_CANCEL)
    assert out["status"] == "resolved"
    assert "already cancelled, and ends on 16 November 2026" in said(out)


def test_two_requests_in_one_message_are_both_handled(desk):
    desk.import_records(account(doubled=True))
    out = say(desk, "You charged me twice this month. Also, please cancel my subscription.")
    assert (refunds(desk), out["question"]["kind"]) == ([("PP-C1-2", "49.00")], "confirm")
    say(desk, "Yes")
    assert subscription(desk)["cancel_at_period_end"] == "true"


def test_a_question_in_the_middle_of_a_quote_is_answered_and_the_quote_stands(desk):
    desk.import_records(account())
    quote = say(desk, WANTS_TO_CANCEL)["question"]
    out = say(desk, "What happens to my data after I cancel?")
    assert "90 days" in said(out)
    assert out["question"]["quote_id"] == quote["quote_id"]


def test_the_button_of_an_old_quote_does_not_confirm_a_newer_one(desk):
    desk.import_records(account())
    old = say(desk, WANTS_TO_CANCEL)["question"]["quote_id"]
    say(desk, "No")
    say(desk, "Please upgrade us to the Business plan.")
    out = desk.graph.invoke({"messages": [HumanMessage("Yes", additional_kwargs={"quote_id": old})]}, ticket())
    assert out["status"] == "waiting_customer"
    assert (subscription(desk)["plan_id"], subscription(desk)["cancel_at_period_end"]) == ("team", "false")


@pytest.mark.parametrize(("answer", "confidence"), [("Hmm, where to begin", 0.7), ("It's in the post", 0.95)])
def test_a_vague_answer_to_a_quote_starts_no_other_business(desk, monkeypatch, answer, confidence):
    desk.import_records(account())
    say(desk, WANTS_TO_CANCEL)
    vague = desk.parts.classifier.read("Where is my parcel?") | {"confidence": confidence}
    monkeypatch.setattr(desk.parts.classifier, "read", lambda *_: vague)
    assert say(desk, answer)["question"]["kind"] == "confirm"


def test_taking_back_a_cancellation_that_is_done_goes_to_a_person(desk):
    desk.import_records(account())
    say(desk, WANTS_TO_CANCEL)
    say(desk, "Yes")
    assert say(desk, "I don't want to cancel my subscription.")["status"] == "handed_off"


@pytest.mark.parametrize("text", ["Cancel our subscription and refund us, please.", "refund and cancel pls"])
def test_a_wish_to_cancel_and_be_refunded_is_quoted_as_both(desk, text):
    desk.import_records(account())
    question = say(desk, text)["question"]
    assert [action["name"] for action in question["actions"]] == ["issue_refund", "cancel_subscription"]


@pytest.mark.parametrize(
    "text",
    ["I don't want to cancel my subscription.", "Please do not cancel my subscription", "do not downgrade us please"],
)
def test_a_negated_request_is_not_quoted(desk, text):
    desk.import_records(account())
    assert (say(desk, text)["status"], desk.ledger.of_ticket("T-1")) == ("resolved", [])


@pytest.mark.parametrize(
    ("plan", "text", "answer"),
    [
        ("business", "Please upgrade me to Business", "already on Business, or set"),
        ("team", "Please downgrade us to the Team plan", "already on Team, or set"),
        ("business", "I want to upgrade my plan", "no higher plan"),
        ("starter", "I want to downgrade my plan", "no cheaper plan"),
    ],
)
def test_a_customer_who_has_the_plan_asked_for_is_told_so(desk, plan, text, answer):
    desk.import_records(account(plan=plan))
    out = say(desk, text)
    assert out["status"] == "resolved" and answer in said(out)


@pytest.mark.parametrize("text", ["I'm on Business and want to change my plan", "Please downgrade me from Business"])
def test_naming_the_plan_that_is_being_left_does_not_ask_for_it(desk, text):
    desk.import_records(account(plan="business"))
    assert [option["name"] for option in say(desk, text)["question"]["options"]] == ["Starter", "Team"]


@pytest.mark.parametrize(
    "text", ["We no longer need Team, please downgrade us", "I'd like the Team plan changed to something cheaper"]
)
def test_a_downgrade_that_names_the_current_plan_is_quoted(desk, text):
    desk.import_records(account())
    assert say(desk, text)["question"]["actions"][0]["args"]["plan_id"] == "starter"


def test_after_a_rejected_refund_the_customer_is_told_that_they_can_still_cancel(desk):
    desk.import_records(account(plan="business"))
    say(desk, "Cancel my subscription and refund me")
    say(desk, "Yes")
    assert "still running" in said(desk.graph.invoke(verdict("reject", "reject"), ticket()))
    assert say(desk, WANTS_TO_CANCEL)["question"]["kind"] == "confirm"


def test_my_team_does_not_pick_the_plan_whose_id_is_team(desk):
    desk.import_records(account(plan="business"))
    say(desk, "I want to change my plan.")
    say(desk, "Let me ask my team")
    assert desk.ledger.of_ticket("T-1") == []


@pytest.mark.parametrize(
    "text",
    [
        "Cancel my subscription and refund me",
        "Please refund my last payment and close my account.",
        "cancel and refund",
    ],
)
def test_a_declined_refund_leaves_the_wish_to_cancel(desk, text):
    desk.import_records(account(age=20))
    out = say(desk, text)
    assert "can't refund" in said(out) and "ends on 30 October 2026" in said(out)
    say(desk, "Yes")
    assert (subscription(desk)["cancel_at_period_end"], refunds(desk)) == ("true", [])


@pytest.mark.parametrize("answer", ["Yes", "No"])
def test_a_refunds_quote_covers_the_wish_to_cancel(desk, answer):
    desk.import_records(account())
    say(desk, "Cancel my subscription and refund me")
    assert (say(desk, answer)["status"], len(desk.ledger.of_ticket("T-1"))) == ("resolved", 1)


@pytest.mark.parametrize(
    "text",
    [
        "Refund me or I will cancel my subscription",
        "Please refund me, but don't cancel my subscription",
        "I forgot to cancel my subscription, please refund me",
        "Please cancel the charge and refund me",
        "I want my money back, and may cancel if this goes on.",
    ],
)
def test_a_declined_refund_brings_no_cancellation_that_was_not_plainly_asked_for(desk, text):
    desk.import_records(account(age=20))
    out = say(desk, text)
    assert out["status"] == "resolved" and "can't refund" in said(out)


def test_the_option_picked_is_classified_as_the_request_that_it_completes(desk):
    desk.import_records(account())
    say(desk, "I'd like to change my plan.")
    assert say(desk, "The second one")["classification"]["intents"] == ["change_plan"]


@pytest.mark.parametrize("text", [WANTS_TO_CANCEL, "Please move me to the Team plan."])
def test_a_change_that_another_request_holds_up_is_not_said_to_be_under_way(desk, text):
    desk.import_records(account(plan="business"))
    say(desk, "I would like a refund, please.")
    say(desk, "Yes")
    assert "please ask again" in said(say(desk, text, "T-2"))
    assert "already being dealt with" in said(say(desk, "I would like a refund, please.", "T-3"))


def test_a_subscription_that_ended_during_a_review_is_not_said_to_be_running(desk):
    desk.import_records(account(plan="business"))
    say(desk, "I would like a refund, please.")
    say(desk, "Yes")
    desk.import_records({"subscriptions": [{"id": "sub_C1", "customer_id": "C1", "status": "canceled"}]})
    assert "still running" not in said(desk.graph.invoke(verdict("reject", "reject"), ticket()))


def test_an_upgrade_of_a_subscription_that_is_set_to_end_goes_to_a_person(desk):
    desk.import_records(account(cancel_at_period_end="true"))
    assert (say(desk, "Please upgrade us to the Business plan.")["status"], invoiced(desk)) == ("handed_off", [])


def test_a_refund_after_a_forgotten_renewal_is_not_taken_for_a_claim_to_have_cancelled(desk):
    desk.import_records(account())
    out = say(desk, "hey i forgot to turn off the auto renew and it just took the money any way you can send it back")
    assert out["question"]["actions"][0]["name"] == "issue_refund"
