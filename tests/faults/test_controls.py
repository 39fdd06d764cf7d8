"""The controls that a finance team sets: modes, the switch, the cap, lapses and exceptions."""

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, said, say, ticket, verdict
from mishaps import at_once, edit, heard
from provider import time_out, work

from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound


def set_mode(desk, mode):
    edit(desk.path / "policies/charges.md", "priority: 80\ndo:", f"priority: 80\nmode: {mode}\ndo:")


@pytest.fixture
def controlled(open_desk):
    def reopen(setting):
        edit(open_desk().path / "tillkeeper.toml", "[controls]", f"[controls]\n{setting}")
        return open_desk()

    return reopen


def test_a_shadow_rule_records_its_decision_reserves_nothing_and_leaves_a_private_note(desk, provider):
    provider.add(account(doubled=True))
    set_mode(desk, "shadow")
    out = say(desk, CHARGED_TWICE)
    [proposal] = desk.ledger.of_ticket("T-1")
    assert (proposal.status, proposal.entries, provider.writes) == ("shadow", [], [])
    assert out["silent"] and heard(desk) == [] and "would do issue_refund" in out["notice"]
    assert "refund" not in said(out) and "Private note" in desk.handoffs.get("T-1").reason


def test_a_draft_rule_is_always_approved_by_a_person(desk, provider):
    provider.add(account(plan="starter", doubled=True))
    set_mode(desk, "draft")
    assert say(desk, CHARGED_TWICE)["status"] == "waiting_approval" and provider.writes == []
    desk.graph.invoke(verdict("approve"), ticket())
    assert provider.paid() == [("PP-C1-2", 1200)]


def test_a_rules_own_mode_outranks_the_default(controlled, provider):
    provider.add(account(doubled=True))
    provider.add(account("C2"))
    desk = controlled('default_mode = "shadow"')
    set_mode(desk, "auto")
    assert say(desk, WANTS_REFUND, "T-2", "C2")["silent"] and not say(desk, CHARGED_TWICE)["silent"]
    assert [action.customer_id for action in provider.writes] == ["C1"]


def test_a_rule_put_in_shadow_during_the_pause_pays_nothing(paused, provider):
    set_mode(paused, "shadow")
    assert paused.graph.invoke(verdict("approve"), ticket())["status"] == "handed_off" and provider.writes == []


def test_the_switch_stops_automatic_actions_in_every_process_until_it_is_started(open_desk, provider):
    desk, other = open_desk(), open_desk()
    for name in ("C1", "C2"):
        provider.add(account(name, doubled=True))
    other.automation.stop("sam")
    assert say(desk, CHARGED_TWICE)["status"] == "waiting_approval"
    other.automation.start("sam")
    desk.tick()
    assert say(desk, CHARGED_TWICE, "T-2", "C2")["status"] == "resolved"
    assert provider.paid("C1") == [] and desk.approvals.count() == 1


def test_the_switch_stops_a_quote_made_before_it_but_not_a_reviewer(desk, provider):
    provider.add(account())
    say(desk, WANTS_REFUND)
    desk.automation.stop("sam")
    assert say(desk, "yes")["status"] == "waiting_approval" and provider.writes == []
    desk.graph.invoke(verdict("approve", "approve"), ticket())
    assert len(provider.writes) == 2


def test_the_switch_stops_a_retry(desk, provider, clock):
    provider.add(account(doubled=True))
    provider.before = time_out
    say(desk, CHARGED_TWICE)
    provider.before = work
    desk.automation.stop("sam")
    clock.advance(minutes=5)
    desk.tick()
    assert provider.writes == [] and desk.tickets.get("T-1").status == "handed_off"


@pytest.mark.parametrize(("cap", "automatic"), [("USD = 98", 2), ("USD = 97.99", 1), ("EUR = 1000", 0)])
def test_the_daily_cap_holds_across_customers_who_ask_at_once(controlled, provider, cap, automatic):
    desk, names = controlled(f"daily_refund_cap = {{ {cap} }}"), ["C1", "C2", "C3", "C4"]
    for name in names:
        provider.add(account(name, doubled=True))
    at_once(*(lambda name=name: say(desk, CHARGED_TWICE, name, name) for name in names))
    assert (len(provider.writes), desk.approvals.count()) == (automatic, 4 - automatic)


def test_the_cap_starts_again_at_midnight_and_leaves_out_what_reviewers_approve(controlled, paused, provider, clock):
    desk = controlled("daily_refund_cap = { USD = 49 }")
    desk.graph.invoke(verdict("approve"), ticket())
    statuses = []
    for name, later in [("C2", {}), ("C3", {"hours": 11, "minutes": 59}), ("C4", {"minutes": 1})]:
        clock.advance(**later)
        provider.add(account(name, doubled=True))
        statuses.append(say(desk, CHARGED_TWICE, name, name)["status"])
    assert statuses == ["resolved", "waiting_approval", "resolved"]


def test_a_reviewer_approves_up_to_their_own_limit(controlled, paused, provider):
    desk = controlled('reviewer_limits = { kim = { USD = 199 }, "*" = { USD = 198.99 } }')
    with pytest.raises(InvalidInput, match=r"sam may approve up to \$198\.99"):
        desk.graph.invoke(verdict("approve"), ticket())
    desk.graph.invoke(verdict("approve", reviewer="Kim"), ticket())
    assert len(provider.writes) == 1


def test_a_lapse_tells_the_customer_once_without_anyone_touching_the_ticket(paused, provider, clock):
    clock.advance(hours=72, seconds=-1)
    assert paused.tick().replies == []
    clock.advance(seconds=1)
    [(ticket_id, reply)] = paused.tick().replies
    assert "wasn't settled in time" in reply.text and paused.handoffs.get(ticket_id).cause == "lapsed"
    assert paused.tick().replies == [] and paused.approvals.count() == 0 and provider.writes == []


def test_a_late_verdict_is_refused_even_if_no_tick_has_run_and_the_next_tick_hands_out_the_news(
    paused, provider, clock
):
    clock.advance(hours=72)
    with pytest.raises(Conflict, match="lapsed"):
        paused.graph.invoke(verdict("approve"), ticket())
    assert "wasn't settled in time" in paused.tick().replies[0][1].text and provider.writes == []


def goodwill(desk, customer="C1", reason="Outage in May.", **args):
    args = {"charge_id": "PP-C1-1", "amount": "10.00"} | args
    return desk.approvals.propose(customer, "issue_refund", args, by="sam", reason=reason)


def test_an_exception_is_paid_once_somebody_else_approves_it(desk, provider):
    provider.add(account(age=25))
    proposal = goodwill(desk)
    assert heard(desk, proposal.ticket_id) == []
    with pytest.raises(Conflict, match="second person"):
        desk.approvals.approve(proposal.id, reviewer="Sam")
    assert "refunded $10.00" in said(desk.approvals.approve(proposal.id, reviewer="kim"))
    assert provider.paid() == [("PP-C1-1", 1000)]


def test_an_exception_meets_the_same_gate(desk, provider):
    provider.add(account())
    provider.add(account("C2"))
    with pytest.raises(InvalidInput, match="needs a reason"):
        goodwill(desk, reason=" ")
    with pytest.raises(InvalidInput, match="more than"):
        goodwill(desk, amount="49.01")
    with pytest.raises(NotFound):
        goodwill(desk, "C2")
    proposal = goodwill(desk)
    with pytest.raises(Conflict, match="in progress"):
        goodwill(desk)
    provider.change("C1", "charges", "PP-C1-1", disputed=True)
    desk.approvals.approve(proposal.id, reviewer="kim")
    assert provider.writes == []
