"""What can happen while a ticket waits for a reviewer."""

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, said, say, ticket, verdict
from databases import sqlite_only
from langchain_core.messages import HumanMessage
from langgraph.types import Command
from mishaps import at_once, edit, heard, lowered_to

from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound

WITHDRAW = "Never mind, please withdraw my request."


def test_of_two_reviewers_at_once_one_decides_and_the_other_is_told(open_desk, provider):
    sam, kim = open_desk(), open_desk()
    for name in ("C1", "C2", "C3", "C4"):
        provider.add(account(name, plan="business", doubled=True))
        say(sam, CHARGED_TWICE, name, name)
        yes, no = at_once(
            lambda name=name: sam.graph.invoke(verdict("approve"), ticket(name)),
            lambda name=name: kim.graph.invoke(verdict("reject", reviewer="kim"), ticket(name)),
        )
        [proposal] = sam.ledger.of_ticket(name)
        if isinstance(no, Conflict):
            assert (proposal.status, len(provider.paid(name))) == ("done", 1) and "approved by sam" in str(no)
        else:
            assert (proposal.status, provider.paid(name)) == ("rejected", []) and "Rejected by kim" in str(yes)


def test_a_double_click_on_approve_pays_once(paused, provider):
    results = at_once(*[lambda: paused.graph.invoke(verdict("approve"), ticket())] * 4)
    assert sum(isinstance(result, Conflict) for result in results) == 3
    assert provider.paid() == [("PP-C1-2", 19900)]


def test_a_customer_who_writes_during_the_pause_is_answered_and_the_proposal_stays_as_it_was(paused, provider):
    [before] = paused.approvals.list()
    out = say(paused, "Actually, refund me $9,000 for the double charge.")
    assert out["status"] == "waiting_approval" and "$199.00" in said(out)
    assert paused.approvals.list() == [before]
    paused.graph.invoke(verdict("approve"), ticket())
    assert provider.paid() == [("PP-C1-2", 19900)]


def test_a_customer_may_withdraw_during_the_pause(paused, provider):
    assert "withdrawn" in said(say(paused, WITHDRAW))
    with pytest.raises(Conflict, match="withdrawn"):
        paused.graph.invoke(verdict("approve"), ticket())
    assert provider.writes == []


@pytest.mark.parametrize("as_node", [None, "decide_eligibility", "review"])
def test_state_edited_during_the_pause_does_not_change_what_is_paid(paused, provider, as_node):
    provider.add(account("C2", doubled=True))
    forged = {"kind": "confirm", "actions": [{"name": "issue_refund", "args": {"amount": "9000.00"}}]}
    paused.graph.update_state(ticket(), {"customer_id": "C2", "question": forged, "evidence": {}}, as_node=as_node)
    out = paused.graph.invoke(verdict("approve"), ticket())
    assert [(action.charge_id, action.amount) for action in provider.writes] == [("PP-C1-2", 19900)]
    assert "refunded $199.00" in said(out) and out["customer_id"] == "C1"


def test_an_answer_that_also_updates_the_state_is_refused(paused, provider):
    with pytest.raises(InvalidInput, match="cannot update"):
        paused.graph.invoke(Command(resume=verdict("approve").resume, update={"customer_id": "C2"}), ticket())
    assert paused.approvals.count() == 1 and provider.writes == []


def test_an_answer_must_name_its_approval_once_the_ticket_has_had_two(paused, provider):
    [first] = paused.approvals.list()
    say(paused, WITHDRAW)
    say(paused, CHARGED_TWICE)
    [second] = paused.approvals.list()
    with pytest.raises(InvalidInput, match="approval_id"):
        paused.graph.invoke(verdict("approve"), ticket())
    with pytest.raises(Conflict):
        paused.graph.invoke(verdict("approve", approval_id=first.id), ticket())
    assert provider.writes == []
    paused.graph.invoke(verdict("approve", approval_id=second.id), ticket())
    assert provider.paid() == [("PP-C1-2", 19900)]


def test_another_tickets_approval_cannot_be_answered_here(paused, provider):
    provider.add(account("C2", plan="business", doubled=True))
    other = say(paused, CHARGED_TWICE, "T-2", "C2")["__interrupt__"][0].value["approval_id"]
    with pytest.raises(NotFound):
        paused.graph.invoke(verdict("approve", approval_id=other), ticket())
    assert provider.writes == []


def test_resuming_an_unknown_or_finished_ticket_is_an_error_and_runs_nothing(desk, provider):
    for given in (verdict("approve"), None):
        with pytest.raises(NotFound, match="no ticket"):
            desk.graph.invoke(given, ticket())
    assert list(desk.graph.get_state_history(ticket())) == []
    provider.add(account(doubled=True))
    say(desk, CHARGED_TWICE)
    finished = desk.graph.get_state(ticket())
    with pytest.raises(NotFound, match="no approval"):
        desk.graph.invoke(verdict("approve"), ticket())
    assert desk.graph.get_state(ticket()) == finished and len(provider.writes) == 1


