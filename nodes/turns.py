"""Start a turn: note whose ticket it is, keep the message, and forget the last turn's work."""

from uuid import uuid4

from langchain_core.messages import HumanMessage
from langgraph.config import get_config

from tillkeeper.domain.messages import clean_message
from tillkeeper.domain.time import stamp
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Turn, Update
from tillkeeper.stores.tickets import Message, Ticket


def wake(state: TicketState, parts: Parts) -> Update:
    """A turn with no message to read: the ledger has news, or a hand-off has changed."""
    return _begin(state, parts, _ticket(state, parts))


def take_message(state: TicketState, parts: Parts) -> tuple[Update, Message | None]:
    """The turn of the state's last message, and that message as stored. A replay has none."""
    tickets, last = parts.gate.tickets, state["messages"][-1]
    ticket = _ticket(state, parts)
    update = _begin(state, parts, ticket)
    if not last.id or tickets.has_replied(ticket.id, last.id):
        return update, None
    if (message := tickets.message(ticket.id, last.id)) is None:  # compiled without the desk's checks at the door
        seen = (state.get("question") or {}).get("quote_id")  # in a replay, not the quote that is open today
        tickets.add_message(
            ticket.id, last.id, "customer", clean_message(last.text), quote_id=seen, before_quote=not seen
        )
        message = tickets.message(ticket.id, last.id)
    assert message
    reading = not message.answered and not parts.gate.handoffs.open_on(ticket.id)
    update["turn"] |= {"id": last.id, "at": message.at, "reading": reading, "first": ticket.status == "new"}
    return update, message


def ends_with_a_message(state: TicketState) -> bool:
    return any(isinstance(last, HumanMessage) for last in state.get("messages", [])[-1:])


def new_turn(parts: Parts, ticket_id: str, customer_id: str | None) -> Update:
    parts.templates.refresh()
    at = stamp(parts.clock())
    turn = Turn(id=uuid4().hex, ticket_id=ticket_id, customer_id=customer_id, at=at, reading=False, first=False)
    return {"turn": turn, "asks": [], "outgoing": {}, "notice": None}


def _ticket(state: TicketState, parts: Parts) -> Ticket:
    thread = get_config()["configurable"].get("thread_id")
    return parts.gate.tickets.open(uuid4().hex if thread is None else str(thread), state.get("customer_id"))


def _begin(state: TicketState, parts: Parts, ticket: Ticket) -> Update:
    # The question comes from the ticket's record, so that it outlives a lost or edited checkpoint.
    carried = {"question": ticket.question, "agenda": state.get("agenda") or []}
    return new_turn(parts, ticket.id, ticket.customer_id) | carried
