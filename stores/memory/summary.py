"""A ticket's running summary. It is made from the ledger when asked for, so it needs no model and is never stale."""

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import shorten

from tillkeeper.domain.proposals import Proposal
from tillkeeper.stores.database import Database
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.memory.deeds import wording
from tillkeeper.stores.memory.episodes import Episodes

OPENING = 200  # characters of the first message
DECISIONS = 3  # the latest, and as many again of those that were carried out


def known_to_customer(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Those that the customer may hear of: not a shadow decision, nor an exception that staff have only proposed."""
    return [
        proposal
        for proposal in proposals
        if proposal.status not in ("shadow", "superseded", "referred")
        and (proposal.status in ("done", "bounced") or not proposal.decision.request.staff)
    ]


@dataclass(frozen=True)
class Summaries:
    db: Database
    ledger: Ledger
    episodes: Episodes

    def of(self, ticket_id: str) -> str:
        """Its length has a bound, however long the ticket runs."""
        lines = []
        sql = "SELECT text, at FROM messages WHERE ticket_id = ? AND role = 'customer' ORDER BY seq LIMIT 1"
        if first := self.db.one(sql, [ticket_id]):
            opening = shorten(first["text"][: OPENING * 5], OPENING, placeholder=" …")
            lines.append(f'Opened on {first["at"][:10]} with: "{opening}"')
        if topics := self.episodes.topics(ticket_id):
            lines.append(f"Topics: {', '.join(topics).replace('_', ' ')}.")
        lines += map(_line, known_to_customer(self._latest(ticket_id)))
        sql = "SELECT status FROM handoffs WHERE ticket_id = ? ORDER BY status = 'open' DESC LIMIT 1"
        if handoff := self.db.one(sql, [ticket_id]):
            lines.append(f"A colleague {'has' if handoff['status'] == 'open' else 'had'} the ticket.")
        return "\n".join(lines)

    def _latest(self, ticket_id: str) -> list[Proposal]:
        sql = "SELECT p.id, status FROM proposals p JOIN decisions d ON d.id = p.id WHERE p.ticket_id = ? ORDER BY seq"
        rows = self.db.query(sql, [ticket_id])
        kept = rows[-DECISIONS:] + [row for row in rows if row["status"] == "done"][-DECISIONS:]
        return [proposal for row in rows if row in kept and (proposal := self.ledger.get(row["id"]))]


def _line(proposal: Proposal) -> str:
    request = proposal.decision.request
    about = " ".join(filter(None, [request.kind.replace("_", " "), *request.charge_ids[:3], request.subscription_id]))
    return f"{proposal.status.capitalize()}: {' and '.join(map(wording, proposal.actions[:3])) or about}."
