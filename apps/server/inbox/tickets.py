"""Find a ticket, read it, or take it over."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from tillkeeper.apps.server.inbox.dossier import dossier
from tillkeeper.apps.server.inbox.visit import PAGE, Acting, PageNumber, Viewing, go
from tillkeeper.apps.server.shapes import InPath
from tillkeeper.graphs.door import check_id
from tillkeeper.stores.listing import Listing

router = APIRouter()


@router.get("/tickets")
def tickets(visit: Viewing, page: PageNumber = 1, find: Annotated[str, Query()] = "") -> Response:
    listing, find = Listing(visit.desk.db), find.strip() and check_id(find.strip(), "a search")
    owners = [find, *(each.id for each in visit.desk.find_customers(find))] if "@" in find else [find] * bool(find)
    rows = listing.tickets(PAGE + 1, (page - 1) * PAGE, ticket_id=find, customer_ids=owners)
    names = listing.names(row["customer_id"] for row in rows)
    return visit.page("tickets", rows=rows[:PAGE], more=len(rows) > PAGE, names=names, page=page, find=find)


@router.get("/tickets/{ticket_id}")
def ticket(ticket_id: InPath, visit: Viewing) -> Response:
    return visit.page("ticket", tab="tickets", case=dossier(visit.desk, ticket_id, whole=True))


@router.post("/tickets/{ticket_id}")
def take_over(ticket_id: InPath, visit: Acting) -> Response:
    visit.desk.handoffs.take_over(ticket_id, by=visit.reviewer)
    return go(f"/handoffs/{quote(ticket_id, safe='')}")
