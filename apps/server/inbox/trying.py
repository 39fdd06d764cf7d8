"""Try the desk as a customer."""

from typing import Annotated, Any
from uuid import uuid4

from fastapi import APIRouter, Form, Response

from tillkeeper.apps.server.inbox.dossier import dossier
from tillkeeper.apps.server.inbox.visit import Acting, Viewing, Visit, go
from tillkeeper.apps.server.refusals import refusal
from tillkeeper.apps.server.service import customers_message
from tillkeeper.apps.server.shapes import Id
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.graphs.door import check_id
from tillkeeper.stores.listing import Listing

router = APIRouter()
PREFIX = "try-"
SUGGESTED = 50  # customers


@router.get("/try")
def try_page(visit: Viewing, ticket: Id | None = None) -> Response:
    return _page(visit, ticket)


@router.post("/try")
def say(
    visit: Acting,
    key: Annotated[Id, Form()],
    text: Annotated[str, Form()] = "",
    customer: Annotated[str, Form()] = "",
    ticket: Annotated[Id | None, Form()] = None,
    quote_id: Annotated[Id | None, Form()] = None,
) -> Response:
    ticket_id, stage = ticket or PREFIX + key[:8], visit.service.rehearsals.of(visit.reviewer)
    try:
        if not ticket_id.startswith(PREFIX):
            raise InvalidInput("this page writes only on tickets that it opened")
        customer_id = check_id(customer.strip(), "the customer") if customer.strip() else None
        with stage.desk_for(ticket_id, customer_id) as desk:
            desk.graph.carry_on(ticket_id, customers_message(customer_id, text, key, quote_id))
    except InvalidInput as error:
        return _page(visit, ticket, refusal(error).status, error=str(error), draft=text, customer=customer)
    return go(f"/try?ticket={ticket_id}")


def _page(visit: Visit, ticket_id: str | None, status: int = 200, **more: Any) -> Response:
    stage = visit.service.rehearsals.of(visit.reviewer)
    with stage.current() as desk:
        known = desk and ticket_id and ticket_id.startswith(PREFIX) and desk.tickets.find(ticket_id)
        case = dossier(desk, known.id) if desk and known else None
    values = {"case": case, "key": uuid4().hex, "draft": "", "customer": "", "on_a_copy": stage.on_a_copy}
    return visit.page("try", status, customers=Listing(visit.desk.db).some_customers(SUGGESTED), **values | more)
