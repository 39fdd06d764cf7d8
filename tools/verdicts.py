"""A reviewer's answer, checked and stored once. It is bound to the ledger's proposal, never to the graph's state."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tillkeeper.domain.billing import Action
from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound
from tillkeeper.domain.money import display, to_minor
from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.rules import GIVES_MONEY
from tillkeeper.domain.staff import staff_name
from tillkeeper.domain.time import stamp
from tillkeeper.tools.gate import QUOTE_HOLDS, Gate, is_overdue

SHAPE = '{"decisions": [{"type": "approve"}], "reviewer": "NAME"}'
MAX_NOTE = 2000


@dataclass(frozen=True, slots=True)
class Verdict:
    reviewer: str
    actions: Sequence[Action] | None  # as approved, or None for a rejection
    message: str = ""


def allowed_decisions(action: Action) -> list[str]:
    return ["approve", "edit", "reject"] if action.name in GIVES_MONEY else ["approve", "reject"]


def record_verdict(gate: Gate, ticket_id: str, answer: object) -> Proposal:
    """Raises, and leaves the proposal pending, unless the answer is sound and is the first."""
    if not isinstance(answer, Mapping):
        raise InvalidInput(f"a reviewer's answer looks like {SHAPE}")
    proposal = _addressed(gate, ticket_id, answer.get("approval_id"))
    with gate.db.hold("customer", proposal.customer_id), gate.db.transaction(proposal.customer_id, durable=True):
        proposal = gate.ledger.get(proposal.id) or proposal
        if proposal.status != "pending":
            raise Conflict(f"approval {proposal.id} is no longer pending: {standing(proposal)}")
        if is_overdue(proposal, gate.clock()):
            raise Conflict(f"approval {proposal.id} lapsed at {proposal.expires_at}, so the ticket is handed off")
        return _apply(gate, proposal, _read(answer, proposal.actions))


def standing(proposal: Proposal) -> str:
    """Where an approval stands, in words for its reviewer."""
    if proposal.status == "pending":
        return f"it needs another approver besides {' and '.join(proposal.approved_by)}"
    signed = f"approved by {' and '.join(proposal.approved_by)}, and " if proposal.approved_by else ""
    waiting = {"lowered": "waiting for the customer", "manual": "waiting for staff", "unknown": "of unknown outcome"}
    return (
        f"it was {signed}{'is ' * bool(signed)}{waiting.get(proposal.status, proposal.status)}. {proposal.note}".strip()
    )


def _addressed(gate: Gate, ticket_id: str, approval_id: object) -> Proposal:
    reviewed = [p for p in gate.ledger.of_ticket(ticket_id) if p.review and approval_id in (None, p.id)]
    if not reviewed:
        raise NotFound(f'ticket "{ticket_id}" has no approval {f"{approval_id!r}" if approval_id else "to answer"}')
    if len(reviewed) > 1:
        raise InvalidInput(f'ticket "{ticket_id}" has had {len(reviewed)} approvals: add "approval_id" to say which')
    return reviewed[0]


def _read(answer: Mapping[str, Any], actions: Sequence[Action]) -> Verdict:
    decisions = answer.get("decisions")
    if not isinstance(decisions, list | tuple) or not all(isinstance(each, Mapping) for each in decisions):
        raise InvalidInput(f"a reviewer's answer looks like {SHAPE}")
    if len(decisions) != len(actions):
        raise InvalidInput(f"give one decision for each of the {len(actions)} actions, not {len(decisions)}")
    reviewer = staff_name(answer.get("reviewer"), "reviewer")
    for decision, action in zip(decisions, actions, strict=True):
        if decision.get("type") not in (allowed := allowed_decisions(action)):
            raise InvalidInput(f"{decision.get('type')!r} is not a decision on {action.name}: use {', '.join(allowed)}")
    message = " ".join(str(decision["message"]) for decision in decisions if decision.get("message"))
    if len(message) > MAX_NOTE or "\0" in message:
        raise InvalidInput(f"a reviewer's message is plain text of up to {MAX_NOTE} characters")
    if any(decision["type"] == "reject" for decision in decisions):
        return Verdict(reviewer, None, message)
    pairs = zip(decisions, actions, strict=True)
    return Verdict(
        reviewer, [_edited(a, d.get("edited_action")) if d["type"] == "edit" else a for d, a in pairs], message
    )


def _edited(action: Action, edit: object) -> Action:
    args = edit.get("args") if isinstance(edit, Mapping) and edit.get("name") == action.name else None
    if not isinstance(args, Mapping) or "amount" not in args:
        raise InvalidInput(f'an edit needs "edited_action": {{"name": "{action.name}", "args": {{"amount": ...}}}}')
    if changed := [name for name, value in args.items() if name != "amount" and value != action.args.get(name)]:
        raise InvalidInput(f'only the amount can be edited, not "{changed[0]}"')
    amount, currency = to_minor(str(args["amount"]), action.currency or ""), action.currency or ""
    if not 0 < amount <= (action.amount or 0):
        most = display(action.amount or 0, currency)
        raise InvalidInput(f"an amount can be lowered, never raised: give one above zero and up to {most}, or reject")
    return replace(action, amount=amount)


def _apply(gate: Gate, proposal: Proposal, verdict: Verdict) -> Proposal:
    ledger, reviewer = gate.ledger, verdict.reviewer
    if verdict.actions is None:
        for action in proposal.actions:
            ledger.flag(action)
        return ledger.move(proposal, "rejected", reviewer, note=f"Rejected by {reviewer}. {verdict.message}".strip())
    _check_authority(gate, proposal, verdict.actions, reviewer)
    for entry, action in zip(proposal.entries, verdict.actions, strict=True):
        if action != entry.action:
            ledger.flag(action)
            proposal = ledger.update(proposal, replace(entry, action=action), "reserved", actor=reviewer)
    signed = {"approved_by": [*proposal.approved_by, reviewer], "note": verdict.message}
    if proposal.review and len(proposal.approved_by) + 1 < proposal.review.approvers:
        return ledger.move(proposal, "pending", reviewer, **signed)
    if proposal.decision.confirm and proposal.actions != proposal.decision.actions:
        return ledger.move(proposal, "lowered", reviewer, expires_at=stamp(gate.clock() + QUOTE_HOLDS), **signed)
    return ledger.move(proposal, "approved", reviewer, **signed)


def _check_authority(gate: Gate, proposal: Proposal, actions: Sequence[Action], reviewer: str) -> None:
    if proposal.involves(reviewer):
        raise Conflict(f"{reviewer} proposed or approved {proposal.id}: a second person must approve it")
    limits = gate.controls.reviewer_limits
    totals: Counter[str] = Counter()
    for action in actions:
        totals[action.currency or ""] += (action.amount or 0) * (action.name in GIVES_MONEY)
    limit = limits.get(reviewer.casefold(), limits.get("*"))
    for currency, total in totals.items():
        if limit is not None and total > limit.get(currency, 0):
            most = display(limit.get(currency, 0), currency)
            raise InvalidInput(f"{reviewer} may approve up to {most}: lower the amount, or leave it to a colleague")
