"""What the routes share: the desk, its credentials, the limits, and the way a message reaches the graph."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from fastapi import Depends, Request
from langchain_core.messages import HumanMessage

from tillkeeper.apps.server.limits import RateLimit
from tillkeeper.apps.server.rehearsal import Rehearsals
from tillkeeper.desk import Desk
from tillkeeper.stores.credentials import Credentials

Post = Callable[[str, dict[str, Any]], Mapping[str, Any] | None]
"""Takes a ticket's id and the graph's input. Returns the graph's output, or None if the message was queued."""


class Service:
    def __init__(self, desk: Desk, post: Post | None, *, sample_records: bool) -> None:
        self.desk, self.credentials = desk, Credentials(desk.db, desk.clock)
        self.runs_here = post is None
        self.post: Post = post or desk.graph.carry_on
        self.rehearsals = Rehearsals(desk, on_a_copy=not sample_records)
        limits = desk.settings.server
        self.requests = RateLimit(limits.requests_a_minute, "requests with this credential", "requests_a_minute")
        self.messages = RateLimit(limits.messages_a_minute, "messages from this customer", "messages_a_minute")


def customers_message(
    customer_id: str | None, text: str, message_id: str, quote_id: str | None = None
) -> dict[str, Any]:
    """The graph's input. A confirm button is a "Yes" or "No" that names its quote."""
    message = HumanMessage(text, id=message_id, additional_kwargs={"quote_id": quote_id} if quote_id else {})
    return {"customer_id": customer_id, "messages": [message]}


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
