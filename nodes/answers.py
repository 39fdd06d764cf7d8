"""What a message means when the desk has asked which request, charge, subscription or plan is meant."""

import re
from dataclasses import dataclass, field
from typing import Any

from tillkeeper.domain.requests import KINDS, LOOKUPS
from tillkeeper.domain.understanding import Classification
from tillkeeper.nodes.asks import with_mentions
from tillkeeper.nodes.state import Ask, TicketState
from tillkeeper.tools.lookups import plain

NEW_BUSINESS = (*KINDS, *LOOKUPS, "question", "human", "alarm")  # what is heard even in the middle of a question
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


def read_choice(state: TicketState, text: str, reading: Classification) -> Answer:
    """The message, as an answer to any open question but a quote."""
    question, agenda, intents = state.get("question") or {}, state["agenda"], list[str](reading["intents"])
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


def _choice(text: str, question: dict[str, Any], reading: Classification) -> str | None:
    """The id of the one option that the text picks by id, by plan or by its place in the list."""
    options: list[dict[str, str]] = question.get("options", [])
    words = re.findall(r"\w+", text.casefold())
    said = " ".join(words)
    by_id = [option for option in options if _gives_id(text, option)]
    # "Asking my team" names no plan.
    alone = re.sub(r"\b(?:ask\w*|with|to|tell\w*) (?:my|our) \w+", "", said).split() if len(words) <= 4 else []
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
