"""What happened on the customer's earlier tickets. How each ended is read from the ledger as it stands now.

The records outrank both. Where they have moved on, these functions return them, and the caller states them.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from tillkeeper.domain.money import display
from tillkeeper.domain.proposals import OPEN, QUOTED, Proposal
from tillkeeper.domain.records import Account, Record, Subscription
from tillkeeper.domain.requests import ABOUT_A_CHARGE
from tillkeeper.domain.time import spoken
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.outcomes import offer, tell, tell_done
from tillkeeper.stores.memory.deeds import claim_of, holds
from tillkeeper.stores.memory.episodes import Episode
from tillkeeper.stores.memory.summary import known_to_customer
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import Records

PROBLEMS = (*ABOUT_A_CHARGE, "payment_failed", "explain_charge")
THAT_REFUND = re.compile(r"\bthat refund\b", re.I)
WHEN_WILL_IT = re.compile(r"\W*(?:\w+\W+){0,2}(?:when|how soon) (?:will|does|should) (?:it|that) \w+\W*$", re.I)


def last_problem(draft: Draft, account: Account) -> str | None:
    """What "it happened again" refers to."""
    episode = next((episode for episode in _episodes(draft) if episode.topic in PROBLEMS), None)
    if episode is None:
        return None
    again = episode.topic not in ABOUT_A_CHARGE or _charged_since(draft, account, episode)
    draft.say("happened_again" if again else "not_happened_again", date=spoken(episode.at))
    return episode.topic if again or episode.topic != "refund_request" else "ticket_history"


def refer_again(draft: Draft) -> bool:
    """What took a person the last time takes one again."""
    episode = _last_ticket(draft)
    if episode is None or not draft.parts.gate.handoffs.of_ticket(episode.ticket_id):
        return False
    draft.say("happened_again", date=spoken(episode.at))
    draft.hand_off("other_request", f"The customer says that the matter of ticket {episode.ticket_id} has recurred.")
    return True


def means_that_refund(draft: Draft, text: str) -> bool:
    ticket_id = draft.turn["ticket_id"]
    if WHEN_WILL_IT.match(text) and "order" not in draft.parts.memory.pins.of(ticket_id):
        return any(request.ticket_id == ticket_id for request in refund_requests(draft))
    return bool(THAT_REFUND.search(text) and refund_requests(draft))


def refund_requests(draft: Draft) -> list[Proposal]:
    """The customer's latest requests for money back, on any ticket, the last one first."""
    latest = draft.parts.gate.ledger.latest("customer_id", draft.turn["customer_id"] or "", ABOUT_A_CHARGE)
    return [proposal for proposal in latest if proposal.status not in ("superseded", "moot")]


def tell_history(draft: Draft, records: Records) -> list[Record] | None:
    """Say what came of this ticket's requests or, if it has none, of the last ticket's. None if there is neither."""
    ledger = draft.parts.gate.ledger
    if proposals := known_to_customer(ledger.latest("ticket_id", draft.turn["ticket_id"])):
        return _recount(draft, records, proposals[0])
    episode = _last_ticket(draft)
    if episode is None:
        return None
    every = ledger.latest("ticket_id", episode.ticket_id)
    proposals = known_to_customer(every)[:3][::-1]
    if not draft.outgoing.get("lines") and (not proposals or proposals[0].status != "done"):
        _say_when(draft, episode.at, episode.topic)
    since = [record for proposal in proposals for record in _recount(draft, records, proposal)]
    if not _tell_handoff(draft, episode.ticket_id) and not proposals:
        draft.say("earlier_answered")
    return since + [r for p in every if p.status in ("referred", "shadow") for r in _moved_on(records, p)]


def tell_refund_request(draft: Draft, records: Records, *, particular: bool) -> list[Record] | None:
    """ "That refund" may be waiting, or have been turned down, and so be on no record. None if the records answer.

    `particular`: the message gives an amount or a date.
    """
    requests = refund_requests(draft)
    if waiting := [p for p in known_to_customer(requests) if p.status in OPEN and p.status not in QUOTED]:
        return [record for proposal in reversed(waiting) for record in _recount(draft, records, proposal)]
    last, refunds = next(iter(requests), None), records.account.refunds
    if last is None or last.status in ("done", "bounced") or (refunds and (particular or last.status == "explained")):
        return None
    if any(refund.created_at and refund.created_at > datetime.fromisoformat(last.created_at) for refund in refunds):
        return None
    if last.ticket_id != draft.turn["ticket_id"]:
        _say_when(draft, last.created_at, last.decision.request.kind)
    since = _recount(draft, records, last) if known_to_customer([last]) else _moved_on(records, last)
    if not since and last.status in ("referred", "shadow", "lapsed", "failed"):
        draft.say("earlier_no_refund")
        _tell_handoff(draft, last.ticket_id)
    return since


