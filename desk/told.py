"""What a customer may be shown of a ticket. The API and the webhook both speak through this."""

from typing import Any

from tillkeeper.stores.tickets import Message, Tickets

RECENT = 20  # messages searched for the latest reply


def is_public(message: Message) -> bool:
    return not message.detail.get("silent")


def public_message(message: Message) -> dict[str, Any]:
    shown = {"id": message.id, "role": message.role, "text": message.text, "at": message.at}
    return shown | {"citations": message.detail.get("citations", [])}


def public_state(tickets: Tickets, ticket_id: str, reply: Message | None) -> dict[str, Any]:
    """A reply and the ticket's present state. An open question goes only with the reply that asks it."""
    ticket = tickets.get(ticket_id)
    said = [message.id for message in tickets.messages(ticket_id, last=RECENT) if message.role != "customer"]
    reply = reply if reply and reply.role != "customer" and is_public(reply) else None
    return {
        "ticket_id": ticket.id,
        "customer_id": ticket.customer_id,
        "status": ticket.status,
        "reply": reply and public_message(reply),
        "question": ticket.question if reply and said[-1:] == [reply.id] else None,
    }
