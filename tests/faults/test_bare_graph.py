"""Money is safe by the gate alone: on a graph that the user compiles, with no lock and no check at the door."""

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, said, ticket, verdict
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mishaps import at_once, dying, letter, lowered_to
from provider import work

from tillkeeper import build_graph
from tillkeeper.domain.errors import Conflict


@pytest.fixture
def bare(desk):
    return build_graph(desk).compile(checkpointer=InMemorySaver())


@pytest.fixture
def waiting(bare, provider):
    provider.add(account(plan="business", doubled=True))
    provider.add(account("C2", doubled=True))
    assert bare.invoke(letter(CHARGED_TWICE), ticket())["status"] == "waiting_approval"
    return bare


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
@pytest.mark.parametrize("again", [None, letter(CHARGED_TWICE, "m1"), letter(CHARGED_TWICE)])
def test_a_crash_after_the_refund_pays_once(desk, bare, provider, durability, again):
    provider.add(account(doubled=True))
    with dying(desk) as life:
        provider.after = life.end
        bare.invoke(letter(CHARGED_TWICE, "m1"), ticket(), durability=durability)
    provider.after = work
    assert "refunded" in said(bare.invoke(again, ticket(), durability=durability))
    assert provider.paid() == [("PP-C1-2", 4900)]


def test_with_no_checkpointer_at_all_a_refund_is_paid_once(desk, provider):
    provider.add(account(doubled=True))
    graph = build_graph(desk).compile()
    at_once(*[lambda: graph.invoke(letter(CHARGED_TWICE))] * 4)
    assert provider.paid() == [("PP-C1-2", 4900)]


def test_reviewers_at_once_give_one_verdict(desk, waiting, provider):
    answers = [verdict("approve"), verdict("reject", reviewer="kim"), verdict("approve", reviewer="lee")]
    at_once(*(lambda answer=answer: waiting.invoke(answer, ticket()) for answer in answers))
    [proposal] = desk.ledger.of_ticket("T-1")
    assert (proposal.status, provider.paid()) in [("done", [("PP-C1-2", 19900)]), ("rejected", [])]


@pytest.mark.parametrize("answer", [True, {"recorded": True}, lowered_to("9000").resume, verdict("maybe").resume])
def test_a_bad_answer_pays_nothing_and_a_good_one_still_works(waiting, provider, answer):
    assert waiting.invoke(Command(resume=answer), ticket())["status"] == "waiting_approval"
    assert provider.writes == []
    assert "refunded $199.00" in said(waiting.invoke(verdict("approve"), ticket()))


def test_an_update_beside_the_answer_changes_nothing_that_is_paid(waiting, provider):
    waiting.invoke(Command(resume=verdict("approve").resume, update={"customer_id": "C2", "evidence": {}}), ticket())
    assert [(action.charge_id, action.amount) for action in provider.writes] == [("PP-C1-2", 19900)]


def test_jumping_past_the_review_pays_nothing(waiting, provider):
    waiting.update_state(ticket(), {"status": "resolved"}, as_node="review")
    assert waiting.invoke(None, ticket())["status"] == "waiting_approval" and provider.writes == []


def test_another_customer_on_the_thread_gets_nothing_and_the_approval_survives(desk, waiting, provider):
    with pytest.raises(Conflict):
        waiting.invoke(letter(CHARGED_TWICE, customer="C2"), ticket())
    desk.approvals.approve(desk.approvals.list()[0].id, reviewer="sam")
    assert [action.charge_id for action in provider.writes] == ["PP-C1-2"]


@pytest.mark.parametrize(
    "answer", [verdict("approve", "approve"), verdict("reject", "reject"), lowered_to(9, "approve")]
)
def test_a_replay_pays_nothing(bare, provider, answer):
    provider.add(account(plan="business"))
    for given in (letter(WANTS_REFUND), letter("yes"), answer):
        bare.invoke(given, ticket())
    before = list(provider.writes)
    for state in list(bare.get_state_history(ticket())):
        bare.invoke(verdict("approve", "approve") if state.next == ("review",) else None, state.config)
    assert provider.writes == before
