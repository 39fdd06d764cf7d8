"""End the turn: one reply, stored together with the ticket's status and with what the customer now knows."""

from itertools import groupby
from typing import Any

from langchain_core.messages import AIMessage

from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import Status, TicketState, Update
from tillkeeper.stores.handoffs import Handoff
from tillkeeper.stores.ledger import Standing


def reply(state: TicketState, parts: Parts) -> Update:
    draft, gate, turn = Draft(state, parts), parts.gate, state["turn"]
    ticket_id, reply_id, outgoing = turn["ticket_id"], f"re:{turn['id']}", draft.outgoing
    parts.records.drop(ticket_id)
    with gate.db.transaction(lock=ticket_id):
        proposals, handoff = gate.ledger.standings(ticket_id), gate.handoffs.open_on(ticket_id)
        answering = gate.tickets.mark_answered(ticket_id, turn["id"])
        question = None if handoff else outgoing.get("question") or _still_open(state)
        news = any(proposal.news for proposal in proposals)
        text = _compose(state, draft, handoff, answering) if answering or news or outgoing.get("lines") else ""
        silent = outgoing.get("silent") or bool(handoff and (handoff.staff or handoff.cause == "shadow") and not news)
        detail = {"citations": outgoing.get("citations"), "silent": silent}
        replayed = gate.tickets.has_replied(ticket_id, turn["id"])  # it says nothing new, and moves nothing back
        question = gate.tickets.get(ticket_id).question if replayed else question
        status = _status(proposals, handoff, question)
        if not replayed:
            if text and gate.tickets.add_message(ticket_id, reply_id, "desk", text, **detail) and not silent:
                gate.outbox.add("reply", ticket_id, message_id=reply_id)
            for proposal_id, version in outgoing.get("told", {}).items():
                gate.ledger.mark_told(proposal_id, version)
            gate.tickets.set_status(ticket_id, status, question)
    said = gate.tickets.message(ticket_id, reply_id) or next(
        (message for message in gate.tickets.messages(ticket_id, last=1) if message.role != "customer"), None
    )
    evidence = {"under_review": [proposal.id for proposal in proposals if proposal.status == "pending"]}
    update: Update = {"status": status, "question": question, "outgoing": {}, "evidence": evidence}
    if said is None:
        return update | {"citations": [], "silent": True}
    # This turn had nothing to say, and the customer has that message already.
    repeated = said.id != reply_id and said not in gate.tickets.unreturned(ticket_id)
    return update | {
        "messages": [AIMessage(said.text, id=said.id)],
        "citations": said.detail.get("citations", []),
        "silent": repeated or said.detail.get("silent", False),
    }


def _still_open(state: TicketState) -> dict[str, Any] | None:
    """A turn in which the customer said nothing leaves a choice that they were offered open."""
    question = state.get("question")
    return question if question and question["kind"] != "confirm" and not state["turn"]["reading"] else None


def _status(proposals: list[Standing], handoff: Handoff | None, question: object) -> Status:
    waiting = {proposal.status for proposal in proposals}
    if handoff:
        return "handed_off"
    if question:
        return "waiting_customer"
    if "pending" in waiting:
        return "waiting_approval"
    return "waiting_staff" if waiting & {"manual", "unknown", "running"} else "resolved"


def _compose(state: TicketState, draft: Draft, handoff: Handoff | None, answering: bool) -> str:
    outgoing, render = draft.outgoing, draft.templates.render
    if outgoing.get("silent"):
        return render("handed_off")
    if "handoff" in outgoing:
        special = f"handed_off_{outgoing['handoff']['cause']}"
        draft.say(special if special in draft.templates else "handed_off")
    elif handoff and answering:
        draft.say("with_colleague")
    elif "question" in outgoing:
        if len(outgoing.get("lines", ())) > 1:
            draft.paragraph()
        draft.write(outgoing["question"]["text"])
    elif answering and not outgoing.get("lines"):
        draft.say("nothing_needed")
    lines = outgoing.get("lines", [])
    if state["turn"]["first"] and outgoing.get("topics") and not any("sorry" in line.casefold() for line in lines):
        upset = state["classification"]["sentiment"] == "negative"
        lines = [*filter(None, [render("opening_upset" if upset else "opening")]), *lines]
    return "\n\n".join(" ".join(sentences) for said, sentences in groupby(lines, bool) if said)
