"""The API for the integration: customers' messages, tickets, and word of what people do in the help desk."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from tillkeeper.apps.server import shapes
from tillkeeper.apps.server.access import Anyone, Integration
from tillkeeper.apps.server.service import Served, Service, customers_message
from tillkeeper.apps.server.shapes import InPath, Key
from tillkeeper.apps.server.streaming import event_stream
from tillkeeper.desk import Desk
from tillkeeper.domain.errors import Conflict
from tillkeeper.domain.messages import clean_message
from tillkeeper.stores.credentials import Credential
from tillkeeper.told import is_public, public_message, public_state

router = APIRouter(prefix="/v1/tickets/{ticket_id}", tags=["tickets"])
NOBODY = shapes.Staff()


@router.post(
    "/messages",
    response_model=shapes.Answer,
    responses={202: {"model": shapes.Queued, "description": "A worker will answer: the reply comes by webhook."}},
)
def post_message(ticket_id: InPath, key: Key, body: shapes.CustomerMessage, service: Served, _: Integration) -> Any:
    """Post a customer's message. The first one opens the ticket."""
    result = _post(service, ticket_id, key, _admitted(service, ticket_id, key, body))
    return Response(result.model_dump_json(), 202 if result.status == "queued" else 200, media_type="application/json")


@router.post(
    "/messages/stream", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
async def stream_message(
    ticket_id: InPath, key: Key, body: shapes.CustomerMessage, service: Served, _: Integration
) -> StreamingResponse:
    """The same, as server-sent events: a `step` with each node's name, then the `result` or an `error`."""
    given = _admitted(service, ticket_id, key, body)

    def work(step: Callable[[str], None]) -> shapes.Answer | shapes.Queued:
        if not service.runs_here:
            return _post(service, ticket_id, key, given)
        for update in service.desk.graph.stream(
            given, {"configurable": {"thread_id": ticket_id}}, stream_mode="updates"
        ):
            for node in update:  # names only: what a step wrote is for staff
                if not node.startswith("__"):
                    step(node)
        return _answer(service.desk, ticket_id, key)

    return await event_stream(work)


@router.get("", response_model=shapes.Ticket)
def read_ticket(ticket_id: InPath, service: Served, _: Anyone) -> Any:
    """The ticket and its conversation, as the customer may see them."""
    ticket = service.desk.tickets.get(ticket_id)
    messages = [public_message(each) for each in service.desk.tickets.messages(ticket_id) if is_public(each)]
    state = {name: getattr(ticket, name) for name in ("customer_id", "status", "question", "created_at", "updated_at")}
    return state | {"ticket_id": ticket.id, "messages": messages}


@router.post("/take-over", response_model=shapes.TicketState)
def take_over(ticket_id: InPath, service: Served, caller: Anyone, body: shapes.Staff = NOBODY) -> Any:
    """A person has the ticket. Whatever was quoted or pending is withdrawn, and the desk falls silent."""
    service.desk.handoffs.take_over(ticket_id, by=_person(caller, body))
    return public_state(service.desk.tickets, ticket_id, None)


@router.post("/staff-messages", response_model=shapes.TicketState)
def post_staff_message(ticket_id: InPath, key: Key, body: shapes.StaffMessage, service: Served, caller: Anyone) -> Any:
    """A person has replied, and so has the ticket.

    An integration reports what its help desk has sent already. A reviewer's message goes out by webhook.
    """
    desk, by, text = service.desk, _person(caller, body), clean_message(body.text)
    earlier = desk.tickets.message(ticket_id, key)
    if earlier and (earlier.role, earlier.text) != ("staff", text):
        raise Conflict(f'message "{key}" was delivered before with another text: give this one a new id')
    if not earlier:
        desk.handoffs.take_over(ticket_id, by=by)
        desk.handoffs.reply(ticket_id, text, by=by, message_id=key, sent=caller.role == "integration")
    return public_state(desk.tickets, ticket_id, None)


@router.post("/close", response_model=shapes.TicketState)
def close(ticket_id: InPath, service: Served, caller: Anyone, body: shapes.Staff = NOBODY) -> Any:
    """The person has settled a handed-off ticket. If the customer writes again, the desk answers."""
    service.desk.handoffs.close(service.desk.tickets.get(ticket_id).id, by=_person(caller, body))
    return public_state(service.desk.tickets, ticket_id, None)


@router.post("/give-back", response_model=shapes.TicketState)
def give_back(ticket_id: InPath, service: Served, caller: Anyone, body: shapes.Staff = NOBODY) -> Any:
    """The desk may act on a handed-off ticket again, from the customer's next message."""
    service.desk.handoffs.give_back(service.desk.tickets.get(ticket_id).id, by=_person(caller, body))
    return public_state(service.desk.tickets, ticket_id, None)


def _admitted(service: Service, ticket_id: str, key: str, body: shapes.CustomerMessage) -> dict[str, Any]:
    service.messages.count(body.customer_id or ("stranger", ticket_id))
    given = customers_message(body.customer_id, body.text, key, body.quote_id)
    return given | ({"requester": body.requester.model_dump(exclude_none=True)} if body.requester else {})


def _post(service: Service, ticket_id: str, key: str, given: dict[str, Any]) -> shapes.Answer | shapes.Queued:
    if service.post(ticket_id, given) is None:
        return shapes.Queued(ticket_id=ticket_id, message_id=key)
    return _answer(service.desk, ticket_id, key)


def _answer(desk: Desk, ticket_id: str, key: str) -> shapes.Answer:
    """From the transcript, so that a message sent again gets its own reply and not a later one's."""
    return shapes.Answer(**public_state(desk.tickets, ticket_id, desk.tickets.message(ticket_id, f"re:{key}")))


def _person(caller: Credential, body: shapes.Staff) -> str:
    """An integration's word on who acted is kept, but can never pass for a reviewer's own."""
    return f"{body.by} (via {caller.name})" if caller.role == "integration" and body.by else caller.name
