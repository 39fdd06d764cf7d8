"""The queues of hand-offs and of manual actions."""

from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import APIRouter, Form, Response

from tillkeeper.apps.server.inbox.dossier import dossier
from tillkeeper.apps.server.inbox.visit import PAGE, Acting, PageNumber, Viewing, Visit, go
from tillkeeper.apps.server.refusals import refusal
from tillkeeper.apps.server.shapes import Id, InPath, Note
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.handoffs import Handoff
from tillkeeper.stores.listing import Listing

router = APIRouter()


@router.get("/handoffs")
def handoffs(visit: Viewing, page: PageNumber = 1) -> Response:
    return _handoffs(visit, None, page)


@router.get("/handoffs/{handoff_id}")
def handoff(handoff_id: InPath, visit: Viewing, page: PageNumber = 1) -> Response:
    return _handoffs(visit, visit.desk.handoffs.get(handoff_id), page)


@router.post("/handoffs/{handoff_id}")
def answer_handoff(
    handoff_id: InPath,
    visit: Acting,
    do: Annotated[Literal["reply", "close", "give_back"], Form()],
    text: Annotated[str, Form()] = "",
    key: Annotated[Id | None, Form()] = None,
) -> Response:
    queue, text = visit.desk.handoffs, text.replace("\r\n", "\n")
    found = queue.get(handoff_id)
    try:
        if do == "reply" or text.strip():  # closing must not throw away what was typed
            queue.reply(found.id, text, by=visit.reviewer, message_id=key)
        if do != "reply":
            (queue.close if do == "close" else queue.give_back)(found.id, by=visit.reviewer)
    except InvalidInput as error:
        return _handoffs(visit, queue.get(found.id), 1, refusal(error).status, error=str(error), draft=text)
    return go(f"/handoffs/{found.id}" if do == "reply" else "/handoffs")


@router.get("/manual")
def manual(visit: Viewing, page: PageNumber = 1) -> Response:
    return _manual(visit, page)


@router.post("/manual/{action_id}")
def settle(
    action_id: InPath,
    visit: Acting,
    outcome: Annotated[Literal["done", "failed"], Form()],
    note: Annotated[Note, Form()] = "",
) -> Response:
    queue = visit.desk.manual
    try:
        (queue.done if outcome == "done" else queue.failed)(action_id, by=visit.reviewer, note=note)
    except InvalidInput as error:
        return _manual(visit, 1, refusal(error).status, str(error))
    return go("/manual")


def _handoffs(visit: Visit, chosen: Handoff | None, page: int, status: int = 200, **more: Any) -> Response:
    desk = visit.desk
    waiting = desk.handoffs.list(PAGE, (page - 1) * PAGE)
    shown = chosen or next(iter(waiting), None)
    values = {"queue": waiting, "page": page, "chosen": chosen is not None, "handoff": shown, "draft": ""}
    values |= {"names": Listing(desk.db).names(each.customer_id for each in waiting), "key": uuid4().hex}
    values |= {"case": shown and dossier(desk, shown.ticket_id), "webhook": desk.webhook.url is not None}
    return visit.page("handoffs", status, **values | more)


def _manual(visit: Visit, page: int, status: int = 200, error: str = "") -> Response:
    waiting = visit.desk.manual.list(PAGE, (page - 1) * PAGE)
    names = Listing(visit.desk.db).names(each.action.customer_id for each in waiting)
    return visit.page("manual", status, queue=waiting, names=names, page=page, error=error)
