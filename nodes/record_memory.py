"""Remember what this ticket is about, for the customer's next one."""

from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update


def record_memory(state: TicketState, parts: Parts) -> Update:
    turn, outgoing = state["turn"], state["outgoing"]
    topics = outgoing.get("topics") or ([outgoing["handoff"]["cause"]] if "handoff" in outgoing else [])
    for topic in topics if turn["customer_id"] else ():
        parts.episodes.add(turn["customer_id"] or "", turn["ticket_id"], topic)
    return {"evidence": {"topics": topics}}
