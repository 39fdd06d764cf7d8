"""What may enter a ticket. LangGraph saves input before any node runs, so it is checked here, beforehand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langchain_core.messages import HumanMessage, convert_to_messages

from tillkeeper.domain.errors import Conflict, InvalidInput
from tillkeeper.domain.messages import clean_message
from tillkeeper.nodes.parts import Parts
from tillkeeper.stores.tickets import Message, Ticket, check_owner

MAX_ID = 200
EXAMPLE = '{"customer_id": "C-1", "messages": [("user", "...")]}'


@dataclass(frozen=True, slots=True)
class Letter:
    """A customer's message that has passed every check which needs no lock."""

    id: str
    customer_id: str | None
    text: str
    detail: dict[str, Any]
    rest: dict[str, Any]  # the input's other keys, for a user's own state


def check_id(value: object, what: str) -> str:
    text = "" if value is None else str(value)
    if not text.strip() or len(text) > MAX_ID or not text.isprintable():
        raise InvalidInput(f"{what} must be printable text of 1 to {MAX_ID} characters")
    return text


def read_letter(parts: Parts, ticket_id: str, given: object) -> Letter:
    ticket = parts.gate.tickets.find(ticket_id)
    if not isinstance(given, Mapping) or "messages" not in given or not (ticket or "customer_id" in given):
        raise InvalidInput(f"a ticket's input looks like {EXAMPLE}; customer_id is None for an unidentified customer")
    customer_id = given["customer_id"] if "customer_id" in given or ticket is None else ticket.customer_id
    customer_id = None if customer_id is None else check_id(customer_id, "customer_id")
    if ticket:
        check_owner(ticket, customer_id)
    messages = _newest(given["messages"])
    # The quote that the customer had in front of them: the one that a button names, or the one that is open now.
    quote_id = messages[-1].additional_kwargs.get("quote_id") or ((ticket and ticket.question) or {}).get("quote_id")
    detail = {
        "requester": _requester(given.get("requester")),
        "quote_id": quote_id and check_id(quote_id, "quote_id"),
        "before_quote": not quote_id,
    }
    text = clean_message("\n\n".join(message.text for message in messages))
    rest = {name: value for name, value in given.items() if name not in ("customer_id", "messages", "requester")}
    return Letter(check_id(messages[-1].id or uuid4().hex, "a message's id"), customer_id, text, detail, rest)


def accept(parts: Parts, ticket_id: str, letter: Letter, queue: Callable[[], None] | None = None) -> bool:
    """Store the message, so that from now on it cannot be lost. Returns False for one that was delivered before.

    With `queue`, which adds its job in the same transaction, it waits in line until a worker delivers it again.
    """
    gate = parts.gate
    if earlier := gate.tickets.message(ticket_id, letter.id):
        check_owner(gate.tickets.get(ticket_id), letter.customer_id)
        if (earlier.role, earlier.text) != ("customer", letter.text):
            raise Conflict(f'message "{letter.id}" was delivered before with another text: give this one a new id')
        return not earlier.answered and not queue and gate.tickets.call_up(ticket_id, letter.id)
    if letter.customer_id:
        parts.records.read(ticket_id, letter.id, letter.customer_id)  # refuses an unknown customer
    with gate.db.transaction(lock=ticket_id, durable=queue is not None):
        gate.tickets.open(ticket_id, letter.customer_id)
        if gate.tickets.add_message(ticket_id, letter.id, "customer", letter.text, **letter.detail):
            if queue:
                gate.tickets.put_in_line(ticket_id, letter.id)
                queue()
            else:
                gate.tickets.begin(ticket_id)
            return True
    return accept(parts, ticket_id, letter, queue)  # one with this id was queued a moment ago


def graph_input(ticket: Ticket, message: Message | None = None) -> dict[str, Any]:
    """Without a message, the input wakes the ticket to act on the ledger's news."""
    given: dict[str, Any] = {"customer_id": ticket.customer_id, "messages": []}
    if message:
        given["messages"] = [HumanMessage(message.text, id=message.id)]
        given |= {"requester": message.detail["requester"]} if "requester" in message.detail else {}
    return given


def _newest(given: Any) -> list[HumanMessage]:
    """The customer's messages after the last reply: a caller may pass the whole conversation."""
    try:
        messages = convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, TypeError, NotImplementedError):
        raise InvalidInput(f"messages must be LangChain messages, as in {EXAMPLE}") from None
    newest: list[HumanMessage] = []
    while messages and isinstance(last := messages.pop(), HumanMessage):
        newest.insert(0, last)
    if not newest:
        raise InvalidInput(f"the last message must be the customer's, as in {EXAMPLE}")
    return newest


def _requester(given: object) -> dict[str, str]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not set(given) <= {"email", "role"}:
        raise InvalidInput('requester looks like {"email": ..., "role": ...}')
    return {name: check_id(value, f"the requester's {name}") for name, value in given.items() if value}
