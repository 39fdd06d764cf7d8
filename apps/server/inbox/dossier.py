"""All that staff see of one ticket: the conversation, the records, the policy, the history and the path."""

from collections.abc import Sequence
from dataclasses import dataclass

from tillkeeper.apps.server.inbox.words import Passage, passage
from tillkeeper.desk import Desk
from tillkeeper.domain.decisions import RuleRef
from tillkeeper.domain.errors import BillingUnavailable
from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.records import Account, Charge
from tillkeeper.graphs.trace import Step, steps
from tillkeeper.stores.database import Row
from tillkeeper.stores.listing import Listing
from tillkeeper.stores.memory.facts import Fact
from tillkeeper.stores.tickets import Message, Ticket

MESSAGES, CHARGES, TICKETS, NOTES, TURNS = 40, 4, 5, 5, 3  # the most shown of each
CHECKPOINTS, FACTS = 40, 50  # the most read


@dataclass(frozen=True)
class Dossier:
    ticket: Ticket
    messages: list[Message]
    cut: bool  # there are earlier messages
    proposals: list[Proposal]
    policy: list[tuple[RuleRef, Passage]]
    account: Account | None
    unreadable: bool  # the billing system did not answer
    charges: list[Charge]
    at_stake: set[str]  # the ids of the charges that were decided on
    history: list[Row]
    notes: list[Fact]  # what staff have asked the desk to remember
    turns: list[list[Step]]

    @property
    def customer(self) -> str:
        return (self.account and self.account.customer.name) or self.ticket.customer_id or "Unidentified customer"


def dossier(desk: Desk, ticket_id: str, about: Proposal | None = None, *, whole: bool = False) -> Dossier:
    """`about` is the proposal whose charges and rules matter; without it, the ticket's latest."""
    ticket, proposals = desk.tickets.get(ticket_id), desk.ledger.of_ticket(ticket_id)
    about = about or next(reversed(proposals), None)
    named = [*about.decision.request.charge_ids, *(a.charge_id for a in about.actions if a.charge_id)] if about else []
    account, unreadable = None, False
    try:
        account = (
            desk.billing.account(ticket.customer_id, recent=CHARGES, include=named) if ticket.customer_id else None
        )
    except BillingUnavailable:
        unreadable = True
    rules = {(rule.document, rule.section): rule for rule in about.decision.rules} if about else {}
    messages = desk.tickets.messages(ticket_id) if whole else desk.tickets.messages(ticket_id, last=MESSAGES + 1)
    others = Listing(desk.db).tickets(TICKETS + 1, customer_ids=[ticket.customer_id]) if ticket.customer_id else []
    facts = desk.memory.recall(account.customer.id, k=FACTS, staff=True, account=account) if account else []
    return Dossier(
        ticket=ticket,
        messages=messages if whole else messages[-MESSAGES:],
        cut=not whole and len(messages) > MESSAGES,
        proposals=proposals,
        policy=[(rule, passage(desk.ledger.wording(rule.wording))) for rule in rules.values()],
        account=account,
        unreadable=unreadable,
        charges=_charges(account, named) if account else [],
        at_stake=set(named),
        history=[row for row in others if row["id"] != ticket_id][:TICKETS],
        notes=[fact for fact in facts if fact.source.startswith("staff:")][:NOTES],
        turns=_turns(steps(desk.graph, ticket_id, CHECKPOINTS))[-TURNS:],
    )


def _charges(account: Account, named: Sequence[str]) -> list[Charge]:
    """Those at stake, the others on their invoices, and the latest. The newest first."""
    invoices = {charge.invoice_id for charge in account.charges if charge.id in named} - {None}
    latest = account.charges[-CHARGES:]
    return [c for c in reversed(account.charges) if c.id in named or c.invoice_id in invoices or c in latest]


def _turns(taken: list[Step]) -> list[list[Step]]:
    turns: list[list[Step]] = []
    for step in taken:
        if step.opens_a_call or not turns:
            turns.append([])
        turns[-1].append(step)
    return turns
