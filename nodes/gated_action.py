"""Take the ticket's proposals through the gate, report where each stands, and hand off what needs a person."""

from tillkeeper.domain.proposals import OPEN, QUOTED, Proposal
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.hand_offs import hand_off_when_free, promised
from tillkeeper.nodes.outcomes import put_quote, tell
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update
from tillkeeper.tools.handoff import describe
from tillkeeper.tools.verdicts import standing

NEEDS_A_PERSON = {
    "referred": "rule",
    "shadow": "shadow",
    "lapsed": "lapsed",
    "failed": "failed",
    "bounced": "failed",
}


def gated_action(state: TicketState, parts: Parts) -> Update:
    draft, gate, ticket_id = Draft(state, parts), parts.gate, state["turn"]["ticket_id"]
    if gate.tickets.has_replied(ticket_id, state["turn"]["id"]):  # a replay: the customer's word has been acted on
        return {"asks": [], "agenda": [], "outgoing": {}}
    agenda = promised(state["agenda"]) if draft.outgoing.get("withdraw") else list(state["agenda"])
    _apply_customers_word(draft)
    proposals = [
        now for open_ in gate.ledger.unfinished(ticket_id) for now in gate.advance(open_, state.get("requester"))
    ]
    if any(proposal.entries for proposal in proposals):
        parts.records.drop(ticket_id)

    proposals = _keep_one_question(draft, proposals)
    for proposal in proposals:
        _report(draft, proposal)
    quote = next((proposal for proposal in proposals if proposal.status in QUOTED), None)
    agenda = [ask for ask in agenda if not (quote and ask["kind"] in (action.name for action in quote.actions))]
    agenda = hand_off_when_free(draft, proposals, agenda)

    update: Update = {"asks": [], "agenda": agenda, "evidence": {"proposals": {p.id: p.status for p in proposals}}}
    if notice := _notice(state, proposals):
        update["notice"] = notice
    asked = "question" in draft.outgoing or (not state["turn"]["reading"] and _awaits_choice(state))
    if "handoff" not in draft.outgoing and not asked and (requests := [a for a in agenda if "cause" not in a]):
        update |= {"asks": requests, "agenda": promised(agenda)}
    return update | {"outgoing": draft.outgoing}


def _awaits_choice(state: TicketState) -> bool:
    return (state.get("question") or {}).get("kind") not in (None, "confirm")


def _apply_customers_word(draft: Draft) -> None:
    gate, ticket_id = draft.parts.gate, draft.turn["ticket_id"]
    consent = draft.outgoing.pop("consent", None)
    quote = gate.ledger.get(consent["quote_id"]) if consent else None
    if consent and quote and quote.ticket_id == ticket_id:
        if quote.status in QUOTED:
            gate.answer_quote(quote, agreed=consent["agreed"])
        elif not consent["agreed"] and quote.status != "refused":
            draft.outgoing["withdraw"] = True  # a no that follows a yes
        elif quote.told == quote.version and quote.status not in OPEN:
            tell(draft, quote, news=False)  # the same answer, sent twice
    if not draft.outgoing.pop("withdraw", False):
        return
    theirs = [proposal for proposal in gate.ledger.of_ticket(ticket_id) if not proposal.decision.request.staff]
    withdrawn = [
        gate.withdraw(proposal, "customer", "The customer withdrew it.")
        for proposal in theirs
        # One that is withdrawn and untold was withdrawn by this very step, before a crash.
        if proposal.status in OPEN or (proposal.status == "withdrawn" and proposal.told < proposal.version)
    ]
    if any(proposal.status == "withdrawn" and proposal.review for proposal in withdrawn):
        return
    if not any(proposal.status == "withdrawn" for proposal in withdrawn) and _has_acted(draft, theirs):
        draft.hand_off("other_request", "The customer takes back a request that is done, or is on another ticket.")
    else:
        draft.say("refused")


def _has_acted(draft: Draft, here: list[Proposal]) -> bool:
    if here:
        return any(proposal.status in ("done", "manual", "unknown", "running") for proposal in here)
    return bool(draft.parts.gate.ledger.past(draft.turn["customer_id"] or ""))


def _keep_one_question(draft: Draft, proposals: list[Proposal]) -> list[Proposal]:
    """A yes must be about one thing, so a newer quote or another question closes an older quote."""
    quotes = [proposal for proposal in proposals if proposal.status in QUOTED]
    asking = draft.outgoing.get("question", {}).get("kind") not in (None, "confirm")
    stale = quotes if asking else quotes[:-1]
    return [draft.parts.gate.withdraw(p, "desk", "The customer moved on.") if p in stale else p for p in proposals]


def _report(draft: Draft, proposal: Proposal) -> None:
    told = draft.outgoing.setdefault("told", {})
    if told.get(proposal.id) == proposal.version:
        return
    told[proposal.id] = proposal.version
    news = proposal.told < proposal.version
    if proposal.decision.request.staff and proposal.status not in ("done", "bounced"):
        return  # the customer hears of an exception once it is real
    if proposal.status in QUOTED:
        put_quote(draft, proposal, news=news)
    elif news or draft.turn["reading"]:
        draft.paragraph()
        tell(draft, proposal, news=news)
    if news and proposal.status in NEEDS_A_PERSON:
        draft.hand_off(NEEDS_A_PERSON[proposal.status], _why(proposal))
        if proposal.status == "shadow" and proposal.decision.mode == "shadow":
            draft.outgoing["silent"] = True


def _why(proposal: Proposal) -> str:
    finding, actions = proposal.decision.findings[0], "; ".join(describe(action) for action in proposal.actions)
    if proposal.status == "shadow":
        would = f"would do {actions}" if actions else f"would {finding.outcome.replace('_', ' ')}: {finding.reason}"
        return f"Private note: the {finding.mode} rule at {finding.rule and finding.rule.place} {would}"
    return finding.reason if proposal.status == "referred" else f"{actions}: {proposal.status}. {proposal.note}".strip()


def _notice(state: TicketState, proposals: list[Proposal]) -> str:
    shadow = [_why(proposal) for proposal in proposals if proposal.status == "shadow"]
    reviewed = [
        p for p in proposals if p.review and (p.approved_by or p.status != "pending") and not state["turn"]["reading"]
    ]
    return " ".join([*shadow, *(f"Approval {proposal.id}: {standing(proposal)}" for proposal in reviewed)])
