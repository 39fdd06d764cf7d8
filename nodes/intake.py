"""Start a turn: note whose ticket it is, keep the message, and forget the last turn's work."""

from uuid import uuid4

from langchain_core.messages import HumanMessage
from langgraph.config import get_config

from tillkeeper.domain.messages import clean_message
from tillkeeper.domain.time import stamp
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Turn, Update


def intake(state: TicketState, parts: Parts) -> Update:
    tickets = parts.gate.tickets
    thread = get_config()["configurable"].get("thread_id")
    ticket = tickets.open(uuid4().hex if thread is None else str(thread), state.get("customer_id"))
    update = new_turn(parts, ticket.id, ticket.customer_id)
    last = state["messages"][-1] if state.get("messages") else None
    if isinstance(last, HumanMessage) and last.id and not tickets.has_replied(ticket.id, last.id):
        stored = tickets.message(ticket.id, last.id)
        if stored is None:  # this graph was compiled without the desk's checks at the door
            seen = (state.get("question") or {}).get("quote_id")  # in a replay, not the quote that is open today
            text = clean_message(last.text)
            tickets.add_message(ticket.id, last.id, "customer", text, quote_id=seen, before_quote=not seen)
        reading = not (stored and stored.answered) and not parts.gate.handoffs.open_on(ticket.id)
        at = stored.at if stored else update["turn"]["at"]
        update["turn"] |= {"id": last.id, "at": at, "reading": reading, "first": ticket.status == "new"}
    # The question comes from the ticket's record, so that it outlives a lost or edited checkpoint.
    return update | {"question": ticket.question, "agenda": state.get("agenda") or []}


def new_turn(parts: Parts, ticket_id: str, customer_id: str | None) -> Update:
    parts.templates.refresh()
    at = stamp(parts.clock())
    turn = Turn(id=uuid4().hex, ticket_id=ticket_id, customer_id=customer_id, at=at, reading=False, first=False)
    return {"turn": turn, "asks": [], "outgoing": {}, "notice": None}
