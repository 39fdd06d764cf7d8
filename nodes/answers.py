"""What a message means when the desk has asked something."""

import re
from dataclasses import dataclass, field
from typing import Any

from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.requests import KINDS, LOOKUPS
from tillkeeper.domain.understanding import Classification, Consent
from tillkeeper.nodes.asks import with_mentions
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.state import Ask, TicketState
from tillkeeper.tools.lookups import plain

NEW_BUSINESS = (*KINDS, *LOOKUPS, "question", "human", "alarm")  # what is heard even in the middle of a question
# Most of what follows a quote is about the quote, so a new request must be a plain one.
SURE_BESIDE_A_QUOTE, SURE_AFTER_A_NO = 0.8, 0.9
ASKS_FOR_NEWS = re.compile(r"\?|\b(?:what|when|where|which|why|how|tell|show|check|need|copy)\b", re.IGNORECASE)
ORDINALS = {"first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "last": -1}
# "The second", "second one" and a bare "second" are places in a list. "Give me a second" and "last month" are not.
_ORDINAL = "|".join(ORDINALS)
PLACE = (
    rf"(?:^|\b(?:the|my) )({_ORDINAL})(?= (?:please|pls|thanks|thank you|i think|then)\b|$)"
    rf"|\bthe ({_ORDINAL}) (?:is|will|would|sounds|looks|of (?:them|those|these|the two))\b"
    rf"|(?<!\ba )\b({_ORDINAL}) (?:one|option|choice|{{kind}})\b"
)


@dataclass
class Answer:
    intents: list[str]  # what is left to handle as new requests
    agenda: list[Ask]
    asks: list[Ask] = field(default_factory=list)  # the request that the answer completes
    carried: Ask | None = None  # an unclear message that this one restates


def read_answer(
    state: TicketState, draft: Draft, text: str, detail: dict[str, Any], reading: Classification, plans: list[str]
) -> Answer:
    question, agenda, intents = state.get("question") or {}, state["agenda"], list[str](reading["intents"])
    # A yes counts only for the quote that was open when it was sent, not for one that was made while it waited.
    quote_id = detail.get("quote_id") or (None if detail.get("before_quote") else question.get("quote_id"))
    quote = draft.parts.gate.ledger.quoted(quote_id) if quote_id else None
    if quote and quote.ticket_id == draft.turn["ticket_id"]:
        names = [action.name for action in quote.actions]
        at_once = any(action.subscription_id and not action.at_period_end for action in quote.actions)
        plan, offer = _quoted_plan(quote), question.get("text", "")
        consent = draft.parts.classifier.consent(text, names, plan, plans, offer, at_once=at_once)
        if consent == "yes" and quote.status == "lowered" and quote_id != quote.quote_id:
            return Answer([], agenda)  # it was said before the amount was lowered, so the new quote is put again
        return Answer(_after_quote(draft, quote, consent, reading, text), agenda)
    if question.get("kind") in (None, "confirm") or not agenda:
        return Answer(intents, agenda)
    waiting, rest = agenda[0], agenda[1:]
    if waiting["kind"] == "investigate" and not _changes_the_subject(reading):
        return Answer([], rest, [waiting])
    if question["kind"] == "intent":
        return Answer(intents, rest, carried=waiting)
    urgent = [intent for intent in intents if intent in ("human", "alarm", "withdraw")]
    chosen = _choice(text, question, reading)
    if not urgent and chosen:
        settled: Any = {f"{question['kind']}_id": chosen, "tries": 0}
        return Answer([], rest, [waiting | settled])
    answers = question["kind"] == "charge" and (reading["ids"] or reading["amounts"] or reading["dates"])
    others = [intent for intent in intents if intent in (*NEW_BUSINESS, "no_request", "thanks")]
    if urgent or (others and not answers and waiting["kind"] not in others):
        return Answer(urgent or others, rest)
    vague = question["kind"] == "charge" and not answers
    return Answer([], rest, [waiting if vague else with_mentions(waiting, reading, replace=True)])


def _changes_the_subject(reading: Classification) -> bool:
    """A short answer to a model's question can look like any intent, so only an urgent or a very clear one counts."""
    heard = ("human", "alarm", *(KINDS if reading["confidence"] >= 0.9 else ()))
    return any(intent in heard for intent in reading["intents"])


def _after_quote(draft: Draft, quote: Proposal, consent: Consent, reading: Classification, text: str) -> list[str]:
    """Note the consent, and return what else the message asks."""
    if consent != "hedge":
        draft.outgoing["consent"] = {"quote_id": quote.id, "agreed": consent == "yes"}
    if consent == "yes":
        return []
    request = quote.decision.request
    plan = _quoted_plan(quote)
    differs = reading["plans"][:1] not in ([], [plan]) if plan else bool(set(reading["ids"]) - set(request.charge_ids))
    restated = set() if differs else {request.kind, *(action.name for action in quote.actions)}
    if reading["confidence"] < (SURE_AFTER_A_NO if consent == "no" else SURE_BESIDE_A_QUOTE):
        return [intent for intent in reading["intents"] if intent in ("human", "alarm")]
    # Wanting only the cancellation that a refund would have brought is a new request.
    restated -= {"cancel_subscription"} if request.kind == "refund_request" and consent == "no" else set()
    if not (reading["ids"] or ASKS_FOR_NEWS.search(text)):
        restated |= set(LOOKUPS)
    return [intent for intent in reading["intents"] if intent in NEW_BUSINESS and intent not in restated]


def _quoted_plan(quote: Proposal) -> str | None:
    return next((action.terms["new_plan"] for action in quote.actions if action.plan_id), None)


def _choice(text: str, question: dict[str, Any], reading: Classification) -> str | None:
    """The id of the one option that the text picks by id, by plan or by its place in the list."""
    options: list[dict[str, str]] = question.get("options", [])
    words = re.findall(r"\w+", text.casefold())
    said = " ".join(words)
    by_id = [option for option in options if _gives_id(text, option)]
    alone = re.sub(r"\b(?:my|our|your) \w+", "", said).split() if len(words) <= 4 else []  # "asking my team" names none
    names = reading["plans"][:1] or [option["name"] for option in options if option["name"].casefold() in alone]
    by_name = [option for option in options if option["name"] in names]
    place = PLACE.format(kind={"charge": "charge|payment"}.get(question["kind"], "plan|subscription"))
    places = [ORDINALS["".join(found)] for found in re.findall(place, said)] if len(words) <= 6 else []
    by_place = [options[place] for place in places if options and place < len(options)]
    refusing = len(reading["plans"]) < 2 and re.search(r"\b(not|keep|except)\b|n['’]t", text, re.IGNORECASE)
    picked = by_id or by_name or by_place
    return picked[0]["id"] if len(picked) == 1 and not refusing else None


def _gives_id(text: str, option: dict[str, str]) -> bool:
    """The whole id, however it is spaced. An id that is only its plan's name may be an ordinary word here."""
    if option["id"].isalpha() and plain(option["id"]) == plain(option["name"]):
        return False
    spelled = r"[\W_]{0,3}".join(map(re.escape, plain(option["id"])))
    return bool(re.search(rf"(?<![^\W_]){spelled}(?![^\W_])", text.casefold()))
