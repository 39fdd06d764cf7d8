"""What a ticket's checkpoints hold, however the graph is called."""

import asyncio

import pytest
from company import CHARGED_TWICE, account, say, ticket, verdict

from tillkeeper import Desk
from tillkeeper.graphs.trace import steps

CALLS = {
    "invoke": lambda graph, given, config: graph.invoke(given, config),
    "invoke on many threads": lambda graph, given, config: graph.invoke(given, config | {"max_concurrency": 8}),
    "invoke for messages": lambda graph, given, config: graph.invoke(given, config, stream_mode="messages"),
    "ainvoke": lambda graph, given, config: asyncio.run(graph.ainvoke(given, config)),
    "stream": lambda graph, given, config: list(graph.stream(given, config)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_history_has_each_steps_result_across_a_pause(desk, call):
    desk.import_records(account(plan="business", doubled=True))
    call(desk.graph, {"customer_id": "C1", "messages": [("user", CHARGED_TWICE)]}, ticket())
    call(desk.graph, verdict("approve"), ticket())
    taken = steps(desk.graph, "T-1")
    assert [step.node for step in taken if step.opens_a_call] == ["classify"]
    assert [step.wrote["status"] for step in taken if step.node == "reply"] == ["waiting_approval", "resolved"]
    assert len(taken) == 11 and all(step.wrote for step in taken)


def test_another_process_sees_every_earlier_step_while_money_moves(desk, monkeypatch):
    desk.import_records(account(doubled=True))
    seen, till = [], type(desk.parts.gate.till)
    run = till.run

    def looking(*arguments, **options):
        with Desk.open(desk.path) as other:
            seen.extend((step.node, bool(step.wrote)) for step in steps(other.graph, "T-1"))
        return run(*arguments, **options)

    monkeypatch.setattr(till, "run", looking)
    say(desk, CHARGED_TWICE)
    earlier = "classify", "retrieve_policy", "fetch_records", "decide_eligibility"
    assert seen == [*((node, True) for node in earlier), ("gated_action", False)]


def test_a_turn_with_no_message_is_not_classified(desk):
    desk.import_records(account())
    say(desk, "Let me talk to a human.")
    desk.handoffs.close("T-1", by="sam")
    assert [step.node for step in steps(desk.graph, "T-1") if step.opens_a_call] == ["classify", "wake"]