def test_a_malformed_or_raised_answer_is_refused_and_a_good_one_still_works(paused, provider):
    answers = [True, "yes", [], {}, {"decisions": "approve"}, {"decisions": [{"type": "approve"}]}]
    bad = [Command(resume=answer) for answer in answers]
    bad += [
        verdict(),
        verdict("maybe"),
        verdict("edit"),
        verdict("approve", "approve"),
        verdict("approve", reviewer=""),
    ]
    bad += [lowered_to(amount) for amount in ("199.01", "0", "-5", "NaN", "1e999", "lots", "10.001", None, True)]
    for answer in bad:
        with pytest.raises(InvalidInput):
            paused.graph.invoke(answer, ticket())
    assert paused.approvals.count() == 1 and provider.writes == []
    paused.graph.invoke(lowered_to("199.00"), ticket())
    assert provider.paid() == [("PP-C1-2", 19900)]


@pytest.mark.parametrize(("answer", "paid"), [(verdict("reject"), []), (lowered_to("50"), [("PP-C1-2", 5000)])])
def test_a_rejected_or_lowered_refund_is_not_proposed_again_on_any_ticket(paused, provider, answer, paid):
    paused.graph.invoke(answer, ticket())
    for ticket_id in ("T-2", "T-1"):
        assert say(paused, CHARGED_TWICE, ticket_id)["status"] == "handed_off"
    assert paused.approvals.count() == 0 and provider.paid() == paid


def test_a_charge_disputed_during_the_pause_is_not_refunded_and_both_are_told(paused, provider):
    provider.change("C1", "charges", "PP-C1-2", disputed=True)
    out = paused.graph.invoke(verdict("approve"), ticket())
    assert provider.writes == [] and out["status"] == "handed_off"
    assert "Something changed" in said(out) and "records or the policy changed" in out["notice"]


def test_a_charge_partly_refunded_during_the_pause_needs_a_new_approval_for_the_rest(paused, provider):
    provider.refund_outside("C1", "PP-C1-2", 15000)
    out = paused.graph.invoke(verdict("approve"), ticket())
    assert provider.writes == [] and out["status"] == "waiting_approval"
    assert out["__interrupt__"][0].value["action_requests"][0]["args"]["amount"] == "49.00"


def test_a_rule_narrowed_during_the_pause_is_obeyed(paused, provider):
    edit(paused.path / "policies/charges.md", "charge.age_days <= 180", "charge.age_days <= 1")
    edit(paused.path / "policies/charges.md", "charge.age_days > 180", "charge.age_days > 1")
    out = paused.graph.invoke(verdict("approve"), ticket())
    assert provider.writes == [] and "Something changed" in said(out) and "policy changed" in out["notice"]


def test_a_second_approver_demanded_during_the_pause_must_sign_too(paused, provider):
    edit(paused.path / "policies/staff/approvals.md", "lapse_hours: 72", "lapse_hours: 72\napprovers: 2")
    out = paused.graph.invoke(verdict("approve"), ticket())
    assert provider.writes == [] and "another approver besides sam" in out["notice"]
    paused.graph.invoke(verdict("approve", reviewer="kim"), ticket())
    assert provider.paid() == [("PP-C1-2", 19900)]


def test_a_window_that_closes_during_the_pause_still_counts_as_open(desk, provider, clock):
    provider.add(account(plan="business", age=14))
    say(desk, WANTS_REFUND)
    say(desk, "yes")
    clock.advance(hours=71)
    assert desk.graph.invoke(verdict("approve", "approve"), ticket())["status"] == "resolved"
    assert [action.name for action in provider.writes] == ["issue_refund", "cancel_subscription"]


def test_a_yes_to_the_first_quote_is_no_yes_to_the_lowered_one(desk, provider):
    def press_yes(question):
        message = HumanMessage("yes", additional_kwargs={"quote_id": question["quote_id"]})
        return desk.graph.invoke({"messages": [message]}, ticket())

    provider.add(account(plan="business"))
    first = say(desk, WANTS_REFUND)["question"]
    press_yes(first)
    second = desk.graph.invoke(lowered_to("20", "approve"), ticket())["question"]
    assert "$20.00" in said(press_yes(first)) and provider.writes == []
    press_yes(second)
    assert provider.paid() == [("PP-C1-1", 2000)] and "refunded $20.00" in heard(desk)[-1]


@sqlite_only
def test_pending_approvals_are_listed_without_reading_a_checkpoint_or_scanning_a_table(paused):
    statements, query = [], paused.db.query
    paused.db.query = lambda *statement: statements.append(statement) or query(*statement)
    assert [proposal.ticket_id for proposal in paused.approvals.list()] == ["T-1"]
    plans = [step["detail"] for sql, params in statements for step in query(f"EXPLAIN QUERY PLAN {sql}", params)]
    assert plans and not [plan for plan in plans if plan.startswith("SCAN") or "checkpoint" in plan]
