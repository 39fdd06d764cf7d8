"""Remember what this turn was about, what it did, and which faults the records showed."""

from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.time import day
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Turn, Update

FAULTS = {"charge.is_duplicate": "duplicate_charge", "charge.after_subscription_ended": "charged_after_cancel"}


def record_memory(state: TicketState, parts: Parts) -> Update:
    turn, outgoing, memory = state["turn"], state["outgoing"], parts.memory
    topics = outgoing.get("topics") or ([outgoing["handoff"]["cause"]] if "handoff" in outgoing else [])
    pins, reported = outgoing.get("pins", {}), outgoing.get("told", {})
    if (customer_id := turn["customer_id"]) and (topics or pins or reported):
        if "payment_failed" in topics or "payment_status" in topics:
            _keep_failed_payments(parts, turn, pins.get("charge", []))
        proposals = [proposal for each in reported if (proposal := parts.gate.ledger.get(each))]
        with parts.gate.db.transaction(lock=turn["ticket_id"]):
            for topic in topics:
                memory.episodes.add(customer_id, turn["ticket_id"], topic)
            memory.pins.set(turn["ticket_id"], pins)
            for proposal in proposals:
                if proposal.told < proposal.version:  # so that a replay cannot bring back what was superseded
                    memory.keep_deeds(proposal)
                    _keep_faults(parts, proposal)
    return {"evidence": {"topics": topics}}


def _keep_faults(parts: Parts, proposal: Proposal) -> None:
    failed = [entry.action.charge_id for entry in proposal.entries if entry.status == "failed"]
    for facts in (finding.facts for finding in proposal.decision.findings):
        faults = [fault for name, fault in FAULTS.items() if facts.get(name)]
        if (charge_id := facts.get("charge.id")) is None:
            continue
        for fault in faults + ["refund_failed"] * (charge_id in failed):
            details = {"made_on": facts.get("charge.date"), "for_plan": facts.get("plan.name")}
            parts.memory.triples.add_fault(proposal.customer_id, proposal.ticket_id, charge_id, fault, **details)


def _keep_failed_payments(parts: Parts, turn: Turn, charge_ids: list[str]) -> None:
    records = parts.records.of(turn)
    for charge in records.account.charges if records else ():
        if charge.id in charge_ids and charge.status == "failed":
            details = {"made_on": day(charge.created_at).isoformat(), "failed_because": charge.failure_reason}
            parts.memory.triples.add_fault(
                charge.customer_id, turn["ticket_id"], charge.id, "payment_failed", **details
            )
