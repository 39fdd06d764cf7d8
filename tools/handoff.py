"""Hand a ticket to a person, with a summary. From then on the desk does nothing on it until they give it back."""

from collections.abc import Sequence

from tillkeeper.domain.billing import Action
from tillkeeper.domain.proposals import Proposal, key
from tillkeeper.tools.gate import Gate

QUOTED_CHARACTERS = 400


def hand_off(
    gate: Gate, ticket_id: str, occasion: str, cause: str, reason: str, remembered: Sequence[str] = ()
) -> None:
    """One hand-off for each `occasion`, so that a replay cannot reopen one that a person has closed."""
    handoff_id = key(ticket_id, occasion)
    if gate.handoffs.get(handoff_id):
        return
    for proposal in gate.ledger.unfinished(ticket_id):
        if not proposal.decision.request.staff:
            gate.withdraw(proposal, "desk", "A person has the ticket.")
    customer_id = gate.tickets.get(ticket_id).customer_id
    with gate.db.transaction(lock=ticket_id):
        summary = "\n".join([_summary(gate, ticket_id, reason), *(f"Remembered: {text}" for text in remembered)])
        if gate.handoffs.add(handoff_id, ticket_id, customer_id, cause, reason, summary):
            gate.outbox.add("handed_off", ticket_id, handoff_id=handoff_id)


def describe(action: Action) -> str:
    """An action in the words of staff."""
    return f"{action.name}({', '.join(f'{name}={value}' for name, value in action.args.items())})"


def _summary(gate: Gate, ticket_id: str, reason: str) -> str:
    said = [" ".join(m.text.split()) for m in gate.tickets.messages(ticket_id, last=6) if m.role == "customer"]
    quotes = [
        f'The customer wrote: "{text[:QUOTED_CHARACTERS]}{"…" * (len(text) > QUOTED_CHARACTERS)}"' for text in said
    ]
    return "\n".join([reason, *quotes, *(_line(proposal) for proposal in gate.ledger.of_ticket(ticket_id)[-5:])])


def _line(proposal: Proposal) -> str:
    request = proposal.decision.request
    about = ", ".join(filter(None, [*request.charge_ids, request.subscription_id]))
    states: list[str] = [entry.status for entry in proposal.entries] or ["not done"] * len(proposal.actions)
    actions = "".join(f"; {describe(a)}: {state}" for a, state in zip(proposal.actions, states, strict=True))
    return f"{request.kind}{f' ({about})' * bool(about)}: {proposal.status}{actions}"
