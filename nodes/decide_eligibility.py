"""Weigh the rules on the records, and write the decision to the ledger with its rule, version and facts."""

from tillkeeper.domain.requests import Request
from tillkeeper.nodes.chat.proposing import from_prose
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update


def decide_eligibility(state: TicketState, parts: Parts) -> Update:
    turn, ask, gate = state["turn"], state["asks"][0], parts.gate
    records = parts.records.of(turn)
    if records is None or gate.tickets.has_replied(turn["ticket_id"], turn["id"]):
        return {"asks": []}
    request = Request(
        kind=ask["kind"],
        customer_id=records.account.customer.id,
        asked_at=ask["asked_at"],
        priced_at=turn["at"],
        charge_ids=ask.get("charge_ids", ()),
        subscription_id=ask.get("subscription_id"),
        plan_id=ask.get("plan_id"),
        requester=state.get("requester") or {},
        args=ask.get("args", {}),
        inferred=ask.get("inferred", False),
    )
    for charge_id in request.charge_ids:
        records.get_transaction(charge_id)  # an old charge is read again if this step runs after a restart
    decisions = gate.eligibility.decide(request, records.account)
    if parts.chat:
        decisions = [from_prose(Draft(state, parts), decision) for decision in decisions]
    proposals = [gate.submit(turn["ticket_id"], turn["id"], decision) for decision in decisions]
    return {"asks": [], "evidence": {"decisions": [proposal.id for proposal in proposals]}}
