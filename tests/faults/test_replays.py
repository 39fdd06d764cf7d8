"""Old checkpoints, run again or forked, and graphs that changed while a ticket was paused."""

import json

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, said, say, ticket, verdict
from langgraph.checkpoint.memory import InMemorySaver
from mishaps import heard, letter, lowered_to

from tillkeeper import build_graph
from tillkeeper.domain.errors import InvalidInput


def replay_everything(desk, *, fork=False):
    for state in list(desk.graph.get_state_history(ticket())):
        if state.next:
            forked = fork and state.metadata["source"] == "loop" and state.metadata["step"] > 0
            desk.graph.invoke(None, desk.graph.update_state(state.config, {"notice": "x"}) if forked else state.config)


@pytest.mark.parametrize("fork", [False, True])
@pytest.mark.parametrize(("decision", "paid"), [("approve", [("PP-C1-2", 19900)]), ("reject", [])])
def test_a_replay_or_fork_of_any_checkpoint_pays_nothing_and_says_nothing(paused, provider, decision, paid, fork):
    paused.graph.invoke(verdict(decision), ticket())
    before = heard(paused)
    replay_everything(paused, fork=fork)
    assert (provider.paid(), heard(paused), paused.approvals.count()) == (paid, before, 0)


def test_a_replay_does_not_act_on_charges_made_since(desk, provider):
    provider.add(account())
    say(desk, CHARGED_TWICE)
    provider.add(account(doubled=True))
    replay_everything(desk)
    assert provider.writes == []


def test_a_replayed_yes_does_not_accept_a_lowered_amount(desk, provider):
    provider.add(account(plan="business"))
    say(desk, WANTS_REFUND)
    say(desk, "yes")
    desk.graph.invoke(lowered_to("20", "approve"), ticket())
    replay_everything(desk)
    assert provider.writes == []
    say(desk, "yes")
    assert provider.paid() == [("PP-C1-1", 2000)]


def test_a_replayed_withdrawal_leaves_a_later_request_pending(paused, provider):
    say(paused, "Never mind, please withdraw my request.")
    say(paused, CHARGED_TWICE)
    [pending] = paused.approvals.list()
    replay_everything(paused)
    assert "refunded $199.00" in said(paused.approvals.approve(pending.id, reviewer="sam"))


def test_a_ticket_forked_in_mid_turn_still_tells_the_customer_its_verdict(paused):
    early = next(state for state in paused.graph.get_state_history(ticket()) if state.next == ("classify",))
    paused.graph.update_state(early.config, {"notice": "x"})
    assert "refunded $199.00" in said(paused.graph.invoke(verdict("approve"), ticket()))


def test_a_new_message_cannot_be_sent_to_an_old_checkpoint(paused):
    old = list(paused.graph.get_state_history(ticket()))[3].config
    with pytest.raises(InvalidInput, match="checkpoint_id"):
        paused.graph.invoke(letter("yes"), old)


def test_a_paused_ticket_survives_the_renaming_of_its_node(paused, open_desk, provider):
    def upgraded(desk):
        graph = build_graph(desk)
        graph.nodes["sign_off"] = graph.nodes.pop("review")
        graph.edges.remove(("review", "gated_action"))
        del graph.branches["reply"]
        graph.add_conditional_edges("reply", lambda s: "sign_off" if s["evidence"]["under_review"] else "__end__")
        return graph.add_edge("sign_off", "gated_action")

    assert "refunded $199.00" in said(open_desk(graph=upgraded).graph.invoke(verdict("approve"), ticket()))
    assert provider.paid() == [("PP-C1-2", 19900)]


@pytest.mark.parametrize("field", ["turn", "agenda", "outgoing", "evidence", "customer_id"])
def test_a_paused_ticket_survives_the_renaming_of_a_field(paused, provider, field):
    saved = paused.graph.checkpointer.get_tuple(ticket())
    values = saved.checkpoint["channel_values"]
    values[f"old_{field}"] = values.pop(field)
    paused.graph.checkpointer.put(saved.parent_config, saved.checkpoint, saved.metadata, {})
    assert paused.graph.invoke(None, ticket())["status"] == "waiting_approval"
    assert "refunded $199.00" in said(paused.graph.invoke(verdict("approve"), ticket()))
    assert provider.paid() == [("PP-C1-2", 19900)]


def test_a_paused_ticket_whose_checkpoints_are_lost_is_reopened_from_the_ledger(paused, open_desk, provider):
    assert "refunded $199.00" in said(
        open_desk(checkpointer=InMemorySaver()).graph.invoke(verdict("approve"), ticket())
    )
    assert provider.paid() == [("PP-C1-2", 19900)]


def test_the_state_is_json_values_and_messages(desk, provider):
    provider.add(account(plan="business"))
    say(desk, WANTS_REFUND)
    written = list(desk.graph.stream(letter("yes"), ticket(), stream_mode="values"))
    for values in [*written, *(state.values for state in desk.graph.get_state_history(ticket()))]:
        plain = {name: value for name, value in values.items() if name not in ("messages", "__interrupt__")}
        assert json.loads(json.dumps(plain)) == plain
