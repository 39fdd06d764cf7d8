"""A billing system that times out, refuses, or changes its mind."""

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, ago, said, say, ticket, verdict
from mishaps import heard
from provider import time_out, work

from tillkeeper.domain.errors import BillingRefused, BillingUnavailable


def refuse(action):
    raise BillingRefused("not allowed")


def replies(desk):
    return [message.text for _, message in desk.tick().replies]


def test_a_refund_that_timed_out_is_neither_done_nor_failed_until_it_is_reconciled(desk, provider, clock):
    provider.add(account(doubled=True))
    provider.after = provider.on_asking = time_out
    out = say(desk, CHARGED_TWICE)
    assert out["status"] == "waiting_staff" and "waiting for our payment provider" in said(out)
    clock.advance(days=2)
    assert replies(desk) == [] and "already being dealt with" in said(say(desk, CHARGED_TWICE, "T-2"))
    provider.on_asking = work
    assert "refunded the extra $49.00" in replies(desk)[0]
    assert provider.paid() == [("PP-C1-2", 4900)]


def test_a_refund_that_never_arrived_is_sent_again_under_its_own_id_once_it_can_no_longer_land(desk, provider, clock):
    provider.add(account(doubled=True))
    provider.before = time_out
    say(desk, CHARGED_TWICE)
    [unknown] = desk.manual.list()
    provider.before = work
    clock.advance(seconds=59)
    assert replies(desk) == [] and provider.writes == []
    clock.advance(seconds=1)
    assert "refunded" in replies(desk)[0]
    assert [action.id for action in provider.writes] == [unknown.id]


def test_a_refund_is_not_sent_again_if_somebody_made_it_by_hand_meanwhile(desk, provider, clock):
    provider.add(account(doubled=True))
    provider.before = time_out
    say(desk, CHARGED_TWICE)
    provider.before = work
    provider.refund_outside("C1", "PP-C1-2", 4900)
    clock.advance(minutes=5)
    desk.tick()
    assert provider.writes == [] and desk.tickets.get("T-1").status == "handed_off"


def test_part_of_a_charge_is_not_sent_again_if_somebody_refunded_that_part_by_hand_meanwhile(paused, provider, clock):
    provider.before = time_out
    paused.approvals.approve(paused.approvals.list()[0].id, reviewer="sam", amount="50")
    provider.before = work
    provider.refund_outside("C1", "PP-C1-2", 5000)
    clock.advance(minutes=5)
    paused.tick()
    assert provider.writes == [] and paused.tickets.get("T-1").status == "handed_off"


def test_staff_settle_an_outcome_that_the_provider_cannot_tell(desk, provider):
    provider.add(account(doubled=True))
    provider.after = provider.on_asking = time_out
    say(desk, CHARGED_TWICE)
    assert "refunded" in said(desk.manual.done(desk.manual.list()[0].id, by="sam", note="re_0"))
    assert len(provider.writes) == 1


def test_a_subscription_is_not_ended_when_its_refund_is_refused(desk, provider):
    provider.add(account())
    say(desk, WANTS_REFUND)
    provider.before = lambda action: action.name == "issue_refund" and refuse(action)
    out = say(desk, "yes")
    assert out["status"] == "handed_off" and "wasn't able to refund" in said(out) and provider.writes == []


def test_the_customer_hears_which_part_was_done(desk, provider):
    provider.add(account())
    say(desk, WANTS_REFUND)
    provider.before = lambda action: action.name == "cancel_subscription" and refuse(action)
    reply = said(say(desk, "yes"))
    assert "I've refunded $49.00" in reply and "wasn't able to end your Team subscription" in reply


def test_a_verdict_given_while_the_provider_is_down_is_carried_out_later(paused, provider, monkeypatch):
    def down(*_, **__):
        raise BillingUnavailable("down")

    with monkeypatch.context() as patch:
        patch.setattr(provider, "account", down)
        with pytest.raises(BillingUnavailable):
            paused.graph.invoke(verdict("approve"), ticket())
        assert paused.tick().errors == {"T-1": "down"}
    assert "refunded $199.00" in replies(paused)[0] and len(provider.writes) == 1


def test_the_customer_hears_of_each_refund_that_fails_later(desk, provider, clock):
    tables = account(doubled=True)
    tables["charges"].append(tables["charges"][0] | {"id": "PP-C1-3", "created_at": ago(3, 3)})
    provider.add(tables)
    say(desk, CHARGED_TWICE)
    assert len(provider.writes) == 2
    for action in provider.writes:
        provider.bounce(action)
        clock.advance(days=1)
        [reply] = replies(desk)
        assert action.charge_id in reply and "hasn't reached you" in reply


def test_a_refund_that_fails_later_does_not_hide_an_unknown_cancellation(desk, provider, clock):
    provider.add(account())
    say(desk, WANTS_REFUND)
    provider.after = provider.on_asking = lambda action: action.name == "cancel_subscription" and time_out(action)
    say(desk, "yes")
    provider.bounce(provider.writes[0])
    desk.tick()
    assert [waiting.action.name for waiting in desk.manual.list()] == ["cancel_subscription"]
    provider.on_asking = work
    desk.tick()
    clock.advance(days=1)
    desk.tick()
    assert "hasn't reached you" in heard(desk)[-1]


def test_a_provider_that_cannot_be_asked_about_old_refunds_does_not_hold_up_a_lapse(paused, provider, clock):
    provider.add(account("C2", doubled=True))
    say(paused, CHARGED_TWICE, "T-2", "C2")
    provider.on_asking = time_out
    clock.advance(days=4)
    assert "wasn't settled in time" in replies(paused)[0]
