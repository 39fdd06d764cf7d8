"""What staff work from: approvals, hand-offs and manual actions. Each answer also moves its ticket on."""

import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langgraph.types import Command

from tillkeeper.domain.billing import Action
from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound
from tillkeeper.domain.messages import clean_message
from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.rules import GIVES_MONEY
from tillkeeper.domain.staff import staff_name
from tillkeeper.graphs.door import check_id
from tillkeeper.graphs.guarded import TicketGraph
from tillkeeper.graphs.runs import WAKE
from tillkeeper.stores.handoffs import Handoff
from tillkeeper.tools.handoff import hand_off
from tillkeeper.tools.staff_exceptions import exception

Output = dict[str, Any]  # the graph's output for the ticket


class Queue:
    def __init__(self, graph: TicketGraph) -> None:
        self._graph, self._gate = graph, graph.parts.gate


class Approvals(Queue):
    def list(self, limit: int | None = None, offset: int = 0) -> list[Proposal]:
        """Those that are pending, the oldest first."""
        return self._gate.ledger.with_status("pending", limit, offset)

    def count(self) -> int:
        return self._gate.ledger.count("pending")

    def get(self, approval_id: str) -> Proposal:
        proposal = self._gate.ledger.get(approval_id)
        if proposal is None or proposal.review is None:
            raise NotFound(f'there is no approval "{approval_id}": `tillkeeper approvals list` shows those that wait')
        return proposal

    def decide(self, approval_id: str, decisions: Sequence[Mapping[str, Any]], *, reviewer: str) -> Output:
        """One decision for each action, as in a resume."""
        answer = {"approval_id": approval_id, "decisions": decisions, "reviewer": reviewer}
        return self._graph.carry_on(self.get(approval_id).ticket_id, Command(resume=answer))

    def approve(self, approval_id: str, *, reviewer: str, amount: str | None = None) -> Output:
        """With `amount`, the proposal's one refund or credit is lowered to that."""
        actions = self.get(approval_id).actions
        if amount is not None and sum(action.name in GIVES_MONEY for action in actions) != 1:
            raise InvalidInput(f"approval {approval_id} does not have exactly one amount: decide each action in turn")
        decisions = [
            {"type": "edit", "edited_action": {"name": action.name, "args": {"amount": amount}}}
            if amount is not None and action.name in GIVES_MONEY
            else {"type": "approve"}
            for action in actions
        ]
        return self.decide(approval_id, decisions, reviewer=reviewer)

    def reject(self, approval_id: str, *, reviewer: str, message: str = "") -> Output:
        """`message` is for the audit. The customer never sees it."""
        others: builtins.list[dict[str, str]] = [{"type": "reject"}] * (len(self.get(approval_id).actions) - 1)
        return self.decide(approval_id, [{"type": "reject", "message": message}, *others], reviewer=reviewer)

    def propose(
        self,
        customer_id: str,
        action: str,
        args: Mapping[str, Any],
        *,
        by: str,
        reason: str,
        ticket_id: str | None = None,
    ) -> Proposal:
        """An exception to the rules, such as a goodwill refund. It waits for somebody else's approval."""
        decision = exception(self._gate, customer_id, action, args, by=f"staff:{staff_name(by)}", reason=reason)
        ticket_id = check_id(ticket_id or f"exception-{uuid4().hex[:12]}", "ticket_id")
        self._gate.tickets.open(ticket_id, customer_id)
        proposal = self._gate.submit(ticket_id, uuid4().hex, decision)
        self._graph.carry_on(ticket_id, WAKE)
        return self._gate.ledger.get(proposal.id) or proposal


