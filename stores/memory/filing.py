"""Turns proposals into facts and triples. A ticket only notes them, so that its reply does not wait for this."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.time import stamp
from tillkeeper.stores.database import Database
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.memory import deeds
from tillkeeper.stores.memory.facts import KEPT_DAYS, Fact, FactStore
from tillkeeper.stores.memory.triples import Triples

SHOWN_BY = {"duplicate_charge": "charge.is_duplicate", "charged_after_cancel": "charge.after_subscription_ended"}


@dataclass(frozen=True)
class Filing:
    db: Database
    ledger: Ledger
    facts: FactStore
    triples: Triples

    def note(self, customer_id: str, proposal_ids: Iterable[str]) -> None:
        for proposal_id in proposal_ids:
            self.db.execute("INSERT INTO unfiled VALUES (?, ?) ON CONFLICT DO NOTHING", [customer_id, proposal_id])

    def file_all(self, most: int = 2**31 - 1) -> None:
        for row in self.db.query("SELECT DISTINCT customer_id FROM unfiled LIMIT ?", [most]):
            self.file(row["customer_id"])

    def file(self, customer_id: str) -> None:
        """Whatever reads a customer's facts or triples calls this first."""
        sql = "SELECT d.id FROM unfiled u JOIN decisions d ON d.id = u.proposal_id WHERE u.customer_id = ? ORDER BY seq"
        claim = "DELETE FROM unfiled WHERE customer_id = ? AND proposal_id = ?"
        if rows := self.db.query(sql, [customer_id]):
            with self.db.transaction(lock=customer_id):
                for row in rows:
                    if self.db.execute(claim, [customer_id, row["id"]]) and (proposal := self.ledger.get(row["id"])):
                        self._file_deeds(proposal)
                        self._file_faults(proposal)

    def _file_deeds(self, proposal: Proposal) -> None:
        """Each action that has its receipt becomes a fact, and a refund that has since failed stops being one."""
        source = "customer" if proposal.decision.confirm else "desk"
        for entry in proposal.entries:
            action, at = entry.action, entry.updated_at
            if entry.status == "done":
                text = f"Done on {at[:10]}: {deeds.wording(action)}."
                until = stamp(datetime.fromisoformat(at) + timedelta(days=KEPT_DAYS))
                about = proposal.customer_id, deeds.key_of(action), text, source, at, until, proposal.ticket_id
                self.facts.put(Fact(*about, claim=deeds.claim_of(action)))
            elif entry.status == "failed" and action.name == "issue_refund":
                self.facts.remove(proposal.customer_id, deeds.key_of(action))

    def _file_faults(self, proposal: Proposal) -> None:
        failed = [
            e.action.charge_id for e in proposal.entries if e.status == "failed" and e.action.name == "issue_refund"
        ]
        for facts in (finding.facts for finding in proposal.decision.findings if "charge.id" in finding.facts):
            faults = [fault for fault, fact in SHOWN_BY.items() if facts.get(fact)]
            details = {"made_on": facts.get("charge.date"), "for_plan": facts.get("plan.name")}
            for fault in faults + ["refund_failed"] * (facts["charge.id"] in failed):
                self.triples.add_fault(proposal.customer_id, proposal.ticket_id, facts["charge.id"], fault, **details)
