"""What the desk would have done with past tickets, each on its own day. The billing system is only read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from tillkeeper.apps.evaluation.costs import Cost
from tillkeeper.apps.evaluation.past_tickets import PastTicket
from tillkeeper.apps.evaluation.rewinding import PretendBilling, Rewind
from tillkeeper.apps.evaluation.stand_in import StandIn, stand_in
from tillkeeper.desk import Desk
from tillkeeper.domain.billing import Action
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.records import Account
from tillkeeper.domain.rules import GIVES_MONEY
from tillkeeper.tools.handoff import describe

OUTCOMES = {
    "answered": "answered",
    "acted": "acted on",
    "declined": "declined, with the reason",
    "approval": "sent for approval",
    "asked": "asked the customer a question",
    "handed_off": "handed to a person",
    "unread": "could not be read",
}
COLUMNS = ("ticket", "date", "customer", "message", "intents", "outcome", "actions", "why", "cites", "reply", "caveats")


@dataclass(frozen=True, slots=True)
class Replayed:
    ticket: PastTicket
    outcome: str  # a key of OUTCOMES
    customer_id: str | None = None
    intents: Sequence[str] = ()
    actions: Sequence[Action] = ()  # done, or sent for approval
    why: str = ""
    cites: Sequence[str] = ()
    replies: Sequence[str] = ()
    caveats: Sequence[str] = ()
    cost: Cost = field(default_factory=Cost)


class Replay(list[Replayed]):
    def money(self) -> Counter[tuple[str, str, str]]:
        """Minor units, by currency, action and outcome. Two tickets about one charge count once."""
        totals: Counter[tuple[str, str, str]] = Counter()
        given = set()
        for each in self:
            for action in each.actions:
                gift = action.name, action.customer_id, action.charge_id
                if action.name in GIVES_MONEY and gift not in given:
                    given.add(gift)
                    totals[action.currency or "", action.name, each.outcome] += action.amount or 0
        return totals

    def rows(self) -> Iterator[dict[str, object]]:
        for each in self:
            ticket, actions = each.ticket, map(describe, each.actions)
            values = (ticket.id, ticket.at and ticket.at.date(), each.customer_id, ticket.text, ", ".join(each.intents))
            told = (each.why, ", ".join(each.cites), "\n\n".join(each.replies), "; ".join(each.caveats))
            yield dict(zip(COLUMNS, (*values, each.outcome, "; ".join(actions), *told), strict=True))


def replay(desk: Desk, tickets: Iterable[PastTicket], **options: Any) -> Replay:
    """Each ticket stands alone. A customer is taken to accept a quote. `options` are those of `Desk`."""
    billing, report = PretendBilling(), Replay()
    with stand_in(desk, billing, **options) as copy:
        for ticket in tickets:
            account, caveats = _account(desk, ticket)
            start = ticket.at or desk.clock()
            rewind = Rewind(start + timedelta(days=1, seconds=-1) * ticket.day_only, start)
            billing.shown = account and (rewind.account(account) if ticket.at else account)
            caveats += sorted(rewind.guesses) if ticket.at else ["it has no date, and is judged as of today"]
            copy.start(rewind.at)
            played = _play(copy, ticket, account.customer.id if account else None)
            if account and ticket.at and "change_plan" in played.intents:
                caveats.append("a plan change has no date, so the customer starts from today's plan")
            report.append(replace(played, caveats=caveats))
    return report


def _account(desk: Desk, ticket: PastTicket) -> tuple[Account | None, list[str]]:
    account = desk.billing.account(ticket.customer) if ticket.customer else None
    address = ticket.email or (ticket.customer if "@" in ticket.customer else "")
    found = desk.find_customers(address) if address and account is None else []
    account = account or (desk.billing.account(found[0].id) if len(found) == 1 else None)
    doubt = "several customers have its address" if found else "its customer is not in the records"
    return account, [] if account else [f"{doubt}, so it gets a policy answer or a person"]


def _play(copy: StandIn, ticket: PastTicket, customer_id: str | None) -> Replayed:
    requester = {name: value for name, value in (("email", ticket.email), ("role", ticket.role)) if value}
    try:
        outs = [copy.say(customer_id, ticket.text, requester)]
    except InvalidInput as error:
        return Replayed(ticket, "unread", customer_id, why=str(error))
    # The records do not move here, so only the first quote is accepted: a second would ignore what the first did.
    if (outs[0]["question"] or {}).get("kind") == "confirm":
        outs.append(copy.say(customer_id, "Yes", requester))
    proposals, handoff = (
        copy.desk.ledger.of_ticket(copy.ticket_id),
        copy.desk.parts.gate.handoffs.open_on(copy.ticket_id),
    )
    statuses = {proposal.status for proposal in proposals}
    resolved = "acted" if "done" in statuses else "declined" if "declined" in statuses else "answered"
    waiting = {"handed_off": "handed_off", "waiting_approval": "approval", "waiting_customer": "asked"}
    reasons = [
        reason for p in proposals for reason in (p.review.reasons if p.review else [p.decision.findings[0].reason])
    ]
    return Replayed(
        ticket,
        waiting.get(outs[-1]["status"], resolved),
        customer_id,
        intents=outs[0]["classification"]["intents"],
        actions=[action for p in proposals if p.status in ("done", "pending") for action in p.actions],
        why=handoff.reason if handoff else " ".join(reasons),
        cites=list(dict.fromkeys(citation["section"] for out in outs for citation in out["citations"])),
        replies=[out["messages"][-1].text for out in outs],
        cost=copy.cost(),
    )
