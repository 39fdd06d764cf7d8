"""The API for reviewers: approvals, hand-offs and manual actions. The reviewer's name is the credential's."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from tillkeeper.apps.server import shapes
from tillkeeper.apps.server.access import Reviewer
from tillkeeper.apps.server.service import Served
from tillkeeper.apps.server.shapes import InPath, Limit, Offset
from tillkeeper.desk import Desk
from tillkeeper.domain.proposals import Proposal
from tillkeeper.nodes.review import approval_request
from tillkeeper.told import public_state
from tillkeeper.tools import verdicts

router = APIRouter(prefix="/v1", tags=["reviewers"])


@router.get("/approvals", response_model=shapes.Approvals)
def list_approvals(service: Served, _: Reviewer, limit: Limit = 50, offset: Offset = 0) -> Any:
    """The approvals that wait, the oldest first."""
    approvals = service.desk.approvals
    return {"total": approvals.count(), "items": [_approval(each) for each in approvals.list(limit, offset)]}


@router.get("/approvals/{approval_id}", response_model=shapes.Approval)
def read_approval(approval_id: InPath, service: Served, _: Reviewer) -> Any:
    """One approval, waiting or not."""
    return _approval(service.desk.approvals.get(approval_id))


@router.post("/approvals/{approval_id}/decision", response_model=shapes.Decided)
def decide(approval_id: InPath, body: shapes.Verdict, service: Served, reviewer: Reviewer) -> Any:
    """Approve, lower or reject. The first verdict stands, and a later one is answered with 409."""
    desk, decisions = service.desk, [each.model_dump(exclude_defaults=True) for each in body.decisions]
    output = desk.approvals.decide(approval_id, decisions, reviewer=reviewer.name)
    proposal = desk.approvals.get(approval_id)
    notice = output.get("notice") or verdicts.standing(proposal)
    return _answer(desk, proposal.ticket_id, output) | {"approval": _approval(proposal), "notice": notice}


@router.get("/handoffs", response_model=shapes.Handoffs)
def list_handoffs(service: Served, _: Reviewer, limit: Limit = 50, offset: Offset = 0) -> Any:
    """The tickets that a person has, or is to take, the oldest first."""
    handoffs = service.desk.handoffs
    return {"total": handoffs.count(), "items": [asdict(each) for each in handoffs.list(limit, offset)]}


@router.get("/manual-actions", response_model=shapes.ManualActions)
def list_manual_actions(service: Served, _: Reviewer, limit: Limit = 50, offset: Offset = 0) -> Any:
    """What staff are to carry out in the billing system, then the outcomes that the desk cannot learn."""
    manual = service.desk.manual
    items = [
        asdict(each) | {"customer_id": each.action.customer_id, "name": each.action.name, "args": each.action.args}
        for each in manual.list(limit, offset)
    ]
    return {"total": manual.count(), "items": items}


@router.post("/manual-actions/{action_id}/outcome", response_model=shapes.Answer)
def settle_manual_action(action_id: InPath, body: shapes.Outcome, service: Served, reviewer: Reviewer) -> Any:
    """Say that an action was carried out, or could not be."""
    desk = service.desk
    output = (desk.manual.done if body.done else desk.manual.failed)(action_id, by=reviewer.name, note=body.note)
    proposal = desk.ledger.get(action_id.rpartition("-")[0])
    return _answer(desk, proposal.ticket_id if proposal else "", output)


def _approval(proposal: Proposal) -> dict[str, Any]:
    signed = {"approvers": proposal.review and proposal.review.approvers, "approved_by": proposal.approved_by}
    return approval_request(proposal) | signed | {"status": proposal.status}


def _answer(desk: Desk, ticket_id: str, output: Mapping[str, Any]) -> dict[str, Any]:
    reply = None if output["silent"] else desk.tickets.message(ticket_id, output["messages"][-1].id)
    return public_state(desk.tickets, ticket_id, reply)
