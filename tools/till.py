"""Carries out what the gate has cleared: the intent is written first, then the action is sent, then its receipt."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from tillkeeper.domain.billing import Action, Billing, Receipt
from tillkeeper.domain.errors import BillingRefused, Conflict, NotFound, StorageError
from tillkeeper.domain.proposals import Entry, Proposal, Status
from tillkeeper.domain.records import Account, Charge, Subscription
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database
from tillkeeper.stores.embedded_billing import EmbeddedBilling
from tillkeeper.stores.handoffs import HandoffStore
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.outbox import Outbox
from tillkeeper.stores.switch import Switch
from tillkeeper.tools.actions import Registry
from tillkeeper.tools.lookups import read_account

MAX_ATTEMPTS = 8  # then staff settle it
REFUNDS_CAN_FAIL_FOR = timedelta(days=35)
RECHECK_EVERY = timedelta(hours=6)
RECHECKS_A_TICK = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Till:
    db: Database
    clock: Clock
    billing: Billing
    ledger: Ledger
    handoffs: HandoffStore
    outbox: Outbox
    switch: Switch
    registry: Registry
    manual: bool  # staff carry out each action in the real billing system

    def run(self, proposal: Proposal, *, checked: bool) -> Proposal:
        """Each action in order, each only on the receipt of the one before. The caller holds the customer.

        `checked` says that the gate has just read the records; otherwise they are read again before anything is sent.
        """
        for position in range(len(proposal.entries)):
            if proposal.entries[position].status == "done":
                continue
            proposal = self._step(proposal, proposal.entries[position], checked)
            if proposal.entries[position].status != "done":
                break
        return proposal

    def settle_by_hand(self, action_id: str, by: str, *, done: bool, note: str = "") -> Proposal:
        """A person's word on a manual action, or on one whose outcome the billing system cannot tell."""
        proposal = self.ledger.get(action_id.rpartition("-")[0])
        if proposal is None or all(entry.action.id != action_id for entry in proposal.entries):
            raise NotFound(f'there is no action "{action_id}": `tillkeeper manual list` shows those that wait')
        with self.db.hold("customer", proposal.customer_id), self.db.transaction(proposal.customer_id, durable=True):
            proposal = self.ledger.get(proposal.id) or proposal
            entry = next(entry for entry in proposal.entries if entry.action.id == action_id)
            if entry.status not in ("manual", "sent"):
                raise Conflict(f"action {action_id} is {entry.status}, and is not waiting for staff")
            receipt = Receipt(action_id, "succeeded" if done else "failed", note)
            if done and entry.status == "manual":
                receipt = self._record_manual(entry, note)
            return self._store(proposal, entry, receipt, by)

    def recheck_refunds(self) -> None:
        """A refund that was sent can still fail. Its proposal then has news for the customer."""
        now = self.clock()
        since, before = stamp(now - REFUNDS_CAN_FAIL_FOR), stamp(now - RECHECK_EVERY)
        for proposal_id, action in self.ledger.claim_refunds_to_check(since, before, RECHECKS_A_TICK):
            try:
                receipt = self.billing.find_receipt(action)
            except Exception as error:  # it is asked about again, and must not hold up the rest of a tick
                log.warning("could not check refund %s: %s", action.id, error)
                continue
            if receipt and receipt.status == "failed":
                self._bounce(proposal_id, action.id, action.customer_id, receipt)

    def _bounce(self, proposal_id: str, action_id: str, customer_id: str, receipt: Receipt) -> None:
        with self.db.hold("customer", customer_id), self.db.transaction(customer_id, durable=True):
            proposal = self.ledger.get(proposal_id)
            if proposal is None or any(entry.status == "sent" for entry in proposal.entries):
                return  # closing it would hide an unknown outcome, so it is left to a later check
            for entry in proposal.entries:
                if entry.action.id == action_id and entry.status == "done":
                    proposal = self.ledger.update(proposal, entry, "failed", receipt)
                    self.ledger.move(proposal, "bounced", note=receipt.detail)

    def _step(self, proposal: Proposal, entry: Entry, checked: bool) -> Proposal:
        kind = self.registry.get(entry.action.name)
        if entry.status == "sent":
            receipt, answered = self._ask(entry)
            if receipt:
                return self._store(proposal, entry, receipt)
            waited = (self.clock() - datetime.fromisoformat(entry.updated_at)).total_seconds()
            if not answered or kind is None or waited < kind.settle_seconds or entry.attempts >= MAX_ATTEMPTS:
                return self._wait(proposal, "unknown", entry)
        if kind is None:
            return self._store(proposal, entry, Receipt("", "failed", f"this desk has no tool {entry.action.name}"))
        if self.manual and kind.in_billing:
            with self.db.transaction(proposal.customer_id, durable=True):
                return self._wait(self.ledger.update(proposal, entry, "manual"), "manual", entry)
        if obstacle := None if checked else self._obstacle(proposal, entry):
            return self._store(proposal, entry, Receipt("", "failed", obstacle))
        return self._send(proposal, entry)

    def _send(self, proposal: Proposal, entry: Entry) -> Proposal:
        kind = self.registry[entry.action.name]
        # In our own database, the receipt's fsync covers the intent and the action, which were written before it.
        same_file = kind.in_billing and isinstance(self.billing, EmbeddedBilling)
        with self.db.transaction(proposal.customer_id, durable=not same_file):
            proposal = self.ledger.update(proposal, entry, "sent")
        entry = next(sent for sent in proposal.entries if sent.action.id == entry.action.id)
        receipt: Receipt | None
        try:
            receipt = kind.carry_out(entry.action)
        except BillingRefused as error:
            receipt = Receipt("", "failed", str(error))
        except StorageError:
            raise
        except Exception as error:
            log.warning("the outcome of %s is unknown: %r", entry.action.id, error)
            receipt, _ = self._ask(entry)
        return self._store(proposal, entry, receipt) if receipt else self._wait(proposal, "unknown", entry)

    def _ask(self, entry: Entry) -> tuple[Receipt | None, bool]:
        """The receipt, and whether the billing system gave an answer at all."""
        kind = self.registry.get(entry.action.name)
        try:
            return (kind.find_receipt(entry.action), True) if kind and kind.find_receipt else (None, False)
        except Exception as error:
            log.warning("could not ask about %s: %r", entry.action.id, error)
            return None, False

    def _obstacle(self, proposal: Proposal, entry: Entry) -> str | None:
        if self.handoffs.open_on(proposal.ticket_id) and not proposal.decision.request.staff:
            return "a person took the ticket first"
        if self.switch.stopped and not proposal.approved_by:
            return "automatic actions were stopped"
        account = read_account(self.billing, proposal.customer_id, [entry.action.charge_id or ""])
        fault = self.registry[entry.action.name].fault(entry.action, account)
        return fault or _overtaken(entry.action, proposal, account)

    def _record_manual(self, entry: Entry, note: str) -> Receipt:
        """Bring our copy of the records into line with what staff did."""
        try:
            return Receipt(self.registry[entry.action.name].carry_out(entry.action).reference, detail=note)
        except BillingRefused:  # an import has shown it already
            return Receipt(entry.action.id, detail=note)

    def _store(self, proposal: Proposal, entry: Entry, receipt: Receipt, by: str = "desk") -> Proposal:
        with self.db.transaction(proposal.customer_id, durable=True):
            if receipt.status == "failed":
                proposal = self.ledger.update(proposal, entry, "failed", receipt, by)
                return self.ledger.move(proposal, "failed", by, note=receipt.detail)
            proposal = self.ledger.update(proposal, entry, "done", receipt, by)
            if all(each.status == "done" for each in proposal.entries):
                return self.ledger.move(proposal, "done", by)
            return proposal if proposal.status == "running" else self.ledger.move(proposal, "running", by)

    def _wait(self, proposal: Proposal, status: Status, entry: Entry) -> Proposal:
        if proposal.status == status:
            return proposal
        with self.db.transaction(proposal.customer_id):
            self.outbox.add(f"action_{status}", proposal.ticket_id, action_id=entry.action.id)
            return self.ledger.move(proposal, status)


def _overtaken(action: Action, proposal: Proposal, account: Account) -> str | None:
    """While an outcome was unknown, somebody may have done the same by hand in the billing system."""
    if action.name == "issue_refund" and (charge := account.get(Charge, action.charge_id)):
        facts = next(f.facts for f in proposal.decision.findings if f.facts.get("charge.id") == charge.id)
        if account.refunded(charge) > facts.get("charge.refunded", 0):
            return f"{charge.id} has had another refund since this one was decided"
    subscription = account.get(Subscription, action.subscription_id)
    if action.name == "change_plan" and subscription and subscription.plan_id == action.plan_id and action.amount:
        return f"{subscription.id} has been moved to that plan since this change was decided"
    return None
