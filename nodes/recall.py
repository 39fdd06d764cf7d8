"""What happened on the customer's earlier tickets. How each ended is read from the ledger as it stands now."""

from tillkeeper.domain.proposals import OPEN, QUOTED, Proposal
from tillkeeper.domain.requests import ABOUT_A_CHARGE
from tillkeeper.domain.time import spoken
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.outcomes import offer, tell, tell_done
from tillkeeper.stores.memory.episodes import Episode

PROBLEMS = ("duplicate_charge", "charged_after_cancel", "payment_failed", "explain_charge")


def last_problem(draft: Draft) -> str | None:
    """What "it happened again" refers to."""
    episode = next((episode for episode in _episodes(draft) if episode.topic in PROBLEMS), None)
    if episode:
        draft.say("happened_again", date=spoken(episode.at))
    return episode.topic if episode else None


def tell_history(draft: Draft) -> bool:
    """Say what came of this ticket's requests or, if it has none, of the last ticket's."""
    gate, here = draft.parts.gate, draft.turn["ticket_id"]
    if proposals := _known(gate.ledger.of_ticket(here)):
        _recount(draft, proposals[-1])
        return True
    episode = next((episode for episode in _episodes(draft) if episode.ticket_id != here), None)
    if episode is None:
        return False
    proposals, handoffs = _known(gate.ledger.of_ticket(episode.ticket_id)), gate.handoffs.of_ticket(episode.ticket_id)
    if not proposals or proposals[0].status != "done":
        draft.say("earlier_ticket", date=spoken(episode.at))
    for proposal in proposals[-3:]:
        _recount(draft, proposal)
    if handoffs:
        draft.say("earlier_with_colleague" if handoffs[-1].status == "open" else "earlier_by_colleague")
    elif not proposals:
        draft.say("earlier_answered")
    return True


def tell_open_refunds(draft: Draft) -> bool:
    """ "That refund" may be one that is still waiting, and so is on no record yet."""
    tickets = dict.fromkeys(episode.ticket_id for episode in _episodes(draft) if episode.topic in ABOUT_A_CHARGE)
    waiting = [
        proposal
        for ticket_id in tickets
        for proposal in _known(draft.parts.gate.ledger.unfinished(ticket_id))
        if proposal.status in OPEN and proposal.status not in QUOTED and proposal.actions[0].name == "issue_refund"
    ]
    for proposal in waiting:
        _recount(draft, proposal)
    return bool(waiting)


def _episodes(draft: Draft) -> list[Episode]:
    return draft.parts.memory.episodes.recall(draft.turn["customer_id"] or "")


def _known(proposals: list[Proposal]) -> list[Proposal]:
    """Those that the customer may hear of: not a shadow decision, nor an exception that staff have only proposed."""
    return [
        proposal
        for proposal in proposals
        if proposal.status not in ("shadow", "superseded", "referred")
        and (proposal.status == "done" or not proposal.decision.request.staff)
    ]


def _recount(draft: Draft, proposal: Proposal) -> None:
    if proposal.status == "done":
        tell_done(draft, proposal, "done_earlier")
    elif proposal.status in (*QUOTED, "refused", "withdrawn"):
        template = "earlier_quoted" if proposal.status in QUOTED else "earlier_dropped"
        draft.say(template, actions=offer(draft, proposal.actions))
    else:
        tell(draft, proposal, news=False)
