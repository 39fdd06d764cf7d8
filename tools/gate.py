"""The gate. Every write, from any node, tool or person, passes `Gate.advance`.

The one other way is `Till.settle_by_hand`, by which staff report on an action that the gate has already let through.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from tillkeeper.domain.billing import Billing
from tillkeeper.domain.decisions import Decision, RuleRef
from tillkeeper.domain.proposals import QUOTED, UNDER_WAY, Proposal, Status, key
from tillkeeper.domain.requests import Request
from tillkeeper.domain.time import Clock, day, stamp
from tillkeeper.stores.database import Database
from tillkeeper.stores.handoffs import HandoffStore
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.outbox import Outbox
from tillkeeper.stores.tickets import Tickets, check_owner
from tillkeeper.tools.actions import subject_of
from tillkeeper.tools.controls import Controls
from tillkeeper.tools.eligibility import Eligibility
from tillkeeper.tools.lookups import read_account
from tillkeeper.tools.till import Till

PRICE_HOLDS = timedelta(hours=48)  # after this, the time left is counted again
QUOTE_HOLDS = timedelta(days=10)  # after this, a yes counts as a new request
CLOSED_AS: dict[str, Status] = {"decline": "declined", "explain": "explained", "hand_off": "referred", "moot": "moot"}


@dataclass(frozen=True)
class Gate:
    db: Database
    clock: Clock
    billing: Billing
    ledger: Ledger
    tickets: Tickets
    handoffs: HandoffStore
    outbox: Outbox
    eligibility: Eligibility
    controls: Controls
    till: Till

    def submit(self, ticket_id: str, turn_id: str, decision: Decision) -> Proposal:
        """Record a decision; nothing is reserved or done. The same request in the same turn is the same proposal."""
        request = decision.request
        check_owner(self.tickets.get(ticket_id), request.customer_id)
        about = request.kind, list(request.charge_ids), request.subscription_id, request.plan_id, dict(request.args)
        return self._add(key(ticket_id, turn_id, about), ticket_id, decision)

    def answer_quote(self, proposal: Proposal, *, agreed: bool) -> Proposal:
        """The customer's yes or no. It counts once, and only while the quote is open."""
        with self.db.hold("customer", proposal.customer_id):
            proposal = self._lapsed(self.ledger.get(proposal.id) or proposal)
            if proposal.status not in QUOTED:
                return proposal
            status: Status = "refused" if not agreed else "approved" if proposal.status == "lowered" else "ready"
            return self.ledger.move(proposal, status, "customer")

    def withdraw(self, proposal: Proposal, by: str, why: str) -> Proposal:
        """Close a proposal on which nothing has been done yet."""
        with self.db.hold("customer", proposal.customer_id):
            proposal = self.ledger.get(proposal.id) or proposal
            if proposal.status not in (*QUOTED, "pending", "ready", "approved"):
                return proposal
            with self.db.transaction(lock=proposal.customer_id, durable=proposal.status != "quoted"):
                return self.ledger.move(proposal, "withdrawn", by, note=why)

    def advance(self, proposal: Proposal, requester: dict[str, str] | None = None) -> list[Proposal]:
        """Take a proposal as far as it may go now. Returns it, followed by any that took its place.

        Safe to call at any time, from any number of processes: it acts on the ledger's state, not on its argument's.
        """
        if proposal.status not in (*UNDER_WAY, "pending", "lowered"):
            return [proposal]
        with self.db.hold("customer", proposal.customer_id):
            return self._advance(self.ledger.get(proposal.id) or proposal, requester)

    def _advance(self, proposal: Proposal, requester: dict[str, str] | None) -> list[Proposal]:
        proposal = self._lapsed(proposal)
        if proposal.status in ("running", "unknown"):
            return [self.till.run(proposal, checked=False)]
        if proposal.status not in ("ready", "approved"):
            return [proposal]
        if self.handoffs.open_on(proposal.ticket_id) and not proposal.decision.request.staff:
            return [self.ledger.move(proposal, "withdrawn", note="A person has the ticket.")]
        request = self._as_of_now(proposal, requester)
        account = read_account(self.billing, request.customer_id, _records_named(proposal))
        fresh = self.eligibility.decide(request, account, apart_from=proposal.id)
        if len(fresh) > 1 or not _same(fresh[0], proposal.decision):
            repriced = replace(request, priced_at=stamp(self.clock()))
            return self._supersede(proposal, self.eligibility.decide(repriced, account, apart_from=proposal.id))
        proposal = self._clear(proposal, fresh[0])
        return [self.till.run(proposal, checked=True) if proposal.status == "running" else proposal]

    def _clear(self, proposal: Proposal, fresh: Decision) -> Proposal:
        """Reserve the actions, and let them run or make them wait for a reviewer."""
        now = self.clock()
        lock = proposal.customer_id if self.controls.daily_refund_cap is None else "daily cap"
        with self.db.transaction(lock=lock):
            if fresh.findings != proposal.decision.findings:
                self._audit_recheck(proposal, fresh)
            review = self.controls.review(fresh)
            if proposal.status == "ready":
                subjects = [subject_of(action) for action in proposal.actions]
                proposal = self.ledger.reserve(proposal, subjects, None if review else day(now).isoformat())
            if review is None or review.approvers <= len(proposal.approved_by):  # by today's rules, not the pause's
                return self.ledger.move(proposal, "running")
            self.ledger.keep_wordings(self._wordings(review.rules))
            expires_at = stamp(now + timedelta(hours=review.lapse_hours or self.controls.lapse_hours))
            self.outbox.add("approval_requested", proposal.ticket_id, approval_id=proposal.id)
            return self.ledger.move(proposal, "pending", review=review, expires_at=expires_at)

    def _audit_recheck(self, proposal: Proposal, fresh: Decision) -> None:
        """The actions are the same, but the facts or the rule behind them have moved since the decision."""
        self.ledger.keep_wordings(self._wordings(fresh.rules))
        rules = [rule.wording for rule in fresh.rules]
        self.ledger.audit(proposal.id, "rechecked", "desk", facts=[f.facts for f in fresh.findings], wordings=rules)

    def _supersede(self, proposal: Proposal, decisions: list[Decision]) -> list[Proposal]:
        note = f"The records or the policy changed. Now: {decisions[0].findings[0].reason.replace('_', ' ')}"
        with self.db.transaction(lock=proposal.customer_id):
            closed = self.ledger.move(proposal, "superseded", note=note)
            successors = [self._add(key(proposal.id, n), proposal.ticket_id, d) for n, d in enumerate(decisions)]
        return [closed, *(last for successor in successors for last in self._advance(successor, None))]

    def _as_of_now(self, proposal: Proposal, requester: dict[str, str] | None) -> Request:
        request, now = proposal.decision.request, self.clock()
        if proposal.status == "approved":
            return request
        age = now - datetime.fromisoformat(proposal.created_at)
        return replace(
            request,
            requester=requester or request.requester,
            asked_at=stamp(now) if age > QUOTE_HOLDS else request.asked_at,
            priced_at=stamp(now) if age > PRICE_HOLDS else request.priced_at,
        )

    def _lapsed(self, proposal: Proposal) -> Proposal:
        due = proposal.status in ("pending", "lowered") and is_overdue(proposal, self.clock())
        return self.ledger.move(proposal, "lapsed") if due else proposal

    def _add(self, proposal_id: str, ticket_id: str, decision: Decision) -> Proposal:
        status = CLOSED_AS.get(decision.outcome) or ("quoted" if decision.confirm else "ready")
        # A draft that has no action to approve is left for a person to send.
        if decision.mode == "shadow" or (decision.mode == "draft" and status in ("declined", "explained")):
            status = "shadow"
        return self.ledger.add(proposal_id, ticket_id, decision, status, self._wordings(decision.rules))

    def _wordings(self, rules: Sequence[RuleRef]) -> dict[str, str]:
        return {rule.wording: self.controls.policy.wordings[rule.wording] for rule in rules}


def is_overdue(proposal: Proposal, now: datetime) -> bool:
    return proposal.expires_at is not None and now >= datetime.fromisoformat(proposal.expires_at)


def _records_named(proposal: Proposal) -> list[str]:
    return [finding.facts["charge.id"] for finding in proposal.decision.findings if "charge.id" in finding.facts]


def _same(fresh: Decision, decided: Decision) -> bool:
    consented = decided.confirm or not fresh.confirm
    return fresh.actions == decided.actions and consented and fresh.mode != "shadow"
