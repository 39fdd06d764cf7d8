"""When a ticket goes to a person. A hand-off withdraws whatever is pending, so all but an alarm wait for a review."""

from tillkeeper.domain.proposals import Proposal
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.recall import for_a_colleague
from tillkeeper.nodes.state import Ask, blank_ask
from tillkeeper.tools.handoff import hand_off

SEEN_BY_THE_REVIEWER = ("human", "off_topic", "unclear")  # no reason to take a ticket from the person who has it


def promised(agenda: list[Ask]) -> list[Ask]:
    """The hand-offs that wait for a review to end."""
    return [ask for ask in agenda if "cause" in ask]


def hand_off_when_free(draft: Draft, proposals: list[Proposal], agenda: list[Ask]) -> list[Ask]:
    """Carry out the draft's hand-off and those promised, or put it off. Returns what is left of the agenda."""
    turn, gate = draft.turn, draft.parts.gate
    reviewing = any(p.status == "pending" and not p.decision.request.staff for p in proposals)
    if reviewing and draft.outgoing.get("handoff", {}).get("cause") != "alarm":
        return [*agenda, *_put_off(draft)]
    for ask in promised(agenda):
        draft.hand_off(ask["cause"], ask["text"])
    handoff = draft.outgoing.get("handoff")
    if handoff is None:
        return agenda
    waiting = ", ".join(ask["kind"] for ask in agenda if "cause" not in ask and ask["kind"] != "unclear")
    reason = handoff["reason"] + f" Also asked, and not handled: {waiting}." * bool(waiting)
    hand_off(gate, turn["ticket_id"], turn["id"], handoff["cause"], reason, for_a_colleague(draft))
    draft.outgoing.pop("question", None)
    for proposal in gate.ledger.unfinished(turn["ticket_id"]):
        if proposal.status == "withdrawn":  # by the hand-off, which is all that the customer needs to hear
            draft.outgoing.setdefault("told", {})[proposal.id] = proposal.version
    if reviewing:
        draft.outgoing["lines"] = []
    return []


def _put_off(draft: Draft) -> list[Ask]:
    handoff = draft.outgoing.pop("handoff", None)
    if handoff is None or handoff["cause"] in SEEN_BY_THE_REVIEWER:
        return []
    draft.say("after_review")
    return [{**blank_ask("hand_off", draft.turn["at"]), "cause": handoff["cause"], "text": handoff["reason"]}]
