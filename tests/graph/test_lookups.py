import pytest
from company import CHARGED_TWICE, account, ago, refunds, said, say


@pytest.fixture
def desk(desk):
    records = account(quantity="2", unit_amount="20.00")
    records["invoices"][0] |= {"description": "Team plan", "tax": "9.00", "url": "https://pay.example.com/i/1"}
    failed = {"id": "PP-70001", "invoice_id": "", "created_at": ago(1), "status": "failed", "amount": "15.00"}
    records["charges"].append(records["charges"][0] | failed | {"failure_reason": "insufficient_funds"})
    order = {"id": "40417", "customer_id": "C1", "placed_at": ago(4), "status": "shipped", "tracking": "1Z777"}
    desk.import_records(records | {"orders": [order]})
    return desk


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Where is PP-70001?", "$15.00 payment of 19 October 2026 (PP-70001) failed"),
        ("Why did my payment fail?", "insufficient funds"),
        ("Can you send me a copy of my latest invoice?", "https://pay.example.com/i/1"),
        ("Why is my bill this amount?", "2 seats on Team at $20.00 each. It includes $9.00 of tax"),
        ("Which plan am I on?", "Team plan, with 2 seats, at $40.00 a month. It renews on 16 November 2026"),
        ("Where is my order 40417?", "1Z777"),
        ("How do I change my card?", "Settings > Billing"),
    ],
)
def test_everyday_tickets_are_answered_from_the_records_and_the_handbook(desk, question, answer):
    out = say(desk, question)
    assert out["status"] == "resolved"
    assert answer in said(out)


@pytest.mark.parametrize("message", ["Where is payment {}?", "Please refund {}.", "I was charged twice, see {}."])
def test_another_customers_id_looks_exactly_like_an_unknown_one(desk, message):
    other = account("C2", doubled=True)
    other["charges"][1]["id"] = "PP-55501"
    desk.import_records(other)
    theirs, nobodys = say(desk, message.format("PP-55501")), say(desk, message.format("PP-55502"), "T-2")
    assert said(theirs).replace("PP-55501", "PP-55502") == said(nobodys)
    assert (theirs["question"]["kind"], refunds(desk, "C2")) == ("charge", [])


def test_a_question_that_the_handbook_does_not_answer_goes_to_a_person(desk):
    assert say(desk, "Do you offer a discount for charities?")["status"] == "handed_off"
    assert "discount for charities" in desk.handoffs.list()[0].summary


def test_a_staff_only_rule_is_never_quoted(desk):
    out = say(desk, "Above what amount does a person have to approve a refund?")
    assert "15,000" not in said(out)
    assert all(passage.section != "approvals" for passage in desk.search("who approves a refund", k=10))


def test_an_unidentified_customer_gets_policy_answers_or_a_person(desk):
    assert "Mastercard" in said(say(desk, "Which payment methods do you accept?", customer=None))
    assert say(desk, CHARGED_TWICE, "T-2", customer=None)["status"] == "handed_off"
    assert [customer.id for customer in desk.find_customers("C1@example.com")] == ["C1"]


def test_the_desk_asks_once_what_is_meant_and_then_hands_off(desk):
    assert say(desk, "Hello")["question"]["kind"] == "intent"
    assert say(desk, "Hi there")["status"] == "handed_off"


@pytest.mark.parametrize("text", ["Did my {} payment go through?", "Please send me the {} invoice."])
def test_a_look_up_says_when_nothing_has_the_amount_asked_for(desk, text):
    desk.import_records(account())
    assert "can't see one for that amount" in said(say(desk, text.format("$500")))
    assert "can't see" not in said(say(desk, text.format("$49"), "T-2"))
