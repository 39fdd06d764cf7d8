"""The queue of approvals, and the one screen on which each is decided."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response

from tillkeeper.apps.server.inbox.dossier import dossier
from tillkeeper.apps.server.inbox.visit import PAGE, Acting, PageNumber, Viewing, Visit, go
from tillkeeper.apps.server.refusals import refusal
from tillkeeper.apps.server.shapes import Id, InPath, Note
from tillkeeper.domain.errors import InvalidInput, NotFound
from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.rules import GIVES_MONEY
from tillkeeper.stores.listing import Listing
from tillkeeper.tools.verdicts import standing

router = APIRouter()


@router.get("/")
def home() -> Response:
    return go("/approvals")


@router.get("/approvals")
def queue(visit: Viewing, page: PageNumber = 1, decided: Id | None = None) -> Response:
    return _screen(visit, None, page, decided=visit.desk.ledger.get(decided) if decided else None)


@router.get("/approvals/{approval_id}")
def approval(approval_id: InPath, visit: Viewing, page: PageNumber = 1) -> Response:
    return _screen(visit, visit.desk.approvals.get(approval_id), page)


@router.post("/approvals/{approval_id}")
def decide(
    approval_id: InPath,
    visit: Acting,
    verdict: Annotated[Literal["approve", "lower", "reject"], Form()],
    amount: Annotated[list[str] | None, Form()] = None,
    note: Annotated[Note, Form()] = "",
) -> Response:
    approvals = visit.desk.approvals
    try:
        if verdict == "reject":
            approvals.reject(approval_id, reviewer=visit.reviewer, message=note)
        elif verdict == "lower":
            approvals.decide(approval_id, _lowered(approvals.get(approval_id), amount or []), reviewer=visit.reviewer)
        else:
            approvals.approve(approval_id, reviewer=visit.reviewer)
    except NotFound:
        raise
    except InvalidInput as error:
        return _screen(visit, approvals.get(approval_id), 1, refusal(error).status, error=str(error))
    return go(f"/approvals?decided={approval_id}")


def _lowered(proposal: Proposal, amounts: list[str]) -> list[dict[str, Any]]:
    if len(amounts) != sum(action.name in GIVES_MONEY for action in proposal.actions):
        raise InvalidInput("give an amount for each refund or credit")
    typed = iter(amounts)
    return [
        {"type": "edit", "edited_action": {"name": action.name, "args": {"amount": next(typed).strip()}}}
        if action.name in GIVES_MONEY
        else {"type": "approve"}
        for action in proposal.actions
    ]


def _screen(
    visit: Visit,
    chosen: Proposal | None,
    page: int,
    status: int = 200,
    decided: Proposal | None = None,
    error: str = "",
) -> Response:
    desk = visit.desk
    waiting = desk.approvals.list(PAGE, (page - 1) * PAGE)
    mine = (each for each in waiting if not each.involves(visit.reviewer))
    shown = chosen or next(mine, None) or next(iter(waiting), None)
    values: dict[str, Any] = {"queue": waiting, "page": page, "chosen": chosen is not None, "approval": shown}
    values |= {"names": Listing(desk.db).names(each.customer_id for each in waiting), "gives_money": GIVES_MONEY}
    values |= {"decided": decided, "standing": standing, "error": error}
    if shown:
        values |= {
            "case": dossier(desk, shown.ticket_id, shown),
            "needs_another": shown.involves(visit.reviewer),
        }
    return visit.page("approvals", status, **values)
