import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, ago, refunds, said, say, ticket, verdict

LARGE = {"plan": "business", "doubled": True}
ENDINGS = {  # the records, the first ticket's message, and what the customer must be told of it
    "done": ({"doubled": True}, CHARGED_TWICE, "$49.00"),
    "declined": ({"age": 20}, WANTS_REFUND, "couldn't refund the $49.00 charge"),
    "pending": (LARGE, CHARGED_TWICE, "still with a colleague for approval"),
    "rejected": (LARGE, CHARGED_TWICE, "couldn't approve it"),
    "handed off": ({"doubled": True, "age": 200}, CHARGED_TWICE, "A colleague has that ticket"),
    "unconfirmed": ({}, WANTS_REFUND, "didn't get your go-ahead"),
}


def first_ticket(desk, clock, ending):
    records, text, told = ENDINGS[ending]
    desk.import_records(account(**records))
    say(desk, text)
    if ending == "rejected":
        desk.graph.invoke(verdict("reject"), ticket())
    clock.advance(days=1)
    return told


def charged_twice_again(desk, clock):
    clock.advance(days=30)
    money = {"customer_id": "C1", "amount": "49.00", "currency": "USD"}
    paid = money | {"invoice_id": "INV-2", "status": "succeeded", "disputed": "false"}
    invoice = money | {"id": "INV-2", "subscription_id": "sub_C1", "issued_at": ago(-30)}
    charges = [paid | {"id": f"PP-new-{n}", "created_at": ago(-30, n)} for n in (1, 2)]
    desk.import_records({"invoices": [invoice], "charges": charges})


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("text", ["what came of my last ticket?", "Where is that refund?", "what about that refund?"])
def test_a_new_ticket_hears_how_the_last_one_ended_without_a_question(desk, clock, ending, text):
    told, before = first_ticket(desk, clock, ending), refunds(desk)
    out = say(desk, text, "T-2")
    assert out["status"] == "resolved" and told in said(out)
    assert refunds(desk) == before and desk.ledger.of_ticket("T-2") == []


@pytest.mark.parametrize("ending", ENDINGS)
def test_it_happened_again_pays_nothing_and_says_so_when_nothing_was_charged(desk, clock, ending):
    first_ticket(desk, clock, ending)
    before, out = refunds(desk), say(desk, "it happened again", "T-2")
    assert out["question"] is None and "can't see a new charge" in said(out)
    assert refunds(desk) == before


@pytest.mark.parametrize("ending", ["done", "declined"])
def test_it_happened_again_refunds_the_new_double_charge(desk, clock, ending):
    first_ticket(desk, clock, ending)
    charged_twice_again(desk, clock)
    out = say(desk, "it happened again", "T-2")
    assert "20 October 2026, and I'm sorry it has come up again" in said(out)
    assert ("PP-new-2", "49.00") in refunds(desk)


def test_what_took_a_person_before_goes_to_one_again_with_the_earlier_ticket(desk):
    desk.import_records(account())
    say(desk, "Let me talk to a human.")
    assert say(desk, "it happened again", "T-2")["status"] == "handed_off"
    assert "T-1" in desk.handoffs.get("T-2").summary


@pytest.mark.parametrize("ending", ["declined", "rejected", "handed off"])
@pytest.mark.parametrize("text", ["what came of my last ticket?", "Any news on that refund?"])
def test_a_refund_that_staff_made_afterwards_outranks_how_the_ticket_ended(desk, clock, ending, text):
    told = first_ticket(desk, clock, ending)
    charge = "PP-C1-1" if ending == "declined" else "PP-C1-2"
    refund = {"id": "RE-1", "charge_id": charge, "amount": "20.00", "currency": "USD", "status": "succeeded"}
    desk.import_records({"refunds": [refund | {"created_at": clock().isoformat()}]})
    reply = said(say(desk, text, "T-2"))
    assert "Your $20.00 refund" in reply and (ending == "handed off" or told not in reply)


def test_a_closed_hand_off_is_told_as_dealt_with(desk, clock):
    first_ticket(desk, clock, "handed off")
    desk.handoffs.close("T-1", by="sam")
    assert "A colleague dealt with that ticket." in said(say(desk, "what came of my last ticket?", "T-2"))


@pytest.mark.parametrize("text", ["what came of my last ticket?", "it happened again", "Any news on that refund?"])
def test_another_customers_ticket_is_not_remembered(desk, clock, text):
    first_ticket(desk, clock, "pending")
    desk.import_records(account("C2"))
    out = say(desk, text, "T-2", "C2")
    assert out["status"] == "waiting_customer" and "C1" not in said(out)
