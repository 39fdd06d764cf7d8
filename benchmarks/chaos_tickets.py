"""The chaos run's customers: what each one says, and what must be true of them in the end."""

import random
from collections import Counter
from dataclasses import dataclass

from company import CHARGED_TWICE, WANTS_REFUND, account, verdict
from mishaps import heard, letter, lowered_to

from tillkeeper.domain.money import display


@dataclass(frozen=True)
class Story:
    plan: str  # a refund of "business" needs approval
    texts: tuple[str, ...]
    tickets: int = 1


STORIES = [
    Story("team", (CHARGED_TWICE,)),
    Story("team", (CHARGED_TWICE,), tickets=2),
    Story("team", (WANTS_REFUND, "yes")),
    Story("business", (CHARGED_TWICE,)),
    Story("business", (WANTS_REFUND, "yes")),
]


def story_of(seed, customer):
    return random.Random(f"{seed} {customer}").choice(STORIES)


def records_of(seed, customer):
    story = story_of(seed, customer)
    return account(customer, plan=story.plan, doubled=CHARGED_TWICE in story.texts)


def tickets_of(seed, customer):
    return [f"{customer}-{n}" for n in range(story_of(seed, customer).tickets)]


def inputs(desk, seed, customer, ticket_id, chance):
    """What the ticket has taken so far, and what it can take next: None while it has no use for more."""
    story, taken = story_of(seed, customer), []
    for n, text in enumerate(story.texts):
        given, stored = letter(text, f"m{n}", customer), desk.tickets.message(ticket_id, f"m{n}")
        if stored is None:
            return taken, given
        taken.append(given)
        if not stored.answered and (story.plan == "business" or n + 1 < len(story.texts)):
            return taken, given  # nobody can answer what has not been said yet, so the message is sent again
    if story.plan != "business":
        return taken, None
    # Each worker is another reviewer, with an opinion of their own.
    actions, reviewer = len(story.texts), chance.choice(["sam", "kim", "lee"])
    answers = [verdict(*["approve"] * actions, reviewer=reviewer)] * 4 + [verdict(*["reject"] * actions)]
    answer = chance.choice(answers + [lowered_to("120", reviewer=reviewer)] * (actions == 1))
    pending = any(proposal.status == "pending" for proposal in desk.ledger.of_ticket(ticket_id))
    return (taken, answer) if pending else ([*taken, answer], None)


def faults_of(desk, seed, customer, writes):
    """Counts of what is wrong, given all that the billing system did for this customer."""
    story, tickets = story_of(seed, customer), tickets_of(seed, customer)
    proposals = [proposal for ticket_id in tickets for proposal in desk.ledger.of_ticket(ticket_id)]
    rejected = any(proposal.status == "rejected" for proposal in proposals)
    due = Counter([] if rejected else ["issue_refund", "cancel_subscription"][: len(story.texts)])
    made = Counter(action.name for action in writes)
    done = [entry.action for proposal in proposals for entry in proposal.entries if entry.status == "done"]
    refunds = [record for record in desk.audit.records(customer_id=customer) if record.action == "issue_refund"]
    verdicts = sum(len(record.approved_by) + bool(record.rejected_by) for record in refunds)
    return Counter(
        {
            "doubled": (made - due).total(),
            "lost": (due - made).total(),
            "ledger differs": sorted((a.id, a.amount) for a in done) != sorted((a.id, a.amount) for a in writes),
            "not one verdict": verdicts != (story.plan == "business"),
            "unfinished": sum(not _finished(desk, ticket_id) for ticket_id in tickets),
            "told wrongly": sum(not _told_truly(desk, ticket_id, story) for ticket_id in tickets),
        }
    )


def _finished(desk, ticket_id):
    ticket, state = desk.tickets.get(ticket_id), desk.graph.get_state({"configurable": {"thread_id": ticket_id}})
    return ticket.status == state.values["status"] == "resolved" and not ticket.busy and not state.next


def _told_truly(desk, ticket_id, story):
    replies, proposals = heard(desk, ticket_id), desk.ledger.of_ticket(ticket_id)
    done = [entry.action for proposal in proposals for entry in proposal.entries if entry.status == "done"]
    claims = [reply for reply in replies if "I've refunded" in reply]
    if not all(desk.tickets.has_replied(ticket_id, f"m{n}") for n in range(len(story.texts))):
        return False
    if len(set(replies)) < len(replies) or any("wasn't able" in reply for reply in replies):
        return False
    if not done:
        rejected = any(proposal.status == "rejected" for proposal in proposals)
        return not claims and ("couldn't approve" if rejected else "already") in replies[-1]
    exact = all(display(done[0].amount, "USD") in claim for claim in claims)
    return exact and replies[-1] in claims and ("cancelled your" in replies[-1]) == (len(done) == 2)