def for_a_colleague(draft: Draft) -> list[str]:
    """The customer's facts that bear most on the message that is being handed off."""
    turn = draft.turn
    message = draft.parts.gate.tickets.message(turn["ticket_id"], turn["id"])
    facts = draft.parts.memory.relevant(turn["customer_id"] or "", message.text if message else "", 5, staff=True)
    return [fact.text for fact in facts if fact.ticket_id != turn["ticket_id"]]


def _episodes(draft: Draft) -> list[Episode]:
    return draft.parts.memory.episodes.recall(draft.turn["customer_id"] or "", limit=50)


def _last_ticket(draft: Draft) -> Episode | None:
    return next((episode for episode in _episodes(draft) if episode.ticket_id != draft.turn["ticket_id"]), None)


def _charged_since(draft: Draft, account: Account, episode: Episode) -> bool:
    earlier = draft.parts.gate.ledger.latest("ticket_id", episode.ticket_id)
    known = {finding.facts.get("charge.id") for proposal in earlier for finding in proposal.decision.findings}
    faulty = matching.unrefunded(account, [*matching.duplicates(account), *matching.after_the_end(account)])
    later = [charge for charge in account.charges if charge.created_at > datetime.fromisoformat(episode.at)]
    return any(charge.id not in known for charge in (*faulty, *later))


def _say_when(draft: Draft, at: str, topic: str) -> None:
    if f"about_{topic}" in draft.templates:
        draft.say("earlier_ticket_about", date=spoken(at), topic=draft.templates.render(f"about_{topic}"))
    else:
        draft.say("earlier_ticket", date=spoken(at))


def _tell_handoff(draft: Draft, ticket_id: str) -> bool:
    handoffs = draft.parts.gate.handoffs.of_ticket(ticket_id)
    if handoffs:
        waiting = any(handoff.status == "open" for handoff in handoffs)
        draft.say("earlier_with_colleague" if waiting else "earlier_by_colleague")
    return bool(handoffs)


def _recount(draft: Draft, records: Records, proposal: Proposal) -> list[Record]:
    finding = proposal.decision.findings[0]
    if since := _moved_on(records, proposal):
        draft.say("earlier_changed")
    elif proposal.status == "done":
        tell_done(draft, proposal, "done_earlier")
    elif proposal.status in (*QUOTED, "refused", "withdrawn"):
        template = "earlier_quoted" if proposal.status in QUOTED else "earlier_dropped"
        draft.say(template, actions=offer(draft, proposal.actions))
    elif proposal.status == "declined" and proposal.decision.request.kind in ABOUT_A_CHARGE:
        amount = display(finding.facts["charge.amount"], finding.facts["request.currency"])
        date, charge = spoken(finding.facts["charge.date"]), finding.facts["charge.id"]
        draft.say("earlier_declined", amount=amount, date=date, charge=charge)
        draft.write(finding.say, finding.citations if finding.say else ())
    else:
        tell(draft, proposal, news=False)
    return since


def _moved_on(records: Records, proposal: Proposal) -> list[Record]:
    """The records that contradict how a request ended: a deed undone, or a refund that somebody made after all."""
    request = proposal.decision.request
    if proposal.status == "done":
        undone = [action for action in proposal.actions if not holds(claim_of(action), records.account)]
        found = [record for a in undone for record in records.find(a.charge_id or a.subscription_id or "")]
        return [record for each in found for record in _refunds_of(records.account, [each.id]) or [each]]
    if proposal.status in (*OPEN, "moot", "bounced") and proposal.status not in QUOTED:
        return []
    if request.kind in ABOUT_A_CHARGE:
        asked = datetime.fromisoformat(proposal.created_at)
        refunds = [r for r in records.account.refunds if r.charge_id in request.charge_ids and r.status != "failed"]
        return [refund for refund in refunds if refund.created_at and refund.created_at >= asked]
    made = [action for action in proposal.actions if claim_of(action) and holds(claim_of(action), records.account)]
    return [s for action in made if (s := records.account.get(Subscription, action.subscription_id))]


def _refunds_of(account: Account, charge_ids: Sequence[str]) -> list[Record]:
    return [refund for refund in account.refunds if refund.charge_id in charge_ids]
