"""Messages that come twice, at once, late, or from the wrong customer."""

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, WANTS_TO_CANCEL, account, ago, said, say, ticket, verdict
from mishaps import at_once, heard, letter

from tillkeeper.domain.errors import Conflict

WANTS_A_PERSON = "Let me talk to a human."


def test_thanks_on_a_finished_ticket_runs_nothing_again(desk, provider):
    provider.add(account(doubled=True))
    say(desk, CHARGED_TWICE)
    out = say(desk, "thanks")
    assert out["status"] == "resolved" and "refund" not in said(out) and out["citations"] == []
    assert len(provider.writes) == 1


def test_a_message_delivered_twice_under_one_id_is_handled_once(open_desk, provider):
    provider.add(account(doubled=True))
    desks = [open_desk(), open_desk()]
    outs = at_once(*(lambda desk=desk: desk.graph.invoke(letter(CHARGED_TWICE, "m1"), ticket()) for desk in desks))
    outs.append(desks[0].graph.invoke(letter(CHARGED_TWICE, "m1"), ticket()))
    assert len({out["messages"][-1].id for out in outs}) == 1 and "refunded the extra" in said(outs[0])
    assert len(desks[0].tickets.messages("T-1")) == 2 and len(provider.writes) == 1


def test_an_id_used_again_for_another_text_is_refused(desk, provider):
    provider.add(account())
    desk.graph.invoke(letter(WANTS_REFUND, "m1"), ticket())
    with pytest.raises(Conflict, match="new id"):
        desk.graph.invoke(letter("yes", "m1"), ticket())
    assert provider.writes == []


def test_an_old_yes_delivered_again_does_not_accept_a_new_quote(desk, provider):
    provider.add(account())
    say(desk, "Please upgrade me to the Business plan.")
    desk.graph.invoke(letter("yes", "m2"), ticket())
    say(desk, WANTS_TO_CANCEL)
    assert desk.graph.invoke(letter("yes", "m2"), ticket())["status"] == "waiting_customer"
    assert [action.name for action in provider.writes] == ["change_plan"]


def test_two_messages_at_once_are_both_answered_in_turn(open_desk, provider):
    provider.add(account(doubled=True))
    one, other = open_desk(), open_desk()
    refund, plan = at_once(lambda: say(one, CHARGED_TWICE), lambda: say(other, "What plan am I on?"))
    assert "refunded" in said(refund) and "Team" in said(plan)
    assert [message.role for message in one.tickets.messages("T-1")] == ["customer", "desk"] * 2


@pytest.mark.parametrize("other", ["C2", None])
def test_another_customer_on_the_same_thread_is_refused_and_nothing_is_stored(paused, provider, other):
    provider.add(account("C2"))
    before = paused.graph.get_state(ticket()), paused.tickets.messages("T-1")
    with pytest.raises(Conflict, match="another customer"):
        say(paused, WANTS_REFUND, customer=other)
    assert (paused.graph.get_state(ticket()), paused.tickets.messages("T-1")) == before
    assert "refunded" in said(paused.graph.invoke(verdict("approve"), ticket()))


def test_two_tickets_that_ask_for_one_refund_at_once_get_one(open_desk, provider):
    one, other = open_desk(), open_desk()
    for name in ("C1", "C2", "C3"):
        provider.add(account(name, doubled=True))
        outs = at_once(
            lambda name=name: say(one, CHARGED_TWICE, f"{name}-a", name),
            lambda name=name: say(other, CHARGED_TWICE, f"{name}-b", name),
        )
        assert provider.paid(name) == [(f"PP-{name}-2", 4900)]
        assert sum("I've refunded" in said(out) for out in outs) == 1


def test_a_ticket_overtaken_by_another_between_its_steps_is_told_of_the_refund(open_desk, provider):
    provider.add(account(doubled=True))
    slow, quick = open_desk(), open_desk()
    for step in slow.graph.stream(letter(CHARGED_TWICE), ticket()):
        if "fetch_records" in step:
            say(quick, CHARGED_TWICE, "T-2")
    assert "already been refunded" in heard(slow)[0] and len(provider.writes) == 1


def test_a_refund_that_the_records_never_come_to_show_is_left_to_a_person(desk, provider):
    provider.add(account(doubled=True))
    say(desk, CHARGED_TWICE)
    provider.add(account(doubled=True))
    assert say(desk, CHARGED_TWICE, "T-2")["status"] == "handed_off" and len(provider.writes) == 1


def test_refunds_split_over_tickets_count_together_towards_the_approval_limit(open_desk, provider):
    tables = account(doubled=True)
    tables["charges"] += [tables["charges"][0] | {"id": f"PP-C1-{n}", "created_at": ago(3, n)} for n in (3, 4)]
    provider.add(tables)
    desks = {n: open_desk() for n in (2, 3, 4)}
    outs = at_once(*(lambda n=n: say(desks[n], f"Please refund charge PP-C1-{n}.", f"T-{n}") for n in desks))
    assert sorted(out["status"] for out in outs) == ["resolved", "resolved", "waiting_approval"]
    assert sum(cents for _, cents in provider.paid()) == 9800


def test_a_customer_is_told_of_a_hand_off_and_nothing_is_done_until_a_person_gives_it_back(desk, provider):
    provider.add(account(doubled=True))
    out = say(desk, WANTS_A_PERSON)
    assert (out["status"], out["silent"]) == ("handed_off", False) and "colleague" in said(out)
    desk.handoffs.reply("T-1", "I am looking into it.", by="sam")
    assert say(desk, CHARGED_TWICE)["silent"] and len(heard(desk)) == 1
    desk.tick()
    desk.handoffs.give_back("T-1", by="sam")
    assert provider.writes == []
    say(desk, CHARGED_TWICE)
    assert provider.paid() == [("PP-C1-2", 4900)]


def test_a_person_who_takes_over_ends_the_pending_approval(paused, provider):
    paused.handoffs.take_over("T-1", by="kim")
    with pytest.raises(Conflict, match="withdrawn"):
        paused.graph.invoke(verdict("approve"), ticket())
    assert provider.writes == []
