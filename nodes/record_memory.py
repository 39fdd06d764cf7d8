"""Remember what this turn was about, which records it spoke of, and what it reported."""

from tillkeeper.domain.time import day
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Turn, Update


def record_memory(state: TicketState, parts: Parts) -> Update:
    turn, outgoing, memory = state["turn"], state["outgoing"], parts.memory
    ticket_id, customer_id = turn["ticket_id"], turn["customer_id"]
    topics = outgoing.get("topics") or ([outgoing["handoff"]["cause"]] if "handoff" in outgoing else [])
    pins, reported = outgoing.get("pins", {}), outgoing.get("told", {})
    # A replay must not bring back a pin or a fact that a later turn has replaced.
    if customer_id and (topics or pins or reported) and not parts.gate.tickets.has_replied(ticket_id, turn["id"]):
        if "payment_failed" in topics or "payment_status" in topics:
            _keep_failed_payments(parts, turn, pins.get("charge", []))
        with parts.gate.db.transaction():
            for topic in topics:
                memory.episodes.add(customer_id, ticket_id, topic)
            memory.pins.set(ticket_id, pins)
            memory.filing.note(customer_id, reported)
    return {"evidence": {"topics": topics}}


def _keep_failed_payments(parts: Parts, turn: Turn, charge_ids: list[str]) -> None:
    records = parts.records.of(turn)
    for charge in records.account.charges if records else ():
        if charge.id in charge_ids and charge.status == "failed":
            details = {"made_on": day(charge.created_at).isoformat(), "failed_because": charge.failure_reason}
            parts.memory.triples.add_fault(
                charge.customer_id, turn["ticket_id"], charge.id, "payment_failed", **details
            )
