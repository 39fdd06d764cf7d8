"""What the audit says of one action, put together from its decision and from the events that followed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tillkeeper.domain.facts import Facts
from tillkeeper.stores.database import Row
from tillkeeper.stores.ledger import DECISION, REVIEW

SIGNED = ("pending", "lowered", "approved")  # with a note, even an empty one, these are a reviewer's yes


@dataclass(frozen=True)
class AuditEvent:
    seq: int
    at: str
    proposal_id: str  # blank for the switch
    event: str  # a proposal's new status, "action_" and an action's, "decided", "rechecked" or "automation_..."
    actor: str
    detail: dict[str, Any]


@dataclass(frozen=True)
class AuditRecord:
    decided_at: str
    ticket_id: str
    customer_id: str
    proposal_id: str
    action_id: str | None  # None, like `action`, when the decision was to do nothing
    request: str
    asked_by: str  # "customer", "model" or "staff:NAME"
    requester: dict[str, str]
    reason: str
    action: str | None
    amount: str | None  # as it stands after any reviewer, in major units
    currency: str | None
    args: dict[str, Any]
    status: str  # the action's own once it has been sent; until then, its proposal's
    status_at: str
    consented_at: str | None
    approved_by: list[str]
    rejected_by: str | None
    receipt: str | None  # the billing system's reference
    receipt_status: str | None
    note: str  # the latest verdict's, or failure's
    rules: list[str]
    policy_text: list[str]  # the prose and source of each rule as they stood, at the decision and at any recheck
    facts: list[Facts]  # on which it was decided
    facts_rechecked: list[Facts]  # those that the gate saw last, if they were different
    events: list[AuditEvent]


def records_of(row: Row, events: list[AuditEvent], wording: Callable[[str], str]) -> Iterator[AuditRecord]:
    decision = DECISION.validate_json(row["body"])
    reviews = [REVIEW.validate_python(e.detail["review"]) for e in events if "review" in e.detail]
    rechecks = [e.detail for e in events if e.event == "rechecked"]
    rules = [*decision.rules, *(rule for review in reviews for rule in review.rules)]
    digests = [*(rule.wording for rule in rules), *(digest for recheck in rechecks for digest in recheck["wordings"])]
    moves = [e for e in events if "action_id" not in e.detail and e.event != "rechecked"]
    consents = [e.at for e in moves if e.event in ("ready", "approved") and "note" not in e.detail]
    for position, action in enumerate(decision.actions or [None]):
        action_id = f"{row['id']}-{position}" if action else None
        own = [e for e in events if action_id and e.detail.get("action_id") == action_id]
        args = own[-1].detail["args"] if own else action.args if action else {}
        receipt = own[-1].detail.get("receipt", {}) if own else {}
        last = own[-1] if own and own[-1].event not in ("action_reserved", "action_released") else moves[-1]
        yield AuditRecord(
            decided_at=row["decided_at"],
            ticket_id=row["ticket_id"],
            customer_id=row["customer_id"],
            proposal_id=row["id"],
            action_id=action_id,
            request=decision.request.kind,
            asked_by=decision.request.by,
            requester=dict(decision.request.requester),
            reason=decision.request.reason or decision.findings[0].reason,
            action=action.name if action else None,
            amount=args.get("amount"),
            currency=action.currency if action else None,
            args=args,
            status=last.detail["status"] if last.event == "decided" else last.event.removeprefix("action_"),
            status_at=last.at,
            consented_at=consents[-1] if consents else None,
            approved_by=[e.actor for e in moves if e.event in SIGNED and "note" in e.detail],
            rejected_by=next((e.actor for e in moves if e.event == "rejected"), None),
            receipt=receipt.get("reference"),
            receipt_status=receipt.get("status"),
            note=receipt.get("detail") or next((e.detail["note"] for e in reversed(moves) if e.detail.get("note")), ""),
            rules=list(dict.fromkeys(f"{r.place} #{r.section} (version {r.version})" for r in rules)),
            policy_text=[wording(digest) for digest in dict.fromkeys(digests)],
            facts=[finding.facts for finding in decision.findings],
            facts_rechecked=rechecks[-1]["facts"] if rechecks else [],
            events=[e for e in events if e.detail.get("action_id") in (None, action_id)],
        )