class Handoffs(Queue):
    """Each method takes a hand-off's id or its ticket's."""

    def list(self, limit: int | None = None, offset: int = 0) -> list[Handoff]:
        """Those that are open, the oldest first."""
        return self._gate.handoffs.pending(limit, offset)

    def count(self) -> int:
        return self._gate.handoffs.count()

    def get(self, handoff_id: str) -> Handoff:
        handoff = self._gate.handoffs.get(handoff_id) or self._gate.handoffs.open_on(handoff_id)
        if handoff is None:
            raise NotFound(f'there is no hand-off "{handoff_id}": `tillkeeper handoffs list` shows those that wait')
        return handoff

    def take_over(self, ticket_id: str, *, by: str) -> Output:
        """A person has stepped in. Whatever was quoted or pending is withdrawn, and the desk falls silent."""
        by = staff_name(by)
        with self._gate.db.hold("ticket", self._gate.tickets.get(ticket_id).id):
            hand_off(self._gate, ticket_id, uuid4().hex, "taken_over", f"{by} took the ticket over.")
            self._gate.handoffs.assign(self.get(ticket_id).id, by)
            for proposal in self._gate.ledger.unfinished(ticket_id):
                if proposal.status == "withdrawn":
                    self._gate.ledger.mark_told(proposal.id, proposal.version)
            self._gate.tickets.begin(ticket_id)
        return self._graph.carry_on(ticket_id, WAKE)

    def reply(
        self, handoff_id: str, text: str, *, by: str, message_id: str | None = None, sent: bool = False
    ) -> Output:
        """A person's answer to the customer. `sent` says that it has reached them already, through the help desk."""
        gate, by, text = self._gate, staff_name(by), clean_message(text)
        handoff, message_id = self._open(handoff_id), check_id(message_id or uuid4().hex, "message_id")
        with gate.db.transaction(lock=handoff.ticket_id):
            gate.handoffs.assign(handoff.id, by)
            gate.tickets.begin(handoff.ticket_id)
            if gate.tickets.add_message(handoff.ticket_id, message_id, "staff", text, staff=by) and not sent:
                gate.outbox.add("reply", handoff.ticket_id, message_id=message_id)
        return self._graph.carry_on(handoff.ticket_id, WAKE)

    def close(self, handoff_id: str, *, by: str) -> Output:
        """The matter is settled. If the customer writes again, the desk answers."""
        return self._end(handoff_id, "closed", by)

    def give_back(self, handoff_id: str, *, by: str) -> Output:
        """The desk may act on the ticket again, from the customer's next message."""
        return self._end(handoff_id, "returned", by)

    def _end(self, handoff_id: str, status: str, by: str) -> Output:
        handoff = self._open(handoff_id)
        with self._gate.db.transaction(lock=handoff.ticket_id):
            self._gate.handoffs.end(handoff.id, status, staff_name(by))
            self._gate.tickets.begin(handoff.ticket_id)
        return self._graph.carry_on(handoff.ticket_id, WAKE)

    def _open(self, handoff_id: str) -> Handoff:
        handoff = self.get(handoff_id)
        if handoff.status != "open":
            raise Conflict(f"hand-off {handoff.id} was {handoff.status} by {handoff.staff} at {handoff.closed_at}")
        return handoff


@dataclass(frozen=True, slots=True)
class ManualAction:
    id: str
    ticket_id: str
    action: Action
    since: str
    unknown: bool  # it was sent, and the billing system has not said what came of it: look there, and do not redo it


class ManualActions(Queue):
    def list(self, limit: int | None = None, offset: int = 0) -> list[ManualAction]:
        """What staff are to carry out in the billing system, then the outcomes that the desk cannot learn."""
        ledger, end = self._gate.ledger, None if limit is None else offset + limit
        return [
            ManualAction(entry.action.id, proposal.ticket_id, entry.action, entry.updated_at, entry.status == "sent")
            for proposal in (*ledger.with_status("manual", end), *ledger.with_status("unknown", end))
            for entry in proposal.entries
            if entry.status in ("manual", "sent")
        ][offset:end]

    def count(self) -> int:
        return self._gate.ledger.count("manual") + self._gate.ledger.count("unknown")  # each waits on one action

    def done(self, action_id: str, *, by: str, note: str = "") -> Output:
        """`note` may hold the billing system's reference."""
        return self._settle(action_id, by, done=True, note=note)

    def failed(self, action_id: str, *, by: str, note: str = "") -> Output:
        return self._settle(action_id, by, done=False, note=note)

    def _settle(self, action_id: str, by: str, *, done: bool, note: str) -> Output:
        proposal = self._gate.till.settle_by_hand(action_id, staff_name(by), done=done, note=note)
        return self._graph.carry_on(proposal.ticket_id, WAKE)
