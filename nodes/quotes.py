"""What a message means when a quote is open."""

import re
from dataclasses import dataclass
from typing import Any

from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.requests import LOOKUPS
from tillkeeper.domain.understanding import Classification, Consent
from tillkeeper.models.riders import Rider, rider_in
from tillkeeper.models.wishes import Wishes
from tillkeeper.nodes.answers import NEW_BUSINESS
from tillkeeper.nodes.draft import Draft
from tillkeeper.stores.tickets import Message

# Most of what follows a quote is about the quote, so a new request must be a plain one.
SURE_BESIDE_A_QUOTE, SURE_AFTER_A_NO = 0.8, 0.9
OPENS_WITH_NO = re.compile(r"\W*no(?:,| just| refund| thanks)", re.IGNORECASE)
ASKS_FOR_NEWS = re.compile(r"\?|\b(?:what|when|where|which|why|how|tell|show|check|need|copy|send|forward)\b", re.I)


@dataclass(frozen=True)
class Response:
    quote: Proposal
    consent: Consent
    rider: tuple[str, Classification] | None = None  # what else a yes asks for, and how that was read


def hear_consent(draft: Draft, message: Message, question: dict[str, Any], plans: list[str]) -> Response | None:
    """Note the customer's yes or no for the gate. None if the message answers no quote."""
    # A yes counts only for the quote that was open when it was sent, not for one that was made while it waited.
    detail = message.detail
    quote_id = detail.get("quote_id") or (None if detail.get("before_quote") else question.get("quote_id"))
    quote = draft.parts.gate.ledger.quoted(quote_id) if quote_id else None
    if quote is None or quote.ticket_id != draft.turn["ticket_id"]:
        return None
    names, offer = [action.name for action in quote.actions], question.get("text", "")
    at_once = not any(action.at_period_end for action in quote.actions)
    classifier, also = draft.parts.classifier, None

    def hear(text: str) -> Consent:
        return classifier.consent(text, names, _quoted_plan(quote), plans, offer, at_once=at_once)

    consent = hear(message.text)
    rider = None if consent == "no" else rider_in(message.text, names)
    if rider and hear(rider.yes) == "yes" and _is_harmless(rider, asked := classifier.read(rider.text, plans)):
        consent, also = "yes", (rider.text, asked)
    if consent == "hedge" and OPENS_WITH_NO.match(message.text) and _only_cancels(quote, message.text):
        consent = "no"
    # A yes that was said before the amount was lowered is not noted, so the new quote is put again.
    outdated = consent == "yes" and quote.status == "lowered" and quote_id != quote.quote_id
    if consent != "hedge" and not outdated:
        draft.outgoing["consent"] = {"quote_id": quote.id, "agreed": consent == "yes"}
    return Response(quote, consent, also)


def also_asked(response: Response, reading: Classification, text: str) -> list[str]:
    """The intents that are not about the quote."""
    quote, consent = response.quote, response.consent
    if consent == "yes":  # the reply that reports a refund says when it will arrive
        refunding = any(action.name == "issue_refund" for action in quote.actions)
        return [each for each in reading["intents"] if response.rider and not (refunding and each == "refund_status")]
    if consent == "no" and _only_cancels(quote, text) and not reading["requires_escalation"]:
        return ["cancel_subscription"]
    if reading["confidence"] < (SURE_AFTER_A_NO if consent == "no" else SURE_BESIDE_A_QUOTE):
        return [intent for intent in reading["intents"] if intent in ("human", "alarm")]
    kind = quote.decision.request.kind
    restated = set() if _differs(quote, reading) else {kind, *(action.name for action in quote.actions)}
    # Wanting only the cancellation that a refund would have brought is a new request.
    restated -= {"cancel_subscription"} if kind == "refund_request" and consent == "no" else set()
    if not (reading["ids"] or ASKS_FOR_NEWS.search(text)):
        restated |= set(LOOKUPS)
    return [intent for intent in reading["intents"] if intent in NEW_BUSINESS and intent not in restated]


def _is_harmless(rider: Rider, asked: Classification) -> bool:
    """One that names an amount, a date or a plan may be asking for other terms."""
    expected = (["question"], ["refund_status"]) if rider.is_a_question else (["invoice_lookup"],)
    terms = asked["ids"] or asked["amounts"] or asked["dates"] or asked["plans"] or "interval" in asked
    return asked["intents"] in expected and asked["confidence"] >= SURE_BESIDE_A_QUOTE and not terms


def _only_cancels(quote: Proposal, text: str) -> bool:
    """Turning a refund down does not withdraw a wish to cancel."""
    return quote.decision.request.kind == "refund_request" and Wishes(text).asks_to_cancel()


def _differs(quote: Proposal, reading: Classification) -> bool:
    """Whether the message points at another plan or charge than the quote's."""
    if plan := _quoted_plan(quote):
        return reading["plans"][:1] not in ([], [plan])
    return bool(set(reading["ids"]) - set(quote.decision.request.charge_ids))


def _quoted_plan(quote: Proposal) -> str | None:
    return next((action.terms["new_plan"] for action in quote.actions if action.plan_id), None)
