"""Wait for a reviewer. The customer has been told by now."""

from typing import Any

from langgraph.types import interrupt

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.proposals import Proposal
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update
from tillkeeper.nodes.turns import new_turn
from tillkeeper.tools.handoff import describe
from tillkeeper.tools.verdicts import allowed_decisions, record_verdict

RECORDED = {"recorded": True}  # the answer given to the interrupt when the verdict is in the ledger already


def review(state: TicketState, parts: Parts) -> Update:
    """A refused answer is a notice and not an error, because raising here would spoil every later resume."""
    turn, notice = state["turn"], None
    if proposal := next((p for p in parts.gate.ledger.unfinished(turn["ticket_id"]) if p.status == "pending"), None):
        answer = interrupt(approval_request(proposal))
        try:
            if answer != RECORDED:
                record_verdict(parts.gate, turn["ticket_id"], answer)
        except InvalidInput as error:
            notice = str(error)
    return new_turn(parts, turn["ticket_id"], turn["customer_id"]) | {"notice": notice}


def approval_request(proposal: Proposal) -> dict[str, Any]:
    """The shape of LangChain's human-in-the-loop middleware, with the approval's id and evidence."""
    return {
        "action_requests": [{"name": a.name, "args": a.args, "description": describe(a)} for a in proposal.actions],
        "review_configs": [
            {"action_name": a.name, "allowed_decisions": allowed_decisions(a)} for a in proposal.actions
        ],
        "approval_id": proposal.id,
        "ticket_id": proposal.ticket_id,
        "customer_id": proposal.customer_id,
        "reasons": list(proposal.review.reasons) if proposal.review else [],
        "expires_at": proposal.expires_at,
        "evidence": [
            {"rule": finding.rule and finding.rule.place, "reason": finding.reason, "facts": finding.facts}
            for finding in proposal.decision.findings
        ],
    }
