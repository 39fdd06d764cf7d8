"""The desk dies at each write of a turn, in turn, and another process finishes the job."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, WANTS_TO_CANCEL, account, said, say, ticket, verdict
from mishaps import dying, heard, letter
from provider import work

from tillkeeper.domain.errors import Conflict


def duplicate(desk, provider, name):
    provider.add(account(name, doubled=True))
    return letter(CHARGED_TWICE, "m1", name), ["issue_refund"]


def consent(desk, provider, name):
    provider.add(account(name))
    say(desk, WANTS_REFUND, name, name)
    return letter("yes", "m2", name), ["issue_refund", "cancel_subscription"]


def approval(desk, provider, name):
    provider.add(account(name, plan="business", doubled=True))
    say(desk, CHARGED_TWICE, name, name)
    return verdict("approve"), ["issue_refund"]


def send_again(desk, given, name):
    try:
        return passed_on(desk.graph.invoke(given, ticket(name)))
    except Conflict:  # the verdict was stored before the crash
        return []


def invoke_none(desk, given, name):
    return passed_on(desk.graph.invoke(None, ticket(name)))


def tick(desk, given, name):
    return [message.text for _, message in desk.tick().replies]


def passed_on(out):
    return [] if out["silent"] else [said(out)]


@pytest.mark.parametrize("finish", [send_again, invoke_none, tick])
@pytest.mark.parametrize("begin", [duplicate, consent, approval])
def test_wherever_the_desk_dies_the_money_moves_once_and_the_customer_hears(open_desk, provider, clock, begin, finish):
    doomed, survivor = open_desk(), open_desk()
    for writes in count():
        name = f"C{writes}"
        given, expected = begin(doomed, provider, name)
        with dying(doomed, writes) as life:
            doomed.graph.invoke(given, ticket(name))
        if not life.killed:
            break
        if not (survivor.tickets.busy() or survivor.ledger.due_tickets()):
            continue  # it died before it had taken the message, which the sender knows
        clock.advance(seconds=61)
        sent = finish(survivor, given, name)
        assert [action.name for action in provider.writes if action.customer_id == name] == expected, writes
        sent += tick(survivor, given, name)
        assert [text for text in sent if "refunded" in text] == heard(survivor, name)[-1:], writes
        assert sum("refunded" in text for text in heard(survivor, name)) == 1, writes
        assert survivor.graph.get_state(ticket(name)).values["status"] == "resolved", writes
        assert not survivor.tickets.busy()
    assert writes > 15


@pytest.mark.parametrize("durability", [None, "sync", "async", "exit"])
def test_killed_between_the_refund_and_its_checkpoint_it_is_paid_once(open_desk, provider, durability):
    provider.add(account(doubled=True))
    doomed, survivor = open_desk(), open_desk()
    with dying(doomed) as life:
        provider.after = life.end
        doomed.graph.invoke(letter(CHARGED_TWICE), ticket(), durability=durability)
    provider.after = work
    assert provider.paid() == [("PP-C1-2", 4900)] and heard(survivor) == []
    assert "refunded the extra $49.00" in said(survivor.graph.invoke(None, ticket(), durability=durability))
    assert provider.paid() == [("PP-C1-2", 4900)]


@pytest.mark.parametrize("durability", [None, "async", "exit"])
def test_the_decision_and_the_intent_are_stored_before_any_money_moves(open_desk, provider, durability):
    provider.add(account(doubled=True))
    desk, other, seen = open_desk(), open_desk(), []
    provider.before = lambda _: seen.extend(e.status for p in other.ledger.of_ticket("T-1") for e in p.entries)
    desk.graph.invoke(letter(CHARGED_TWICE), ticket(), durability=durability)
    assert seen == ["sent"]


def test_approved_paid_killed_and_then_rejected_the_approval_stands(paused, open_desk, provider):
    with dying(paused) as life:
        provider.after = life.end
        paused.graph.invoke(verdict("approve"), ticket())
    survivor = open_desk()
    with pytest.raises(Conflict, match="approved by sam"):
        survivor.graph.invoke(verdict("reject", reviewer="kim"), ticket())
    assert [proposal.status for proposal in survivor.ledger.of_ticket("T-1")] == ["done"]
    assert provider.paid() == [("PP-C1-2", 19900)]
    assert "refunded $199.00" in heard(survivor)[-1]


def test_a_message_sent_again_without_an_id_after_a_crash_pays_nothing_more(open_desk, provider):
    provider.add(account(doubled=True))
    doomed = open_desk()
    with dying(doomed) as life:
        provider.after = life.end
        say(doomed, CHARGED_TWICE)
    assert "already been refunded" in said(say(open_desk(), CHARGED_TWICE))
    assert provider.paid() == [("PP-C1-2", 4900)]


def test_a_stream_that_its_reader_abandons_is_finished_by_the_next_tick(desk, provider):
    provider.add(account(doubled=True))
    steps = desk.graph.stream(letter(CHARGED_TWICE), ticket())
    next(steps)
    steps.close()
    [(ticket_id, reply)] = desk.tick().replies
    assert (ticket_id, provider.paid()) == ("T-1", [("PP-C1-2", 4900)]) and "refunded" in reply.text
    assert desk.tick().replies == []


def test_a_tick_does_not_hand_out_the_reply_that_a_live_call_returns(open_desk, provider):
    provider.add(account(doubled=True))
    desk, cron, ticks = open_desk(), open_desk(), []
    with ThreadPoolExecutor() as pool:
        provider.before = lambda _: (ticks.append(pool.submit(cron.tick)), wait(ticks, timeout=0.3))
        assert "refunded" in said(say(desk, CHARGED_TWICE))
    assert ticks[0].result().replies == []


@pytest.mark.parametrize("last_word", ["no", "Never mind, please withdraw my request."])
def test_wherever_the_desk_dies_a_no_or_a_withdrawal_ends_as_it_would_have(open_desk, provider, last_word):
    doomed, survivor, endings = open_desk(), open_desk(), set()
    for writes in count(3):
        name = f"C{writes}"
        provider.add(account(name, plan="business", doubled=True))
        earlier = [CHARGED_TWICE, WANTS_TO_CANCEL] if last_word == "no" else [WANTS_TO_CANCEL, "yes", CHARGED_TWICE]
        for text in earlier:
            say(doomed, text, name, name)
        with dying(doomed, writes) as life:
            doomed.graph.invoke(letter(last_word, "last", name), ticket(name))
        out = survivor.graph.invoke(letter(last_word, "last", name), ticket(name))
        endings.add((out["status"], said(out).replace(name, "")))
        if not life.killed:
            break
    assert len(endings) == 1


def test_a_cancelled_async_call_is_finished_by_the_next_and_pays_once(desk, provider):
    async def cancel_in_mid_refund():
        call, loop = (
            asyncio.create_task(desk.graph.ainvoke(letter(CHARGED_TWICE), ticket())),
            asyncio.get_running_loop(),
        )
        provider.before = lambda _: (loop.call_soon_threadsafe(call.cancel), time.sleep(0.1))
        with pytest.raises(asyncio.CancelledError):
            await call
        return await desk.graph.ainvoke(None, ticket())

    provider.add(account(doubled=True))
    assert "refunded" in said(asyncio.run(cancel_in_mid_refund()))
    assert len(provider.writes) == len(heard(desk)) == 1
